"""The commands. Each runs the command line's own code within this process.

A keyword is the flag of the same name, which `realgap COMMAND --help` explains.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from realgap import _core
from realgap._arrays import thread_count
from realgap._errors import InputError
from realgap._options import (
    CalibrateOptions,
    CompareOptions,
    InitOptions,
    Progress,
    RunOptions,
    SweepOptions,
    Value,
    argument,
    flags,
    listed,
    text,
)
from realgap._recordings import PathLike, Recording, as_file, as_files
from realgap._results import Results, params_file
from realgap._scratch import scratch_folder
from realgap._simulator import Engine, name_and_command

if TYPE_CHECKING:
    from typing_extensions import Unpack

Scenarios = PathLike | Sequence[PathLike]
Engines = Engine | Sequence[Engine] | None
Recordings = Recording | Sequence[Recording] | None


def execute(
    words: list[str], threads: int | None = None, saves: bool = False, progress: Progress = True
) -> tuple[str, _core.Report | None]:
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    with tqdm(disable=progress is not True or not is_watched, delay=0.5, leave=False) as bar:

        def draw(stage: str, done: int, pieces: int) -> None:
            bar.desc, bar.total = stage, pieces
            bar.update(done - bar.n)

        tell = progress if callable(progress) else draw
        return _core.execute(["realgap", *words], thread_count(threads), saves, tell)


def report(words: list[str], options: Mapping[str, Any], scratch: Path, notes: str = "") -> Results:
    """Runs a command that ends in a report, which is written only if `out` is given."""
    rest = dict(options)
    out, threads = rest.pop("out", None), rest.pop("threads", None)
    progress = rest.pop("progress", True)
    if rest.get("params") is not None:
        rest["params"] = params_file(rest["params"], scratch)
    words = words + flags({**rest, "out": scratch / "report" if out is None else out})
    remarks, found = execute(words, threads, out is not None, progress)
    assert found is not None
    return Results(found, notes + remarks)


def simulate(
    command: str,
    scenarios: Scenarios,
    engines: Engines,
    recordings: Recordings,
    options: Mapping[str, Any],
) -> Results:
    with scratch_folder() as folder:
        scratch, names, notes = Path(folder), listed(scenarios), ""
        files = [] if recordings is None else as_files(recordings, scratch / "recordings")
        if files and len(names) == 1 and _core.is_model(names[0]):
            drafts = scratch / "drafts" / Path(names[0]).stem
            notes = draft(drafts, names[0], files, {"map": options.get("map")})
            names, files = [drafts / "scenario.toml"], []
        found = [name_and_command(own, scratch) for own in listed(engines or [])]
        first = {
            "engine": [name for name, _ in found],
            "worker": {name: command for name, command in found if command},
            "recording": files,
        }
        return report([command, *map(argument, names), *flags(first)], options, scratch, notes)


def draft(folder: Path, model: PathLike, files: list[Path], options: Mapping[str, Any]) -> str:
    """Writes a scenario, and gives the notes on what was guessed."""
    words = flags({"model": model, "recording": files, **options})
    return execute(["init", argument(folder), *words])[0].rpartition("\nWrote ")[0]


def run(
    scenarios: Scenarios = (),
    engines: Engines = None,
    *,
    recordings: Recordings = None,
    **options: Unpack[RunOptions],
) -> Results:
    """Simulates scenarios, scores them against their ground truth, and ranks the engines.

    Args:
        scenarios: Built-in names, scenario files, or MJCF or URDF models. By default the three
            motions of the Mico2 arm.
        engines: Names, or `Simulator` classes. By default Rapier and realgap's own four.
        recordings: One or a list, in place of the scenario's own. Each is a path, a mapping from
            column headings to arrays, or an array whose 8 columns are t x y z qx qy qz qw. With a
            model in place of a scenario, `init` drafts the scenario.
        set: Values of parameters by name.
        params: `nominal`, `calibrated`, a params.toml, or the results of `calibrate`.
        out: A folder for the report. Without it nothing is written.
        threads: By default one for each core. Results do not depend on it.
        progress: False hides the bar. A function is called with the stage, the pieces done and
            all pieces.

    Any other flag of `realgap run` is a keyword too.
    """
    return simulate("run", scenarios, engines, recordings, options)


def calibrate(
    scenarios: Scenarios,
    engines: Engines = None,
    *,
    recordings: Recordings = None,
    **options: Unpack[CalibrateOptions],
) -> Results:
    """Fits parameters to the recordings, scores the fit on held-out runs, and explains the gap.

    It takes the arguments of `run`, and the flags of `realgap calibrate`, such as `fit` and
    `budget`. By default it fits `pgs`. With `out`, a fit that was interrupted resumes.
    """
    effects = options.get("effects")
    joined = {**options, "effects": None if effects is None else text(effects) or "none"}
    return simulate("calibrate", scenarios, engines, recordings, joined)


def sweep(
    scenarios: Scenarios,
    engines: Engines = None,
    *,
    vary: Mapping[str, str | Iterable[Value]] | None = None,
    recordings: Recordings = None,
    **options: Unpack[SweepOptions],
) -> Results:
    """Tries many parameter values, and weighs their error against their cost.

    `vary` gives each parameter its values, or a range such as "0.0002:0.005:6:log". The other
    arguments are those of `run`, and the flags of `realgap sweep`. By default it runs `pgs`.
    """
    return simulate("sweep", scenarios, engines, recordings, {"vary": vary, **options})


def compare(real: Recording, simulated: Recording, **options: Unpack[CompareOptions]) -> Results:
    """Scores one trajectory against another, at the samples of the real one.

    Each is a path or arrays, as the recordings of `run` are. `estimate="all"` also scores them with
    the offsets of clock, world and marker estimated. Other keywords are flags of `realgap compare`.
    """
    with scratch_folder() as folder:
        files = [as_file(real, Path(folder), "real"), as_file(simulated, Path(folder), "simulated")]
        return report(["compare", *map(argument, files)], options, Path(folder))


def init(
    folder: PathLike,
    model: PathLike,
    recordings: Recording | Sequence[Recording],
    **options: Unpack[InitOptions],
) -> Path:
    """Writes a scenario file for a robot and its recordings into a folder, and gives its path.

    Recordings that are arrays are saved beside it. It prints what it guessed. Keywords are flags of
    `realgap init`, such as `kp` and `kd`.
    """
    path, saved = Path(folder) / "scenario.toml", Path(folder) / "recordings"
    before = set(saved.glob("*"))
    try:
        print(draft(Path(folder), model, as_files(recordings, saved), options), end="")
    except BaseException as cause:
        for own in set(saved.glob("*")) - before:
            own.unlink()
        if isinstance(cause, FileExistsError):
            raise InputError(f"{cause.filename}: it exists already; name another folder") from None
        raise
    return path
