"""Serves a user's simulator class by the worker protocol, in a process of its own."""

import pickle
import sys
from collections.abc import Callable
from time import perf_counter
from types import ModuleType
from typing import Any

import numpy as np

from realgap._arrays import shaped
from realgap._core import PROTOCOL_SOURCE
from realgap._errors import UnsupportedError

# How many positions and velocities each kind of joint has.
SIZES = {"fixed": (0, 0), "revolute": (1, 1), "prismatic": (1, 1), "free": (7, 6)}


class World:
    """One instance of the class, as the protocol asks for it."""

    def __init__(self, simulator: Callable[..., Any], protocol: Any, scene: dict[str, Any]) -> None:
        sizes = [SIZES[body["joint"]["kind"]] for body in scene["bodies"]]
        self.positions, self.velocities = (sum(own[k] for own in sizes) for k in (0, 1))
        self.motors, self.protocol = len(scene["motors"]), protocol
        self.own = simulator(scene)

    def reset(self, state: bytes) -> None:
        numbers = np.frombuffer(state).copy()
        self.own.reset(numbers[: self.positions], numbers[self.positions :])

    def step(self, request: bytes) -> bytes:
        began, answer = perf_counter(), []
        for leg in self.protocol.legs(request, self.motors):
            for commands in leg:
                positions, velocities = self.own.step(np.array(commands))
            answer.append(shaped("the positions from step", positions, (self.positions,)).tobytes())
        answer.append(shaped("the velocities from step", velocities, (self.velocities,)).tobytes())
        return np.float64(perf_counter() - began).tobytes() + b"".join(answer)

    def efforts(self) -> list[float]:
        if not hasattr(self.own, "efforts"):
            raise UnsupportedError("efforts")
        return list(shaped("the efforts", self.own.efforts(), (self.motors,)))

    def contacts(self) -> list[float]:
        raise UnsupportedError("contacts")

    def read_back(self) -> list[float]:
        raise UnsupportedError("read-back")


def serve(path: str) -> None:
    """Serves the class that `name_and_command` wrote to this file."""
    # First, so that nothing that the class prints can get among the answers.
    protocol: Any = ModuleType("protocol")
    exec(PROTOCOL_SOURCE, vars(protocol))
    protocol.RefusalError = UnsupportedError
    with open(path, "rb") as file:
        sys.path = pickle.load(file)
        simulator = pickle.load(file)
    protocol.serve(
        str(getattr(simulator, "version", "unversioned")),
        lambda scene: World(simulator, protocol, scene),
        list(getattr(simulator, "settings", [])),
    )
