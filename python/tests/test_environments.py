"""The Gymnasium environments."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import realgap

PUSH = "realgap/PushToGoal-v0"


def swing(pole, worlds, **options):
    usual = {
        "reward": lambda batch, actions: batch.positions[:, 0],
        "terminated": lambda batch: batch.positions[:, 0] > 0.05,
        "start": lambda rng, q, v: (q, v + rng.uniform(-0.01, 0.01, v.shape)),
    }
    return realgap.VectorEnv(pole, worlds, **usual | options)


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes(pole, two_link, fit):
    check_env(gymnasium.make(PUSH).unwrapped)
    check_env(gymnasium.make(PUSH, randomise=True).unwrapped)
    check_env(realgap.Env(swing(pole, 1)), skip_render_check=True)
    check_env(realgap.Env(swing(two_link, 1, params=fit, randomise=True)), skip_render_check=True)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_episodes_end_and_begin_as_in_gymnasiums_own_vector_environment(pole, mode):
    options = {"start": None, "max_episode_steps": 20}
    ours = swing(pole, 3, autoreset_mode=mode, **options)
    each = [lambda: realgap.Env(swing(pole, 1, **options))] * 3
    theirs = gymnasium.vector.SyncVectorEnv(each, autoreset_mode=mode)
    assert (ours.reset(seed=0)[0] == theirs.reset(seed=0)[0]).all()
    actions, ends = np.array([[1], [0.6], [-1]], dtype=np.float32), np.zeros((2, 3))
    for _ in range(50):
        (*mine, my_info), (*other, info) = ours.step(actions), theirs.step(actions)
        assert all((a == b).all() for a, b in zip(mine, other, strict=True))
        for world in np.flatnonzero(info.get("_final_obs", [])):
            assert (my_info["final_obs"][world] == info["final_obs"][world]).all()
        ends += mine[2:]
    assert ends[0, 0] >= 2 and ends[1, 2] == 2


def test_each_episode_draws_its_own_parameters(two_link, fit):
    env = swing(two_link, 4, params=fit, randomise=True)
    env.reset(seed=0)
    first = env.batch.get("actuator.latency")
    env.reset(options={"reset_mask": np.array([True, False, False, False])})
    assert len(set(first)) == 4
    assert (env.batch.get("actuator.latency") != first).tolist() == [True, False, False, False]


def test_a_world_that_blows_up_ends_its_episode(pole):
    env = swing(pole, 2, terminated=None, start=lambda rng, q, v: (q, np.add(v, [[0], [1e200]])))
    env.reset()
    observations, rewards, terminated, _, info = env.step(np.zeros((2, 1)))
    assert terminated.tolist() == info["diverged"].tolist() == [False, True]
    assert rewards[1] == 0 and observations in env.observation_space


@pytest.mark.parametrize(
    "options",
    [
        {"reward": lambda batch, actions: 0.0},
        {"reward": lambda batch, actions: np.full(2, np.nan)},
        {"terminated": lambda batch: np.zeros((2, 1), dtype=bool)},
        {"observe": lambda batch: batch.positions[:, 0]},
        {"start": lambda rng, q, v: (q[0], v)},
        {"control_range": [0, np.inf]},
        {"randomise": True},
    ],
)
def test_a_faulty_function_or_range_raises(pole, options):
    with pytest.raises(realgap.InputError):
        env = swing(pole, 2, **options)
        env.reset()
        env.step(np.zeros((2, 1)))


def test_pushing_at_the_goal_earns_the_fall_of_the_cost():
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(PUSH, 16))
    seen, _ = env.reset(seed=0)
    for _ in range(60):
        seen, _, _, truncated, info = env.step(np.column_stack([seen[:, 1], -seen[:, 6] / 2]))
    assert truncated.all()
    # It starts 14 tolerances from the goal, which costs ln(1 + 14²).
    assert info["episode"]["r"] + info["cost"] == pytest.approx(np.log(197), abs=0.2)
    assert info["cost"].mean() < 3
