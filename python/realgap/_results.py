"""What a command found."""

import csv
import html
import io
import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from realgap._arrays import Numbers
from realgap._core import Report
from realgap._errors import InputError
from realgap._recordings import TUM, PathLike

Row = dict[str, Any]

# Columns that hold names, even where a name looks like a number.
NAMES = {"scenario", "engine", "params", "body", "episode", "note", "from"}
NAMES |= {"furthest_body", "first_body", "first_joint"}
COUNTS = {"samples", "cell", "draw"}
WORDS = {"": None, "true": True, "false": False}


def cell(column: str, text: str) -> Any:
    if column in NAMES:
        return text or None
    try:
        return int(text) if column in COUNTS else float(text)
    except ValueError:
        return WORDS.get(text, text)


class Results:
    """Tables, trajectories and fitted values. It prints as the command does, and a notebook shows
    its report.

    A table is a list of rows, ready for `pandas.DataFrame`. An empty cell is None.
    """

    def __init__(self, report: Report, remarks: str = "") -> None:
        self._report, self._remarks = report, remarks

    @cached_property
    def files(self) -> dict[str, bytes]:
        """The content of the report's tables, trajectories, parameter files and models, by path."""
        return dict(self._report.files())

    def table(self, name: str) -> list[Row]:
        """The rows of `NAME.csv`, such as `sweep`, `drift` or `draws`."""
        if f"{name}.csv" not in self.files:
            known = [own[:-4] for own in self.files if own.endswith(".csv") and "/" not in own]
            raise InputError(f"there is no table `{name}`; these results have {', '.join(known)}")
        rows = csv.DictReader(io.StringIO(self.files[f"{name}.csv"].decode()))
        return [{column: cell(column, text) for column, text in row.items()} for row in rows]

    @cached_property
    def summary(self) -> list[Row]:
        """A row for each scenario, engine, set of values and channel."""
        return self.table("summary")

    @cached_property
    def episodes(self) -> list[Row]:
        """The same for each episode, if the recordings are trials."""
        return self.table("episodes") if "episodes.csv" in self.files else []

    @cached_property
    def trajectories(self) -> dict[str, dict[str, Numbers]]:
        """The simulated motions of `run`, by the stem of their file, each as named columns.

        A body has `time`, `x`, `y`, `z`, `qx`, `qy`, `qz` and `qw`. A joint log has `time`,
        `JOINT.position` and so on. Either can be passed back as a recording.
        """
        found = {}
        for path, content in self.files.items():
            if path.startswith("trajectories/"):
                lines, is_log = content.decode().splitlines(), path.endswith(".csv")
                headings = next(csv.reader(lines)) if is_log else TUM
                table = np.loadtxt(lines[is_log:], delimiter="," if is_log else None, ndmin=2)
                found[Path(path).stem] = dict(zip(headings, table.T, strict=True))
        return found

    @cached_property
    def data(self) -> dict[str, Any]:
        """All of results.json."""
        return dict(json.loads(self._report.json()))

    def _fitted(self) -> list[Row]:
        if not self.data.get("calibration"):
            raise InputError("only the results of `calibrate` have fitted values")
        return list(self.data["calibration"]["fits"][0]["parameters"])

    @property
    def fitted(self) -> dict[str, float]:
        """The values that `calibrate` found for its best engine."""
        return {own["name"]: own["after"] for own in self._fitted()}

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The 95% interval of each of those that has one."""
        return {own["name"]: tuple(own["interval"]) for own in self._fitted() if own["interval"]}

    def save(self, out: PathLike) -> Path:
        """Writes the usual report into a folder, and gives the path of its page.

        As on the command line, a file that realgap did not write is never replaced.
        """
        self._report.save(out)
        return Path(out) / "report.html"

    def __repr__(self) -> str:
        return f"{self._report.text().rstrip()}\n\n{self._remarks}".rstrip()

    def _repr_html_(self) -> str:
        # Without the base, a link within the page would load the notebook into the frame.
        page = self._report.page().replace("<head>", '<head><base href="about:srcdoc">', 1)
        frame = 'sandbox="allow-scripts" style="width: 100%; height: 40em; border: 0"'
        return f'<iframe title="realgap report" {frame} srcdoc="{html.escape(page)}"></iframe>'


def params_file(params: PathLike | Results, scratch: Path) -> str:
    """`nominal`, `calibrated` or a path as it is, or a new file with a calibration's values."""
    if not isinstance(params, Results):
        return str(params)
    params._fitted()
    (scratch / "params.toml").write_bytes(params.files["params.toml"])
    return str(scratch / "params.toml")
