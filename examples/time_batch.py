"""Times `realgap.Batch` beside MuJoCo's own batch: python time_batch.py scene.xml ...

Both step the same file from the same start under the same controls, and read the state after each
call. Every world has controls of its own, which swing by a share of their range.
"""

import argparse
from collections.abc import Callable
from statistics import median
from time import perf_counter

import mujoco
import numpy as np
from mujoco.batch import Batch as MujocoBatch
from numpy.typing import NDArray

import realgap

Numbers = NDArray[np.float64]
Lap = Callable[[], None]

ROUNDS = 3
PERIOD = 2.0  # of the swing, and the length of a lap, in s


def swings(batch: realgap.Batch, steps: int, amplitude: float) -> Numbers:
    """The controls of each call."""
    width = np.nan_to_num(np.diff(batch.control_range).ravel(), posinf=2.0)
    shares = np.sin(np.arange(batch.worlds * batch.actuators) ** 2).reshape(batch.worlds, -1)
    waves = np.sin(np.arange(0, PERIOD, steps * batch.dt) * 2 * np.pi / PERIOD)
    return np.asarray(batch.resting_controls + waves[:, None, None] * shares * amplitude * width)


def ours(batch: realgap.Batch, controls: Numbers, steps: int) -> Lap:
    def lap() -> None:
        batch.reset()
        for own in controls:
            batch.step(own, steps)
            _ = batch.positions, batch.velocities

    return lap


def theirs(path: str, start: Numbers, controls: Numbers, steps: int, threads: int) -> Lap:
    batch = MujocoBatch(mujoco.MjModel.from_xml_path(path), nsim=len(start), nthread=threads)
    positions, held = batch.bind("qpos"), batch.bind("ctrl")

    def lap() -> None:
        batch.reset()
        positions[:] = start
        for own in controls:
            held[:] = own
            batch.step(nstep=steps)

    return lap


def seconds(lap: Lap) -> float:
    began = perf_counter()
    lap()
    return perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--worlds", type=int, default=256)
    parser.add_argument("--steps", type=int, default=4)
    parser.add_argument("--amplitude", type=float, default=0.01)
    given = parser.parse_args()
    for path in given.models:
        one, two = (realgap.Batch(path, given.worlds, threads=threads) for threads in (1, 2))
        controls = swings(one, given.steps, given.amplitude)
        laps = [
            theirs(path, one.positions, controls, given.steps, 1),
            ours(one, controls, given.steps),
            ours(two, controls, given.steps),
        ]
        rounds = [[seconds(lap) for lap in laps] for _ in range(ROUNDS)]
        peer, single, double = (median(times) for times in zip(*rounds, strict=True))
        thousands = given.worlds * len(controls) * given.steps / 1e3
        print(
            f"{path}: MuJoCo {thousands / peer:.0f}k steps/s, pgs {thousands / single:.0f}k "
            f"({peer / single:.1f} times), and {single / double:.2f} times that on two threads"
        )


if __name__ == "__main__":
    main()
