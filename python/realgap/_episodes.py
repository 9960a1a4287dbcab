"""What all environments share: episodes that end and begin again, and the view of one world."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from realgap._arrays import Mask, Numbers, mask_of, shaped
from realgap._errors import InputError

Floats = NDArray[np.float32]
Info = dict[str, Any]

# An observation beyond this, which is near the end of float32, is taken for a world that blew up.
LARGEST = 1e30


class Outcome(NamedTuple):
    """Of one step, in each world."""

    observations: Numbers
    rewards: Numbers
    terminated: Mask
    truncated: Mask
    info: dict[str, NDArray[Any]]


class Episodic(gymnasium.vector.VectorEnv[Floats, Any, Any], ABC):
    """A vector environment whose actions are from -1 to 1.

    A world that blows up is terminated, with zeros as its observation and `diverged` in its info.
    """

    def __init__(self, worlds: int, shape: list[int], autoreset_mode: AutoresetMode | str) -> None:
        self.num_envs, self._actions = worlds, shape[1]
        self.metadata = {"autoreset_mode": AutoresetMode(autoreset_mode), "render_modes": []}
        self.single_observation_space = Box(-LARGEST, LARGEST, (shape[0],), np.float32)
        self.single_action_space = Box(-1, 1, (shape[1],), np.float32)
        self.observation_space = batch_space(self.single_observation_space, worlds)
        self.action_space = batch_space(self.single_action_space, worlds)
        self._is_over: Mask | None = None

    @abstractmethod
    def _begin(self, mask: Mask) -> Numbers:
        """Begins an episode in some worlds, and gives the observations of all."""

    @abstractmethod
    def _advance(self, actions: Numbers) -> Outcome:
        """Takes a step in all worlds."""

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """Begins an episode in every world, or in those of `options["reset_mask"]`."""
        super().reset(seed=seed)
        mask = mask_of("reset_mask", (options or {}).get("reset_mask"), self.num_envs)
        self._is_over = ~mask & (True if self._is_over is None else self._is_over)
        return sound(self._begin(mask))[0], {}

    def step(self, actions: ArrayLike) -> tuple[Floats, Numbers, Mask, Mask, Info]:
        """Takes one step with an action for each world. Actions beyond ±1 count as ±1."""
        if self._is_over is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        given = shaped("actions", actions, (self.num_envs, self._actions))
        if not np.isfinite(given).all():
            raise InputError("an action is not a finite number")
        raw, rewards, terminated, truncated, figures = self._advance(given.clip(-1, 1))
        observations, is_lost = sound(raw)
        mode, goes_on = self.metadata["autoreset_mode"], np.ones(self.num_envs, dtype=bool)
        if mode == AutoresetMode.NEXT_STEP and self._is_over.any():
            goes_on, observations = ~self._is_over, sound(self._begin(self._is_over))[0]
        terminated, truncated = (terminated | is_lost) & goes_on, truncated & goes_on
        self._is_over = terminated | truncated
        info: Info = {}
        for name, values in {**figures, "diverged": is_lost}.items():
            info[name], info[f"_{name}"] = values, goes_on
        if mode == AutoresetMode.SAME_STEP and self._is_over.any():
            ended, last = self._is_over, np.full(self.num_envs, None, dtype=object)
            for world in np.flatnonzero(ended):
                last[world] = observations[world]
            final = {name: ended if name[0] == "_" else own for name, own in info.items()}
            info |= {"final_obs": last, "_final_obs": ended}
            info |= {"final_info": final, "_final_info": ended}
            observations = sound(self._begin(ended))[0]
        return observations, np.where(goes_on, rewards, 0.0), terminated, truncated, info


def sound(observations: Numbers) -> tuple[Floats, Mask]:
    """Observations with zeros in the worlds that have blown up, and which those are."""
    is_lost = np.asarray(~(np.abs(observations) < LARGEST).all(axis=1))
    return np.where(is_lost[:, None], 0, observations).astype(np.float32), is_lost


class Env(gymnasium.Env[Floats, Floats]):
    """A plain Gymnasium environment, made of a `VectorEnv` or a `TaskEnv` of one world."""

    def __init__(self, vector: Episodic) -> None:
        if vector.num_envs != 1:
            raise InputError(f"an Env is made of one world, not of {vector.num_envs}")
        vector.metadata["autoreset_mode"] = AutoresetMode.DISABLED
        self.vector = vector
        self.observation_space = vector.single_observation_space
        self.action_space = vector.single_action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        self.vector.np_random = self.np_random
        return self.vector.reset()[0][0], {}

    def step(self, action: ArrayLike) -> tuple[Floats, float, bool, bool, Info]:
        seen, rewards, terminated, truncated, info = self.vector.step(np.asarray(action)[None])
        own = {name: values[0].item() for name, values in info.items() if name[0] != "_"}
        return seen[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), own
