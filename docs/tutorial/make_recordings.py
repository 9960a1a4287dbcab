"""Makes the tutorial's synthetic command log and recordings, with no code of realgap's.

Run it in this folder. It needs only Python's standard library, and always writes the same files.
"""

import math
import random
from collections.abc import Callable, Sequence

Numbers = Sequence[float]
Rows = Sequence[Numbers]

# The "real" arm: what the tutorial's calibration has to find.
LATENCY, LAG, GAIN = 0.04, 0.06, 6.0  # s, s, 1/s
OFFSETS = [0.0, 0.02, -0.03, 0.0]  # each joint's true angle when it reads 0, rad
BASE, HEADING = (1.2, -0.4, 0.75), 0.6  # the base in the cameras' frame: m, and rad about z
MARKER = (0.09, 0.02, 0.03)  # on the hand, m

JOINTS = ["waist", "shoulder", "elbow", "wrist"]
X, Y, Z = (1, 0, 0), (0, 1, 0), (0, 0, 1)
CHAIN = [((0, 0, 0.08), Z), ((0, 0, 0.1), Y), ((0.28, 0, 0), Y), ((0.22, 0, 0), Y)]  # as arm.urdf
# The commands ease from pose to pose: the time in s, then each joint in degrees.
POSES = [
    (0.0, 0, -60, 90, 0), (0.5, 0, -60, 90, 0), (1.5, 50, -30, 40, 40), (2.3, 20, -80, 60, -40),
    (3.5, -55, -45, 115, 10), (4.2, -30, -15, 70, 55), (5.2, 25, -70, 20, 0),
    (6.2, 0, -60, 90, -30), (7.0, 0, -60, 90, -30),
]  # fmt: skip
LOG_RATE, CAMERA_RATE, PERIOD, STEP = 50, 50, 0.01, 1e-4  # Hz, Hz, s, s
NOISE_MM, NOISE_RAD = 0.2, 0.001


def between(rows: Rows, time: float, ease: Callable[[float], float] = float) -> Numbers:
    for before, after in zip(rows, rows[1:]):
        if time < after[0]:
            share = ease((time - before[0]) / (after[0] - before[0]))
            return [a + share * (b - a) for a, b in zip(before[1:], after[1:])]
    return list(rows[-1][1:])


def smooth(share: float) -> float:
    return (1 - math.cos(math.pi * share)) / 2


def write_log() -> Rows:
    times = [row / LOG_RATE for row in range(round(POSES[-1][0] * LOG_RATE) + 1)]
    rows = [[time] + [round(x, 2) for x in between(POSES, time, smooth)] for time in times]
    with open("commands.csv", "w") as file:
        print("time", *(f"{joint} [deg]" for joint in JOINTS), sep=",", file=file)
        for row in rows:
            print(*(f"{x:.2f}" for x in row), sep=",", file=file)
    return [[row[0], *map(math.radians, row[1:])] for row in rows]


def follow(log: Rows) -> Rows:
    """The joints' readings at each step: a velocity loop, a dead time and a first-order lag."""
    angles, speeds, sent, history = log[0][1:], [0.0] * 4, [], []
    tick, delay = round(PERIOD / STEP), round(LATENCY / STEP)
    for step in range(round(log[-1][0] / STEP)):
        if step % tick == 0:
            now, then = between(log, step * STEP), between(log, step * STEP + PERIOD)
            sent.append([(b - a) / PERIOD + GAIN * (a - q) for a, b, q in zip(now, then, angles)])
        arrived = sent[(step - delay) // tick] if step >= delay else [0.0] * 4
        history.append(angles)
        speeds = [v + (u - v) * STEP / LAG for v, u in zip(speeds, arrived)]
        angles = [q + v * STEP for q, v in zip(angles, speeds)]
    return history


def turn(axis: Numbers, angle: float) -> Numbers:
    """A quaternion x, y, z, w."""
    return (*(part * math.sin(angle / 2) for part in axis), math.cos(angle / 2))


def times(p: Numbers, q: Numbers) -> Numbers:
    (a, b, c, d), (x, y, z, w) = p, q
    return (
        d * x + a * w + b * z - c * y,
        d * y + b * w + c * x - a * z,
        d * z + c * w + a * y - b * x,
        d * w - a * x - b * y - c * z,
    )


def moved(position: Numbers, rotation: Numbers, offset: Numbers) -> Numbers:
    inverse = (-rotation[0], -rotation[1], -rotation[2], rotation[3])
    return [p + o for p, o in zip(position, times(times(rotation, (*offset, 0)), inverse))]


def seen(angles: Numbers) -> tuple[Numbers, Numbers]:
    """The marker's position and rotation in Motive's axes, whose y is up."""
    y_up = turn(X, -math.pi / 2)
    position, rotation = moved((0, 0, 0), y_up, BASE), times(y_up, turn(Z, HEADING))
    for (origin, axis), angle, offset in zip(CHAIN, angles, OFFSETS):
        position = moved(position, rotation, origin)
        rotation = times(rotation, turn(axis, angle + offset))
    return moved(position, rotation, MARKER), rotation


def write_take(number: int, history: Rows) -> None:
    """A Motive export, begun by hand a little before the commands, with one dropout."""
    chance = random.Random(number)
    lead, lost = chance.uniform(0.3, 1.2), chance.randrange(100, 300)
    with open(f"takes/take_{number}.csv", "w") as file:
        file.write(
            f"Format Version,1.23,Take Name,synthetic {number},Export Frame Rate,{CAMERA_RATE},"
            "Rotation Type,Quaternion,Length Units,Millimeters\n\n"
            f",Type{',Rigid Body' * 7}\n,Name{',Gripper' * 7}\n,ID{',1' * 7}\n"
            f",{',Rotation' * 4}{',Position' * 3}\nFrame,Time (Seconds),X,Y,Z,W,X,Y,Z\n"
        )
        for frame in range(int((lead + POSES[-1][0] - 0.2) * CAMERA_RATE)):
            time = frame / CAMERA_RATE
            position, rotation = seen(history[max(0, round((time - lead) / STEP))])
            for axis in X, Y, Z:
                rotation = times(rotation, turn(axis, chance.gauss(0, NOISE_RAD)))
            cells = [f"{part:.4f}" for part in rotation]
            cells += [f"{1e3 * part + chance.gauss(0, NOISE_MM):.1f}" for part in position]
            cells = [""] * 7 if lost <= frame < lost + 8 else cells
            print(frame, f"{time:.2f}", *cells, sep=",", file=file)


if __name__ == "__main__":
    motion = follow(write_log())
    for take in range(1, 5):
        write_take(take, motion)
