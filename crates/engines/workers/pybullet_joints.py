"""Motors, friction, springs and armature of PyBullet's joints.

Bullet gives a joint one motor, which holds a velocity up to a force, and no armature.
"""

from __future__ import annotations

import math

import pybullet as bullet
from links import ORIGIN, Json
from pybullet_bodies import BASE, Link, create_multibody

# Stands for no limit on a force, in N or N·m.
UNLIMITED = 1e12
# A joint that is slower than this, in rad/s or m/s, is at rest.
STILL = 1e-6
# A gear that has slipped by this much, in rad or m, was not solved, and the run has diverged.
MAX_SLIP = 0.1

# A multibody, and one of its links.
Place = tuple[int, int]


def create_gear(first: Place, second: Place, ratio: float, **options: float) -> int:
    """Holds the first joint's velocity at `ratio` times the second's."""
    zero = [0, 0, 0]
    gear = bullet.createConstraint(*first, *second, bullet.JOINT_GEAR, [0, 0, 1], zero, zero)
    bullet.changeConstraint(gear, gearRatio=-ratio, maxForce=UNLIMITED, **options)
    return int(gear)


def push(place: Place, effort: float) -> None:
    """For one step."""
    bullet.setJointMotorControl2(*place, bullet.TORQUE_CONTROL, force=effort)


def hold(place: Place, velocity: float, max_effort: float) -> None:
    """Until further notice."""
    bullet.setJointMotorControl2(
        *place, bullet.VELOCITY_CONTROL, targetVelocity=velocity, force=max_effort
    )


class Flywheel:
    """Armature, as a wheel on a fixed axle that is geared to the joint."""

    def __init__(self, joint: Place, inertia: float) -> None:
        spec = {"mass": 1.0, "principal": ORIGIN, "joint": {"kind": "revolute"}}
        self.joint = joint
        self.place = create_multibody([Link(0, BASE, ORIGIN), Link(0, 0, ORIGIN, spec)]), 0
        release(self.place[0])
        bullet.changeDynamics(*self.place, localInertiaDiagonal=[inertia] * 3)
        hold(self.place, 0.0, 0.0)
        self.gear = create_gear(joint, self.place, 1.0)
        # What the gear exerted on the joint in the last step.
        self.effort = 0.0

    def warm_start(self) -> None:
        """Bullet solves a gear from 0 in each step, so this leaves it only the change to find."""
        push(self.joint, self.effort)
        push(self.place, -self.effort)

    def has_slipped(self) -> bool:
        joint, wheel = (bullet.getJointState(*side)[0] for side in (self.joint, self.place))
        return bool(abs(joint - wheel) > MAX_SLIP)

    def remember(self) -> None:
        self.effort += bullet.getConstraintState(self.gear)[0]


def release(tree: int) -> None:
    """Takes away the drag and the speed limit that Bullet gives a multibody."""
    bullet.changeDynamics(tree, BASE, linearDamping=0, angularDamping=0, maxJointVelocity=1e30)


class Joint:
    """A revolute or prismatic joint. Bullet's motor is its friction, until ours takes over."""

    def __init__(self, place: Place, spec: Json, flywheel: Json | None) -> None:
        joint = spec["joint"]
        self.place, self.friction = place, joint["friction"]
        self.stiffness, self.spring_rest = spec["spring"]
        self.flywheel = Flywheel(place, flywheel["inertia"]) if flywheel else None
        self.sides = [place, self.flywheel.place] if self.flywheel else [place]
        # Efforts and limits act on the heavier side of the gear, where they are solved soonest.
        self.driven = self.sides[-1] if flywheel and flywheel["is_heavier"] else place
        hold(place, 0.0, 0.0)
        hold(self.driven, 0.0, self.friction)
        bullet.changeDynamics(*self.driven, jointDamping=joint["damping"])
        if joint["limits"]:
            low, high = joint["limits"]
            bullet.changeDynamics(
                *self.driven, jointLowerLimit=low, jointUpperLimit=high, jointLimitForce=UNLIMITED
            )

    def reset(self, position: float, velocity: float) -> None:
        for side in self.sides:
            bullet.resetJointState(*side, position, velocity)
        if self.flywheel:
            self.flywheel.effort = 0.0

    def apply_spring(self) -> None:
        stretch = bullet.getJointState(*self.place)[0] - self.spring_rest
        push(self.driven, -self.stiffness * stretch)


class EffortMotor:
    """Exerts its command, within its limit."""

    def __init__(self, joint: Joint, limit: float) -> None:
        self.joint, self.limit, self.command = joint, limit, 0.0
        # Whether it must be driven in each step, and not only when its command changes.
        self.is_restless = True

    def drive(self, command: float) -> None:
        self.command = command
        push(self.joint.driven, self.effort())

    def effort(self) -> float:
        return max(-self.limit, min(self.limit, self.command))


class VelocityMotor(EffortMotor):
    """Shares Bullet's one motor with the dry friction f. Its own limit is F.

    While the joint follows the command, the motor holds that velocity with up to F, and friction is
    an effort against it. Once the load has stalled or reversed the joint, both oppose the load: the
    motor holds it still with up to F + f, until it takes less than F - f to do so.
    """

    def __init__(self, joint: Joint, limit: float) -> None:
        super().__init__(joint, limit)
        self.is_restless, self.is_stalled = joint.friction > 0, False
        # The effort that was applied besides Bullet's motor in the last step; None before any.
        self.rubbing: float | None = None

    def drive(self, command: float) -> None:
        place, friction = self.joint.driven, self.joint.friction
        self.command = command
        if not friction:
            hold(place, command, self.limit)
            return
        _, velocity, _, held = bullet.getJointState(*place)
        sign, net = (
            math.copysign(1.0, command),
            0.0 if self.rubbing is None else held + self.rubbing,
        )
        is_spent = sign * net >= self.limit - friction - 1e-9 * self.limit
        self.is_stalled = command == 0 or (sign * velocity < STILL and is_spent)
        if self.is_stalled:
            self.rubbing = 0.0
            hold(place, 0.0, self.limit + friction)
        else:
            self.rubbing = -sign * friction
            hold(place, command, self.limit)
            push(place, self.rubbing)

    def effort(self) -> float:
        if self.is_stalled and self.command:
            return math.copysign(self.limit, self.command)
        return float(bullet.getJointState(*self.joint.driven)[3])
