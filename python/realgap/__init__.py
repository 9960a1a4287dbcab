"""Measure, explain and close the gap between a physics simulator and a real robot.

`run`, `calibrate`, `sweep`, `compare` and `init` are the commands of the same names. `Batch` steps
many worlds at once, and `VectorEnv` makes a Gymnasium environment of one.
"""

from realgap._batch import Batch
from realgap._commands import calibrate, compare, init, run, sweep
from realgap._core import VERSION as __version__  # noqa: N811
from realgap._env import VectorEnv
from realgap._episodes import Env
from realgap._errors import Error, FailureError, InputError, UnsupportedError
from realgap._results import Results
from realgap._simulator import Simulator
from realgap._tasks import TaskEnv

__all__ = [
    "Batch",
    "Env",
    "Error",
    "FailureError",
    "InputError",
    "Results",
    "Simulator",
    "TaskEnv",
    "UnsupportedError",
    "VectorEnv",
    "__version__",
    "calibrate",
    "compare",
    "init",
    "run",
    "sweep",
]
