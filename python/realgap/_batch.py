"""Many worlds of one model or scenario, stepped together."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from realgap import _core
from realgap._arrays import Numbers, count, mask_of, shaped, thread_count
from realgap._errors import InputError
from realgap._options import Value
from realgap._recordings import PathLike
from realgap._results import Results, params_file
from realgap._scratch import folder_of
from realgap._simulator import Engine, name_and_command


class Batch:
    """Many worlds of one model or scenario, each with its own state and parameter values.

    Every array has a row for each world, is in SI units, and is a copy. Calls release the GIL, and
    results do not depend on the number of threads. A world that has blown up is NaN until it is
    reset.

    Args:
        model: An MJCF or URDF file, a scenario file, or a built-in scenario.
        worlds: How many, at most 65,536.
        engine: A name, or a `Simulator` class.
        threads: By default one for each core.
        params: `calibrated`, a params.toml, or the results of `calibrate`.
        set: Values of parameters for all worlds, on top of those.

    Attributes:
        actuators: How many controls a world takes. For an MJCF file they are its own. For a URDF
            they are joint velocities, and for a scenario what its controller's law takes.
        control_range: The least and the greatest value of each, with the shape (actuators, 2).
        resting_controls: The ones that hold the robot where it starts.
        position_names, velocity_names, control_names, body_names: What the columns are.
        parameter_names: What `set` takes.
    """

    def __init__(
        self,
        model: PathLike,
        worlds: int = 1,
        engine: Engine = "pgs",
        threads: int | None = None,
        *,
        params: PathLike | Results | None = None,
        set: Mapping[str, Value] | None = None,
    ) -> None:
        self.worlds = count("worlds", worlds)
        scratch = folder_of(self)
        self._core = _core.Worlds(
            model,
            (self.worlds, thread_count(threads)),
            name_and_command(engine, scratch),
            None if params is None else params_file(params, scratch),
            dict(set or {}),
        )
        names = self._core.names()
        self.position_names, self.velocity_names, self.control_names = names[:3]
        self.body_names, self.parameter_names = names[3:]
        ranges = np.reshape(self._core.control_ranges(), (-1, 3))
        self.actuators = len(ranges)
        self.control_range: Numbers = ranges[:, :2]
        self.resting_controls: Numbers = ranges[:, 2]

    def __repr__(self) -> str:
        return f"<realgap.Batch of {self.worlds} worlds with {self.actuators} actuators>"

    def step(self, controls: ArrayLike | None = None, steps: int = 1) -> None:
        """Holds these controls, of the shape (worlds, actuators), for some steps.

        By default they are the resting ones.
        """
        if controls is None:
            controls = np.tile(self.resting_controls, (self.worlds, 1))
        flat = shaped("controls", controls, (self.worlds, self.actuators)).ravel()
        self._core.step(flat, count("steps", steps, 0))

    def reset(
        self,
        mask: ArrayLike | None = None,
        *,
        positions: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
    ) -> None:
        """Puts all worlds, or those for which `mask` is true, back at their start.

        `positions` and `velocities` replace those of the start. They have a row for every world,
        and the rows of worlds that go on are not used. Parameters keep their values.
        """

        def flat(name: str, given: ArrayLike | None, names: list[str]) -> Numbers | None:
            return None if given is None else shaped(name, given, (self.worlds, len(names))).ravel()

        self._core.reset(
            mask_of("mask", mask, self.worlds),
            flat("positions", positions, self.position_names),
            flat("velocities", velocities, self.velocity_names),
        )

    def set(self, name: str, values: Value | ArrayLike, mask: ArrayLike | None = None) -> None:
        """Sets a parameter to one value, or to one for each world. The worlds keep their state.

        With a `mask`, only those worlds take their value.
        """
        each = np.asarray(values)
        if each.shape not in [(), (1,), (self.worlds,)] or each.dtype.kind not in "biufU":
            raise InputError(
                f"{name} takes one value or {self.worlds}, not {each.dtype} of shape {each.shape}"
            )
        given = np.broadcast_to(each, self.worlds).tolist()
        chosen = np.flatnonzero(mask_of("mask", mask, self.worlds)).tolist()
        self._core.set([(world, {name: given[world]}) for world in chosen])

    def get(self, name: str) -> NDArray[Any]:
        """A parameter's value in each world."""
        return np.array(self._core.get(name))

    def randomise(
        self,
        rng: np.random.Generator | int | None = None,
        mask: ArrayLike | None = None,
        width: float = 1.0,
    ) -> None:
        """Draws the parameters of all worlds, or of some, from the ranges of the fit in `params`.

        The draws have the fit's covariance, with its deviations stretched by `width`.
        """
        if not 0 <= width < np.inf:
            raise InputError(f"width must be 0 or more, not {width}")
        chosen = np.flatnonzero(mask_of("mask", mask, self.worlds)).tolist()
        steps = np.random.default_rng(rng).standard_normal((len(chosen), len(self._core.ranged())))
        self._core.draw(list(zip(chosen, (width * steps).tolist(), strict=True)))

    @property
    def dt(self) -> float:
        """The step size of the first world, in s."""
        return self._core.dt()

    @property
    def positions(self) -> Numbers:
        """As MuJoCo's qpos: one number for a hinge or a slide, x y z w x y z for a free body."""
        return self._rows(self._core.positions(), len(self.position_names))

    @property
    def velocities(self) -> Numbers:
        """As MuJoCo's qvel. A free body moves in the world's frame, and spins in its own."""
        return self._rows(self._core.velocities(), len(self.velocity_names))

    @property
    def efforts(self) -> Numbers:
        """What each motor exerted during the last step, in N·m or N."""
        return self._rows(self._core.efforts(), self.actuators)

    @property
    def body_poses(self) -> Numbers:
        """x y z w x y z of each body in the world, with the shape (worlds, bodies, 7)."""
        return self._rows(self._core.body_poses(), len(self.body_names), 7)

    @property
    def contact_forces(self) -> Numbers:
        """The sum of the contact forces on each body during the last step, in the world's frame.

        Its shape is (worlds, bodies, 3).
        """
        return self._rows(self._core.contact_forces(), len(self.body_names), 3)

    def _rows(self, flat: Numbers, *shape: int) -> Numbers:
        """Writing to it would change no world, so that is an error."""
        flat.flags.writeable = False
        return flat.reshape(self.worlds, *shape)
