"""The tasks of `realgap transfer` as Gymnasium environments."""

import os
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from realgap import _core
from realgap._arrays import Mask, Numbers, count, thread_count
from realgap._episodes import Env, Episodic, Outcome
from realgap._recordings import PathLike
from realgap._scratch import folder_of
from realgap._simulator import Engine, name_and_command

BUILT_IN = {"realgap/PushToGoal-v0": "push-to-goal"}


class TaskEnv(Episodic):
    """A task of `realgap transfer`, with the same observations, actions and judgement.

    The reward is the fall of the task's cost, so an episode's return is its first cost less its
    last. The info has that `cost`, and `is_success`.

    Args:
        task: A built-in name, or a task file.
        num_envs: How many worlds.
        randomise: If above 0, each episode draws its parameters from the task's ranges, stretched
            by this much. True counts as 1.
        engine, threads, autoreset_mode: As for `VectorEnv`.
    """

    def __init__(
        self,
        task: PathLike,
        num_envs: int = 1,
        *,
        randomise: float = 0.0,
        engine: Engine = "pgs",
        threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        worlds, self._width = count("num_envs", num_envs), float(randomise)
        found = name_and_command(engine, folder_of(self))
        self._core = _core.Episodes(os.fspath(task), (worlds, thread_count(threads)), found)
        super().__init__(worlds, self._core.shape(), autoreset_mode)

    def _features(self) -> Numbers:
        return self._core.features().reshape(self.num_envs, -1)

    def _begin(self, mask: Mask) -> Numbers:
        seeds = iter(self.np_random.integers(2**63, size=mask.sum()).tolist())
        self._core.reset([next(seeds) if own else None for own in mask], self._width)
        return self._features()

    def _advance(self, actions: Numbers) -> Outcome:
        before = self._core.scores()[::3]
        self._core.step(actions.ravel())
        cost, is_success, is_over = self._core.scores().reshape(-1, 3).T
        never = np.zeros(self.num_envs, dtype=bool)
        info = {"cost": cost, "is_success": is_success > 0}
        return Outcome(self._features(), before - cost, never, is_over > 0, info)


def single(task: PathLike, render_mode: None = None, **options: Any) -> Env:
    return Env(TaskEnv(task, **{"threads": 1, **options}))


for name, own in BUILT_IN.items():
    gymnasium.register(
        name, f"{__name__}:single", vector_entry_point=f"{__name__}:TaskEnv", kwargs={"task": own}
    )
