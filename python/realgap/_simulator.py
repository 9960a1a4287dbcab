"""A simulator of the user's own, as a Python class."""

import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import cloudpickle
from numpy.typing import ArrayLike

from realgap._arrays import Numbers
from realgap._errors import InputError


class Simulator(Protocol):
    """What a class needs to be passed as an engine. It does not have to inherit from this one.

    It is copied into worker processes, so it cannot change the caller's variables, and its
    instances must not share any state. Raise `UnsupportedError` for a scene that it cannot
    represent. These are optional:

    - `name`, by default the class's in lower case, and `version`.
    - `settings`, a list such as `[{"name": "drag", "default": 0.0, "bounds": [0, 100]}]`. They can
      be set, swept and fitted as `NAME.drag`, and their values are in `scene["settings"]`.
    - `efforts()`, which gives what each motor exerted during the last step.
    """

    def __init__(self, scene: dict[str, Any]) -> None:
        """Builds one world. docs/own-simulator.md lists the keys of `scene`."""

    def reset(self, positions: Numbers, velocities: Numbers) -> None:
        """Starts again from this state, which is laid out as a `Batch`'s."""

    def step(self, commands: Numbers) -> tuple[ArrayLike, ArrayLike]:
        """Takes one step with a command for each motor. Gives the new positions and velocities."""


Engine: TypeAlias = str | type[Simulator]


def name_and_command(engine: Engine, scratch: Path) -> tuple[str, str | None]:
    """An engine's name, and for a class the command of a worker that reads it from `scratch`."""
    if isinstance(engine, str):
        return engine, None
    if not isinstance(engine, type) or not all(hasattr(engine, own) for own in ("reset", "step")):
        raise InputError(f"an engine is a name, or a class with `reset` and `step`, not {engine!r}")
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as file:
        cloudpickle.dump(sys.path, file)
        try:
            cloudpickle.dump(engine, file)
        except Exception as cause:
            raise InputError(f"{engine.__name__} cannot be sent to a worker: {cause}") from cause
    # A script, since with -m or -c the current folder could shadow a package.
    script = scratch / "start_worker.py"
    script.write_text("import sys, realgap._worker\nrealgap._worker.serve(sys.argv[1])\n")
    name = str(getattr(engine, "name", engine.__name__.lower()))
    return name, shlex.join([sys.executable, str(script), file.name])
