"""PyBullet as a realgap worker. It is sent trees of links, with fixed bodies already welded."""

from __future__ import annotations

import math
from importlib.metadata import version
from itertools import combinations
from time import perf_counter

import protocol
import pybullet as bullet
from links import ORIGIN, Json, Numbers, add, compose, cross, invert, rotate
from pybullet_bodies import (
    BASE,
    Link,
    collider_link,
    create_multibody,
    from_bullet,
    geared_trees,
    multibody_links,
    to_bullet,
)
from pybullet_joints import (
    UNLIMITED,
    EffortMotor,
    Joint,
    Place,
    VelocityMotor,
    create_gear,
    release,
)

MOTORS = {"effort": EffortMotor, "velocity": VelocityMotor}


class World:
    def __init__(self, request: Json) -> None:
        self.request, self.settings = request, request["settings"]
        if (
            any(request["surfaces"]["rollingFriction"] + request["surfaces"]["spinningFriction"])
            and not self.settings["cone_friction"]
        ):
            raise protocol.RefusalError(
                "spinning or rolling friction without pybullet.cone_friction"
            )
        self.trees = [multibody_links(own) for own in geared_trees(request["world"]["children"])]
        # The scene's body for each multibody and link, and the reverse for moving bodies.
        self.bodies: dict[Place, int] = {}
        self.moving: dict[int, tuple[int, int, Json]] = {}
        self.skins: dict[Place, int] = {}
        self.joints: dict[int, Joint] = {}
        self.motors: list[EffortMotor] = []

    def build(self) -> None:
        """Makes the world anew, because Bullet's contact caches would survive a mere reset."""
        request, settings = self.request, self.settings
        bullet.resetSimulation()
        bullet.setGravity(*request["gravity"])
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=request["dt"],
            numSolverIterations=int(settings["iterations"]),
            numNonContactInnerIterations=int(settings["joint_iterations"]),
            solverResidualThreshold=settings["residual_threshold"],
            erp=settings["erp"],
            contactERP=settings["contact_erp"],
            contactSlop=0.0,
            # With it, a joint that is far beyond its limit would stay there.
            useSplitImpulse=0,
            restitutionVelocityThreshold=settings["restitution_threshold"],
            enableConeFriction=settings["cone_friction"],
            warmStartingFactor=settings["warm_start"],
            deterministicOverlappingPairs=1,
        )
        self.bodies, self.moving, self.skins = {}, {}, {}
        for collider in request["world"]["colliders"]:
            self.add([collider_link(collider, BASE)])
        for links in self.trees:
            self.add(links)
        self.moving = dict(sorted(self.moving.items()))
        flywheels = {flywheel["body"]: flywheel for flywheel in request["flywheels"]}
        for body, (tree, link, spec) in self.moving.items():
            if link != BASE:
                self.joints[body] = Joint((tree, link), spec, flywheels.get(body))
            if mimic := spec["joint"]["mimic"]:
                leader = self.moving[mimic["leader"]][:2]
                offset = {"relativePositionTarget": mimic["offset"], "erp": settings["erp"]}
                create_gear((tree, link), leader, mimic["multiplier"], **offset)
        touching = {frozenset(pair) for pair in request["touching"]}
        for (a, skin_a), (b, skin_b) in combinations(self.skins.items(), 2):
            touches = {skin_a, skin_b} in touching
            if request["is_by_shape"] or (a[0] != b[0] and not touches):
                bullet.setCollisionFilterPair(a[0], b[0], a[1], b[1], enableCollision=touches)
        for loop in request["loops"]:
            self.close(loop)

    def close(self, loop: Json) -> None:
        """Bullet takes each frame from its link's centre of mass, and the world only second."""
        sides = []
        for side in sorted(loop["sides"], key=lambda side: side["body"] is None):
            tree, link, spec = self.moving.get(side["body"], (-1, BASE, {"principal": ORIGIN}))
            sides.append((tree, link, *to_bullet(compose(invert(spec["principal"]), side["pose"]))))
        a, b = sides
        if a[:2] != b[:2]:
            kind = bullet.JOINT_FIXED if loop["is_weld"] else bullet.JOINT_POINT2POINT
            closure = bullet.createConstraint(*a[:2], *b[:2], kind, [0] * 3, a[2], b[2], a[3], b[3])
            bullet.changeConstraint(closure, maxForce=UNLIMITED)

    def add(self, links: list[Link]) -> None:
        request, settings = self.request, self.settings
        tree = create_multibody(links, settings["margin"], request["is_by_shape"])
        release(tree)
        driven = {motor["body"] for motor in request["motors"]}
        is_soft_robot = settings["compliant_robot"] and any(link.body in driven for link in links)
        for index, link in enumerate(links, BASE):
            self.bodies[tree, index] = link.body
            dynamics = {}
            if link.colliders:
                skin = self.skins[tree, index] = link.colliders[0]["skin"]
                dynamics = {name: values[skin] for name, values in request["surfaces"].items()}
            if dynamics.get("restitution"):
                # A contact found ahead of the impact would brake the body in place of its bounce.
                dynamics["contactProcessingThreshold"] = 0.0
            if settings["compliant"]:
                # The two surfaces of a contact are springs in series, and their dampings add.
                dynamics["contactStiffness"] = 2 * settings["contact_stiffness"]
                dynamics["contactDamping"] = settings["contact_damping"] / 2
            elif is_soft_robot and not dynamics.get("restitution"):
                # Rigid pads leave it open how their points share a load, and the solver wanders.
                dynamics["contactStiffness"] = settings["contact_stiffness"]
                dynamics["contactDamping"] = settings["contact_damping"]
            if link.spec:
                dynamics["localInertiaDiagonal"] = link.spec["moments"]
                self.moving[link.body] = tree, index, link.spec
            bullet.changeDynamics(tree, index, **dynamics)

    def reset(self, state: bytes) -> None:
        request = self.request
        if request["touching"] or request["loops"] or not self.moving:
            self.build()
        self.motors = [
            MOTORS[motor["drive"]](self.joints[motor["body"]], motor["max_effort"])
            for motor in request["motors"]
        ]
        numbers = protocol.unpack(state)
        position, velocity = 0, sum(7 if link == BASE else 1 for _, link, _ in self.moving.values())
        for body, (tree, link, spec) in self.moving.items():
            if link == BASE:
                pose, twist = numbers[position:][:7], numbers[velocity:][:6]
                principal = compose(pose, spec["principal"])
                angular = rotate(pose, twist[3:])
                linear = add(twist[:3], cross(angular, add(principal[:3], pose[:3], -1)))
                bullet.resetBasePositionAndOrientation(tree, *to_bullet(principal))
                bullet.resetBaseVelocity(tree, linear, angular)
                position, velocity = position + 7, velocity + 6
            else:
                self.joints[body].reset(numbers[position], numbers[velocity])
                position, velocity = position + 1, velocity + 1

    def positions(self) -> list[float]:
        numbers: list[float] = []
        for tree, link, spec in self.moving.values():
            if link == BASE:
                principal = from_bullet(*bullet.getBasePositionAndOrientation(tree))
                numbers += compose(principal, invert(spec["principal"]))
            else:
                numbers.append(bullet.getJointState(tree, link)[0])
        return numbers

    def velocities(self) -> list[float]:
        numbers: list[float] = []
        for tree, link, spec in self.moving.values():
            if link == BASE:
                principal = from_bullet(*bullet.getBasePositionAndOrientation(tree))
                linear, angular = bullet.getBaseVelocity(tree)
                pose = compose(principal, invert(spec["principal"]))
                numbers += add(linear, cross(angular, add(pose, principal, -1)))
                numbers += rotate(invert(pose), angular)
            else:
                numbers.append(bullet.getJointState(tree, link)[1])
        return numbers

    def step(self, request: bytes) -> bytes:
        joints = self.joints.values()
        springs = [joint for joint in joints if joint.stiffness]
        flywheels = [joint.flywheel for joint in joints if joint.flywheel]
        is_restless = any(motor.is_restless for motor in self.motors)
        reported: list[float] = []
        last: Numbers = ()
        seconds = 0.0
        for leg in protocol.legs(request, len(self.motors)):
            for commands in leg:
                if is_restless or commands != last:
                    last = commands
                    for motor, command in zip(self.motors, commands):
                        motor.drive(command)
                for joint in springs:
                    joint.apply_spring()
                for flywheel in flywheels:
                    flywheel.warm_start()
                began = perf_counter()
                bullet.stepSimulation()
                seconds += perf_counter() - began
                for flywheel in flywheels:
                    flywheel.remember()
            positions = self.positions()
            is_lost = any(flywheel.has_slipped() for flywheel in flywheels)
            reported += [math.nan] * len(positions) if is_lost else positions
        return protocol.pack([seconds, *reported, *self.velocities()])

    def efforts(self) -> list[float]:
        return [motor.effort() for motor in self.motors]

    def contacts(self) -> list[float]:
        numbers: list[float] = []
        for contact in bullet.getContactPoints():
            _, tree_a, tree_b, link_a, link_b, on_a, on_b, normal, gap, *forces = contact
            # Bullet's normal and forces point from B into A.
            force = [0.0, 0.0, 0.0]
            for size, direction in [(forces[0], normal), forces[1:3], forces[3:5]]:
                force = add(force, direction, size * self.request["dt"])
            point = [x / 2 for x in add(on_a, on_b)]
            numbers += [self.bodies[tree_b, link_b], self.bodies[tree_a, link_a]]
            numbers += [*point, *normal, gap, *force]
        return numbers

    def read_back(self) -> list[float]:
        numbers: list[float] = []
        for tree, link, _ in self.moving.values():
            mass, _, moments, centre, axes, *_ = bullet.getDynamicsInfo(tree, link)
            if link == BASE:
                placed = bullet.getBasePositionAndOrientation(tree)
            else:
                placed = bullet.getLinkState(tree, link, computeForwardKinematics=1)[:2]
            principal = from_bullet(centre, axes)
            numbers += [
                *compose(from_bullet(*placed), invert(principal)),
                *principal,
                mass,
                *moments,
            ]
        return numbers


if __name__ == "__main__":
    bullet.connect(bullet.DIRECT)
    protocol.serve(version("pybullet"), World, slots=False)
