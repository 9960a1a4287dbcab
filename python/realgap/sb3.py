"""Lets Stable-Baselines3, which has a vector interface of its own, train on realgap's."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv as Base

from realgap._arrays import Mask, Numbers
from realgap._episodes import Episodic, Floats, Info

__all__ = ["VecEnv"]


class VecEnv(Base):  # type: ignore[misc]
    """A `realgap.VectorEnv` or `realgap.TaskEnv`, as Stable-Baselines3 takes it."""

    def __init__(self, vector: Episodic) -> None:
        vector.metadata["autoreset_mode"] = AutoresetMode.SAME_STEP
        self.vector = vector
        spaces = vector.single_observation_space, vector.single_action_space
        super().__init__(vector.num_envs, *spaces)

    def reset(self) -> Floats:
        observations, _ = self.vector.reset(seed=self._seeds[0])
        self._reset_seeds()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Floats, Numbers, Mask, list[Info]]:
        observations, rewards, terminated, truncated, info = self.vector.step(self._actions)
        infos: list[Info] = [{} for _ in rewards]
        for world in np.flatnonzero(terminated | truncated):
            last = info["final_info"].items()
            infos[world] = {name: own[world].item() for name, own in last if name[0] != "_"}
            infos[world]["terminal_observation"] = info["final_obs"][world]
            infos[world]["TimeLimit.truncated"] = not terminated[world]
        return observations, rewards, terminated | truncated, infos

    def close(self) -> None:
        self.vector.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.vector, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.vector, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **named: Any) -> Any:
        result = getattr(self.vector, method_name)(*args, **named)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
