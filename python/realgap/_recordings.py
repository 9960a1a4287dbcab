"""Hands arrays to realgap's readers, as files of arrays."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from realgap._errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]
Recording: TypeAlias = PathLike | Mapping[str, ArrayLike] | NDArray[Any]

TUM = ["time", "x", "y", "z", "qx", "qy", "qz", "qw"]


def columns_of(recording: Any) -> dict[str, NDArray[Any]]:
    """The named arrays of a mapping, a data frame, a structured array or a plain one."""
    names = getattr(getattr(recording, "dtype", None), "names", None)
    if names or hasattr(recording, "keys"):
        return {str(name): np.asarray(recording[name]) for name in names or recording.keys()}
    table = np.asarray(recording)
    if table.ndim != 2:
        raise InputError(f"a recording needs a row for each sample, not the shape {table.shape}")
    return dict(zip(TUM, table.T, strict=True)) if table.shape[1] == len(TUM) else {"": table}


def as_file(recording: Recording, folder: Path, name: str) -> Path:
    """A recording's own path, or that of a new file in `folder` that holds its arrays."""
    if isinstance(recording, str | os.PathLike):
        return Path(recording)
    columns = columns_of(recording)
    for heading, column in columns.items():
        if column.dtype.kind not in "biuf":
            raise InputError(f"{name}: `{heading}` must hold real numbers, not {column.dtype}")
    lengths = {heading: len(own) for heading, own in columns.items() if own.ndim}
    if len(set(lengths.values())) != 1:
        raise InputError(f"{name}: its columns must have one length, and have {lengths}")
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / f"{name}.npz", "xb") as file:
        np.savez(file, allow_pickle=False, **columns)
    return folder / f"{name}.npz"


def as_files(recordings: Recording | Sequence[Recording], folder: Path) -> list[Path]:
    """The same of one recording or a list. Arrays are named run_1, run_2 and so on."""
    each: Any = recordings if isinstance(recordings, list | tuple) else [recordings]
    if not each:
        raise InputError("the list of recordings is empty")
    return [as_file(own, folder, f"run_{number}") for number, own in enumerate(each, 1)]
