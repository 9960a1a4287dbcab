"""A simulator of one's own, as a class."""

import numpy as np
import pytest

import realgap


def block(fault=None):
    """As in a notebook, a worker cannot import this class."""

    class Block:
        settings = ({"name": "friction", "default": 0.3, "bounds": [0, 2]},)

        def __init__(self, scene):
            print("what it prints must not disturb the worker")
            if scene["motors"]:
                raise realgap.UnsupportedError("motors")
            self.dt = scene["dt"]
            self.braking = -scene["gravity"][2] * scene["settings"]["friction"]

        def reset(self, positions, velocities):
            self.positions, self.velocities = positions, velocities

        def step(self, commands):
            before = self.velocities[0]
            self.velocities[0] = max(0, before - self.braking * self.dt)
            self.positions[0] += (before + self.velocities[0]) / 2 * self.dt
            return fault() if fault else (self.positions, self.velocities)

    return Block


def test_it_is_ranked_and_swept_beside_the_others():
    rows = realgap.run("slide", [block(), "pgs"]).summary
    assert next(row for row in rows if row["engine"] == "block")["mean_mm"] < 1e-3
    swept = realgap.sweep("slide", block(), vary={"block.friction": [0.2, 0.3]}).summary
    assert swept[0]["mean_mm"] > 5 > 1e-3 > swept[1]["mean_mm"]


def test_hundreds_of_its_worlds_share_a_few_workers():
    batch, frictions = realgap.Batch("slide", 300, block()), np.linspace(1, 2, 300)
    batch.set("block.friction", frictions)
    batch.step(steps=120)
    assert batch.positions[:, 0] == pytest.approx(1 / (2 * frictions * 9.81), rel=1e-3)


def test_its_refusals_and_faults_reach_the_caller():
    with pytest.raises(realgap.UnsupportedError, match="motors"):
        realgap.Batch("single-joint", engine=block())
    with pytest.raises(realgap.FailureError, match="ZeroDivisionError"):
        realgap.Batch("slide", engine=block(lambda: 1 / 0)).step()
    with pytest.raises(realgap.FailureError, match=r"must have the shape \(7,\)"):
        realgap.Batch("slide", engine=block(lambda: ([0], [0]))).step()
    with pytest.raises(realgap.InputError, match="a class"):
        realgap.run("slide", [object()])
