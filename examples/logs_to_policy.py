"""From joint logs to a fit, to a policy trained by Stable-Baselines3, to a check in MuJoCo.

It needs `pip install "realgap[sb3,mujoco]"`. The logs are the tutorial's, which are synthetic. The
task is to bring the two-link arm's tip to a point and hold it there, from any start.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3 import PPO

import realgap
from realgap.sb3 import VecEnv

Numbers = NDArray[np.float64]

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial"
LENGTHS = np.array([0.3, 0.24])  # of the links, in m
GOAL = np.array([-0.4, -0.2])  # x and z, in m
TOLERANCE = 0.02  # in m
TICKS = 50  # in an episode


def miss(batch: realgap.Batch) -> Numbers:
    """How far each world's tip is from the goal, in m."""
    angles = batch.positions.cumsum(axis=1)
    tip = -np.column_stack([np.sin(angles) @ LENGTHS, np.cos(angles) @ LENGTHS])
    return np.asarray(np.linalg.norm(tip - GOAL, axis=1))


def make_env(scenario: Path, fit: realgap.Results, engine: str) -> realgap.VectorEnv:
    """Each episode has another start, and other values from within the fit's uncertainty."""
    return realgap.VectorEnv(
        scenario,
        64,
        reward=lambda batch, actions: -miss(batch),
        start=lambda rng, q, v: (rng.uniform(-1, 1, q.shape), v),
        control_range=[-1.5, 1.5],
        steps=40,
        max_episode_steps=TICKS,
        params=fit,
        randomise=True,
        engine=engine,
    )


def check(name: str, env: realgap.VectorEnv, policy: Callable[[Any], Any]) -> None:
    observations, _ = env.reset(seed=1)
    for _ in range(TICKS):
        observations, *_ = env.step(policy(observations))
    last = miss(env.batch)
    print(f"{name}: {1e3 * last.mean():.1f} mm off, {(last < TOLERANCE).mean():.0%} within 20 mm")


def main(folder: Path) -> None:
    scenario = realgap.init(folder / "two-link", TUTORIAL / "two_link.urdf", TUTORIAL / "logs")
    fit = realgap.calibrate(scenario)
    print(f"Fitted latency: {1e3 * fit.fitted['actuator.latency']:.1f} ms")

    env = VecEnv(make_env(scenario, fit, "pgs"))
    settings = {"n_steps": TICKS, "batch_size": 400, "gamma": 0.9, "seed": 0, "device": "cpu"}
    model = PPO("MlpPolicy", env, policy_kwargs={"log_std_init": -1.5}, **settings)

    def policy(observations: Any) -> Any:
        return model.predict(observations, deterministic=True)[0]

    check("Untrained, in pgs", make_env(scenario, fit, "pgs"), policy)
    model.learn(400_000)
    for engine in ["pgs", "mujoco"]:
        check(f"Trained, in {engine}", make_env(scenario, fit, engine), policy)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
