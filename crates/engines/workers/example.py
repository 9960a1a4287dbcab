"""A complete realgap worker: one free ball that falls, with drag, through empty space."""

import json
import struct
import sys
from time import perf_counter

DRAG = {"name": "drag", "default": 0.0, "bounds": [0, 100], "unit": "1/s", "help": "Air drag"}


def answer(payload: bytes = b"", tag: bytes = b"DONE") -> None:
    sys.stdout.buffer.write(tag + struct.pack("<I", len(payload)) + payload)
    sys.stdout.buffer.flush()


while header := sys.stdin.buffer.read(8):
    tag, length = struct.unpack("<4sI", header)
    request = sys.stdin.buffer.read(length)
    if tag == b"HELO":
        answer(json.dumps({"protocol": 1, "version": "1.0", "settings": [DRAG]}).encode())
    elif tag == b"LOAD":
        scene = json.loads(request)
        if [body["joint"]["kind"] for body in scene["bodies"]] == ["free"]:
            answer()
        else:
            answer(b"anything but one free body", b"DENY")
    elif tag == b"INIT":
        state = list(struct.unpack("<13d", request))
        position, velocity = state[:7], state[7:]
        if any(velocity[3:]):
            answer(b"spin", b"DENY")
        else:
            answer()
    elif tag == b"STEP":
        _, *reports = struct.unpack(f"<{length // 8}d", request)  # No motors, so no commands.
        dt, drag = scene["dt"], scene["settings"]["drag"]
        began, reported = perf_counter(), []
        for step in range(1, int(reports[-1]) + 1):
            for axis, gravity in enumerate(scene["gravity"]):
                velocity[axis] += (gravity - drag * velocity[axis]) * dt
                position[axis] += velocity[axis] * dt
            if step in reports:
                reported += position
        numbers = [perf_counter() - began, *reported, *velocity]
        answer(struct.pack(f"<{len(numbers)}d", *numbers))
    else:
        answer(b"contacts and read-back", b"DENY")
