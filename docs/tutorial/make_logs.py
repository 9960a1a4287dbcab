"""Writes the synthetic joint logs of docs/joint-logs.md, with no code of realgap's.

The arm is two_link.urdf, with rotors, friction and a dead time that the URDF does not know of.
Each log follows other targets. Run it with any Python 3; it gives the same files every time.
"""

from __future__ import annotations

import math
import random
from pathlib import Path

# The truth, for the shoulder and the elbow.
KP = (18.0, 9.0)  # N·m/rad
KD = (0.8, 0.3)  # N·m·s/rad
ARMATURE = (0.03, 0.012)  # kg·m²
FRICTION = (0.35, 0.15)  # N·m
LATENCY = 0.02  # s

# The URDF: masses, distances to the centres of mass, inertias about those, and the upper length.
M1, M2, R1, R2, I1, I2, L1 = 1.2, 0.8, 0.15, 0.12, 0.01, 0.005, 0.3
GRAVITY = 9.81
STEP = 2e-5
ROW = 0.01
DURATION = 4.0
SLIP = 1e-3  # rad/s, below which dry friction is taken to be viscous

Pair = tuple[float, float]


def targets(log: int, time: float) -> Pair:
    """A swing and a step for each joint, at rates that differ from log to log."""
    time = max(0.0, math.floor(time / ROW + 1e-6) * ROW)
    step = 0.3 * (int(time * (0.7 + 0.1 * log)) % 2)
    shoulder = 0.7 * math.sin((1.5 + 0.6 * log) * time) + step
    return shoulder, 0.9 * math.sin((5.0 - 0.5 * log) * time) - step


def accelerations(q: Pair, v: Pair, torque: Pair) -> Pair:
    """The textbook equations of a double pendulum, M(q) a + c(q, v) + g(q) = τ."""
    coupling, spin = M2 * L1 * R2 * math.cos(q[1]), M2 * L1 * R2 * math.sin(q[1])
    lower = I2 + M2 * R2**2
    m11 = I1 + M1 * R1**2 + M2 * L1**2 + lower + 2 * coupling + ARMATURE[0]
    m12, m22 = lower + coupling, lower + ARMATURE[1]
    weight2 = M2 * GRAVITY * R2 * math.sin(q[0] + q[1])
    weight1 = (M1 * R1 + M2 * L1) * GRAVITY * math.sin(q[0]) + weight2
    rub = [FRICTION[k] * max(-1.0, min(1.0, v[k] / SLIP)) for k in range(2)]
    f1 = torque[0] - rub[0] - weight1 + spin * v[1] * (2 * v[0] + v[1])
    f2 = torque[1] - rub[1] - weight2 - spin * v[0] ** 2
    determinant = m11 * m22 - m12**2
    return (m22 * f1 - m12 * f2) / determinant, (m11 * f2 - m12 * f1) / determinant


def write(log: int, path: Path) -> None:
    noise = random.Random(log)
    q: Pair = (0.0, 0.0)
    v: Pair = (0.0, 0.0)
    fields = ("command.position", "position", "effort")
    lines = [",".join(["time", *(f"{j}.{f}" for j in ("shoulder", "elbow") for f in fields)])]
    for step in range(round(DURATION / STEP) + 1):
        time = step * STEP
        arrived = targets(log, time - LATENCY)
        first, second = (KP[k] * (arrived[k] - q[k]) - KD[k] * v[k] for k in range(2))
        torque = first, second
        if step % round(ROW / STEP) == 0:
            cells = [f"{time:.2f}"]
            for sent, angle, effort in zip(targets(log, time), q, torque):
                cells += [f"{sent:.5f}", f"{angle + noise.gauss(0, 2e-4):.5f}"]
                cells += [f"{effort + noise.gauss(0, 0.03):.3f}"]
            lines.append(",".join(cells))
        a = accelerations(q, v, torque)
        v = v[0] + a[0] * STEP, v[1] + a[1] * STEP
        q = q[0] + v[0] * STEP, q[1] + v[1] * STEP
    path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    folder = Path(__file__).parent / "logs"
    folder.mkdir(exist_ok=True)
    for number in range(1, 5):
        write(number, folder / f"run_{number}.csv")
