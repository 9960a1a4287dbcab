"""The worker's side of the protocol in docs/own-simulator.md.

Importing this module sends standard output to standard error, so that nothing a simulator prints
can get among the frames. Import it before the simulator.
"""

from __future__ import annotations

import json
import os
import struct
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

VERSION = 1
HEADER = struct.Struct("<4sI")

_frames_out = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)


class RefusalError(Exception):
    """The simulator cannot represent the feature that the message names."""


class World(Protocol):
    """One loaded scene. Requests and answers are little-endian doubles."""

    def reset(self, state: bytes) -> None:
        """Starts again from these positions and velocities."""

    def step(self, request: bytes) -> bytes:
        """Gives the seconds inside, the positions at each report, and the last velocities."""

    def efforts(self) -> Sequence[float]:
        """Gives what each motor exerted during the last step."""

    def contacts(self) -> Sequence[float]:
        """Gives the bodies, point, normal, gap and impulse of each contact of the last step."""

    def read_back(self) -> Sequence[float]:
        """Gives the pose, principal frame, mass and moments of each moving body."""


def pack(numbers: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(numbers)}d", *numbers)


def unpack(payload: bytes) -> tuple[float, ...]:
    return struct.unpack(f"<{len(payload) // 8}d", payload)


def legs(request: bytes, motors: int) -> Iterator[list[tuple[float, ...]]]:
    """For each report of a STEP request, the commands of each step that leads up to it."""
    numbers = unpack(request)
    first, done = 1 + int(numbers[0]), 0
    for report in map(int, numbers[1:first]):
        starts = (first + step * motors for step in range(done, report))
        yield [numbers[start : start + motors] for start in starts]
        done = report


def serve(
    version: str,
    load: Callable[[dict[str, Any]], World],
    settings: Sequence[dict[str, Any]] = (),
    slots: bool = True,
) -> None:
    """Answers requests until the input ends. Any other exception than a refusal ends the worker.

    With `slots`, several loaded worlds can exist side by side.
    """
    read = sys.stdin.buffer.read
    worlds: dict[bytes, World] = {}
    slot = b""
    while header := read(HEADER.size):
        tag, length = HEADER.unpack(header)
        request = read(length)
        verdict, answer = b"DONE", b""
        try:
            if tag == b"LOAD":
                worlds[slot] = load(json.loads(request))
            elif tag == b"STEP":
                answer = worlds[slot].step(request)
            elif tag == b"INIT":
                worlds[slot].reset(request)
            elif tag == b"EFFO":
                answer = pack(worlds[slot].efforts())
            elif tag == b"HITS":
                answer = pack(worlds[slot].contacts())
            elif tag == b"READ":
                answer = pack(worlds[slot].read_back())
            elif tag == b"HELO":
                greeting = {"version": version, "settings": settings, "slots": slots}
                answer = json.dumps({"protocol": VERSION, **greeting}).encode()
            elif tag == b"SLOT":
                slot = request
            elif tag == b"DROP":
                worlds.pop(slot, None)
            else:
                raise RefusalError(f"the request {tag!r}")
        except RefusalError as refusal:
            verdict, answer = b"DENY", str(refusal).encode()
        _frames_out.write(HEADER.pack(verdict, len(answer)) + answer)
        _frames_out.flush()
