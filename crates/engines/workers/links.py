"""A scene as trees of links, and the arithmetic of their poses.

A link is a moving body with all that is welded to it. A pose is x y z, then w x y z. A skin is a
group of shapes that touch alike.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

Json = dict[str, Any]
Numbers = Sequence[float]

ORIGIN = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]


def descend(carrier: Json) -> Iterator[tuple[Json, Json]]:
    """Each link below a link or the world, after its parent and with it."""
    for child in carrier["children"]:
        yield carrier, child
        yield from descend(child)


def core_corners(box: Json) -> list[Numbers]:
    """The corners of a box without the radius by which it is rounded."""
    ends = [(box["rounding"] - half, half - box["rounding"]) for half in box["half_extents"]]
    return list(product(*ends))


def cross(a: Numbers, b: Numbers) -> list[float]:
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


def add(a: Numbers, b: Numbers, scale: float = 1.0) -> list[float]:
    return [a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]]


def rotate(pose: Numbers, vector: Numbers) -> list[float]:
    turned = cross(pose[4:], vector)
    return add(add(vector, turned, 2 * pose[3]), cross(pose[4:], turned), 2)


def compose(a: Numbers, b: Numbers) -> Numbers:
    if b == ORIGIN:
        return a
    scalar = a[3] * b[3] - a[4] * b[4] - a[5] * b[5] - a[6] * b[6]
    vector = add(add(cross(a[4:], b[4:]), b[4:], a[3]), a[4:], b[3])
    return [*add(a, rotate(a, b)), scalar, *vector]


def invert(pose: Numbers) -> Numbers:
    if pose == ORIGIN:
        return pose
    turn = [0.0, 0.0, 0.0, pose[3], -pose[4], -pose[5], -pose[6]]
    return [*add(ORIGIN, rotate(turn, pose), -1), *turn[3:]]
