"""Keyword arguments, and the words of the command line that they stand for."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

from realgap._recordings import PathLike
from realgap._results import Results

Value: TypeAlias = float | bool | str
Progress: TypeAlias = bool | Callable[[str, int, int], object]
Score: TypeAlias = Literal["open-loop", "windows", "torque"]
Runs: TypeAlias = Literal["all", "fit", "held-out"]


class Common(TypedDict, total=False):
    out: PathLike | None
    threads: int | None
    progress: Progress


class Setup(Common, total=False):
    set: Mapping[str, Value]
    params: PathLike | Results
    model: PathLike
    score: Score
    window: float
    align: Literal["onset", "none"]
    map: Mapping[str, str]
    hold_out: str | Sequence[str]
    seed: int


class RunOptions(Setup, total=False):
    runs: Runs
    baseline: PathLike
    tolerance: float


class CalibrateOptions(Setup, total=False):
    fit: str | Sequence[str]
    effects: str | Sequence[str]
    budget: int
    no_left_out: bool


class SweepOptions(Setup, total=False):
    runs: Runs
    draws: int
    samples: int
    shard: str


class Reading(TypedDict, total=False):
    body: str
    format: str
    units: str
    up: str
    rate: float
    columns: Sequence[str]
    euler: str
    angles: Literal["rad", "deg"]
    topics: str | Sequence[str]
    rigid_body: Mapping[str, Sequence[str]]


class CompareOptions(Common, Reading, total=False):
    estimate: str | Sequence[str]
    offset: float
    real_body: str
    real_format: str
    real_units: str
    real_up: str
    real_rate: float
    real_columns: Sequence[str]
    real_euler: str
    sim_body: str
    sim_format: str
    sim_units: str
    sim_up: str
    sim_rate: float
    sim_columns: Sequence[str]
    sim_euler: str


class InitOptions(Reading, total=False):
    commands: PathLike
    quantity: Literal["position", "velocity", "effort"]
    link: str
    kp: float
    kd: float
    score: Score
    map: Mapping[str, str]


def is_single(value: Any) -> bool:
    return isinstance(value, str | os.PathLike | type) or not isinstance(value, Iterable)


def listed(value: Any) -> list[Any]:
    return [value] if is_single(value) else list(value)


def text(value: Any) -> str:
    """A value as the command line reads it, with every digit. A list has commas."""
    if not is_single(value):
        return ",".join(map(text, value))
    value = value.item() if isinstance(value, np.generic) else value
    return str(value).lower() if isinstance(value, bool) else str(value)


def argument(path: PathLike) -> str:
    """A name or a path that cannot be taken for an option."""
    word = os.fspath(path)
    return os.path.join(".", word) if word.startswith("-") else word


def flags(options: Mapping[str, Any]) -> list[str]:
    """`hold_out=["a", "b"]` as `--hold-out a --hold-out b`, and `set={"x": 1}` as `--set x=1`."""
    words = []
    for name, given in options.items():
        flag = "-e" if name == "engine" else "--" + name.replace("_", "-")
        if given is None or isinstance(given, bool):
            words += [flag] if given else []
            continue
        if isinstance(given, Mapping):
            given = [f"{key}={text(value)}" for key, value in given.items()]
        for value in map(text, listed(given)):
            words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    return words
