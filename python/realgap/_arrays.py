"""Checks of the arrays and counts that users pass in."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from realgap._errors import InputError

Numbers = NDArray[np.float64]
Mask = NDArray[np.bool_]


def shaped(name: str, given: ArrayLike, shape: tuple[int, ...]) -> Numbers:
    """Real numbers of just this shape. Nothing is broadcast, since that would hide a mistake."""
    try:
        array = np.asarray(given).astype(np.float64, order="C", casting="same_kind", copy=False)
    except (TypeError, ValueError) as cause:
        raise InputError(f"{name} must be an array of real numbers: {cause}") from cause
    if array.shape != shape:
        raise InputError(f"{name} must have the shape {shape}, not {array.shape}")
    return array


def mask_of(name: str, given: ArrayLike | None, worlds: int) -> Mask:
    """A truth value for each world. None stands for all."""
    mask = np.ones(worlds, dtype=bool) if given is None else np.ascontiguousarray(given)
    if mask.dtype != bool or mask.shape != (worlds,):
        raise InputError(
            f"{name} must be {worlds} booleans, not {mask.dtype} of the shape {mask.shape}"
        )
    return mask


def count(name: str, given: Any, least: int = 1) -> int:
    """A whole number from `least` on."""
    number = operator.index(given)
    if not least <= number < 2**63:
        raise InputError(f"{name} must be a whole number from {least} on, not {number}")
    return number


def thread_count(threads: int | None) -> int | None:
    return None if threads is None else count("threads", threads)
