"""A Gymnasium environment on a batch, with the user's own reward."""

from collections.abc import Callable, Mapping

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike

from realgap._arrays import Mask, Numbers, count, mask_of, shaped
from realgap._batch import Batch
from realgap._episodes import Episodic, Outcome
from realgap._errors import InputError
from realgap._options import Value
from realgap._recordings import PathLike
from realgap._results import Results
from realgap._simulator import Engine

Start = Callable[[np.random.Generator, Numbers, Numbers], tuple[ArrayLike, ArrayLike]]


def whole_state(batch: Batch) -> Numbers:
    return np.hstack([batch.positions, batch.velocities])


class VectorEnv(Episodic):
    """A Gymnasium vector environment of any model. Its functions work on all worlds at once.

    A world that blows up is terminated with a reward of 0, and has `diverged` in its info.

    Args:
        model, engine, threads, params, set: As for `Batch`, which is the attribute `batch`.
        num_envs: How many worlds.
        reward: Gives each world's reward from the batch and the actions.
        terminated: Gives from the batch whether each world's episode has ended. By default never.
        observe: Gives each world's observation from the batch. By default its positions and
            velocities.
        start: Gives the positions and velocities from which some worlds start. It is given the
            random generator and a copy of their usual ones.
        steps: How many steps an action is held for.
        max_episode_steps: After this many actions an episode is truncated.
        control_range: The controls that the actions -1 and 1 stand for: two numbers, or two for
            each actuator. By default the model's own range.
        randomise: If above 0, each episode draws its parameters from the ranges of the fit in
            `params`, stretched by this much. True counts as 1.
        autoreset_mode: When an episode that has ended is followed by the next.
    """

    def __init__(
        self,
        model: PathLike,
        num_envs: int = 1,
        *,
        reward: Callable[[Batch, Numbers], ArrayLike],
        terminated: Callable[[Batch], ArrayLike] | None = None,
        observe: Callable[[Batch], ArrayLike] = whole_state,
        start: Start | None = None,
        steps: int = 4,
        max_episode_steps: int | None = 1000,
        control_range: ArrayLike | None = None,
        randomise: float = 0.0,
        engine: Engine = "pgs",
        threads: int | None = None,
        params: PathLike | Results | None = None,
        set: Mapping[str, Value] | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        self.batch = batch = Batch(model, num_envs, engine, threads, params=params, set=set)
        self._reward, self._terminated = reward, terminated
        self._observe, self._start = observe, start
        self._steps, self._width = count("steps", steps), float(randomise)
        self._longest = max_episode_steps and count("max_episode_steps", max_episode_steps)
        self._ages = np.zeros(batch.worlds, dtype=int)
        ends = batch.control_range if control_range is None else control_range
        ends = np.tile(ends, (batch.actuators, 1)) if np.shape(ends) == (2,) else ends
        self._low, self._high = shaped("control_range", ends, (batch.actuators, 2)).T
        for name, low, high in zip(batch.control_names, self._low, self._high, strict=True):
            if not -np.inf < low <= high < np.inf:
                raise InputError(f"`{name}` ranges from {low} to {high}; give a `control_range`")
        if self._width:
            batch.randomise(mask=np.zeros(batch.worlds, dtype=bool), width=self._width)
        self._seen = (batch.worlds, (np.shape(observe(batch)) or (0,))[-1])
        self._observations()
        super().__init__(batch.worlds, [self._seen[1], batch.actuators], autoreset_mode)

    def _observations(self) -> Numbers:
        return self._checked("observe", self._observe(self.batch), self._seen)

    def _checked(self, name: str, given: ArrayLike, shape: tuple[int, ...]) -> Numbers:
        """Only a world that has blown up may give NaN."""
        numbers = shaped(f"the result of `{name}`", given, shape)
        if not np.isfinite(numbers).all():
            is_bad = ~np.isfinite(numbers).reshape(len(numbers), -1).all(axis=1) & ~self._is_lost()
            if is_bad.any():
                raise InputError(f"`{name}` gave NaN or infinity in world {is_bad.argmax()}")
        return numbers

    def _is_lost(self) -> Mask:
        return np.asarray(~(np.abs(whole_state(self.batch)) < 1e6).all(axis=1))

    def _begin(self, mask: Mask) -> Numbers:
        batch, self._ages[mask] = self.batch, 0
        if self._width:
            batch.randomise(self.np_random, mask, self._width)
        batch.reset(mask)
        if self._start is not None:
            state = [batch.positions.copy(), batch.velocities.copy()]
            chosen = self._start(self.np_random, state[0][mask], state[1][mask])
            for rows, own in zip(state, chosen, strict=True):
                rows[mask] = shaped("the result of `start`", own, rows[mask].shape)
            batch.reset(mask, positions=state[0], velocities=state[1])
        return self._observations()

    def _advance(self, actions: Numbers) -> Outcome:
        batch, worlds = self.batch, self.batch.worlds
        batch.step(self._low + (actions + 1) / 2 * (self._high - self._low), self._steps)
        self._ages += 1
        is_lost = self._is_lost()
        rewards = self._checked("reward", self._reward(batch, actions), (worlds,))
        ended = np.zeros(worlds, dtype=bool)
        if self._terminated is not None:
            ended = mask_of("the result of `terminated`", self._terminated(batch), worlds)
        return Outcome(
            np.where(is_lost[:, None], np.nan, self._observations()),
            np.where(is_lost, 0.0, rewards),
            ended,
            self._ages >= (self._longest or np.inf),
            {},
        )
