"""PyBullet as a realgap worker. It is sent trees of links, with fixed bodies already welded."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import combinations, product
from time import perf_counter
from typing import Any, NamedTuple

import protocol
import pybullet as bullet

Json = dict[str, Any]
Numbers = Sequence[float]

ORIGIN = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]
BASE = -1
# The most shapes that Bullet takes in one compound.
MAX_COMPOUND = 16
# The most links that it takes in one multibody.
MAX_LINKS = 128
SELF_COLLISION = bullet.URDF_USE_SELF_COLLISION | bullet.URDF_USE_SELF_COLLISION_INCLUDE_PARENT
JOINTS = {"revolute": bullet.JOINT_REVOLUTE, "prismatic": bullet.JOINT_PRISMATIC}


# Bullet's own transform functions work in single precision. Quaternions here are w, x, y, z.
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


def to_bullet(pose: Numbers) -> tuple[Numbers, Numbers]:
    return pose[:3], [*pose[4:], pose[3]]


def from_bullet(position: Numbers, xyzw: Numbers) -> list[float]:
    return [*position, xyzw[3], *xyzw[:3]]


def create_shape(shape: Json, margin: float) -> int:
    """Any shape but a sphere or a capsule. A rounded box is its core, which its margin swells."""
    if shape["kind"] == "plane":
        arguments: Json = {"shapeType": bullet.GEOM_PLANE}
    elif shape["kind"] == "cylinder":
        size = {"radius": shape["radius"], "height": 2 * shape["half_length"]}
        arguments = {"shapeType": bullet.GEOM_CYLINDER, **size}
    elif shape["kind"] == "hull":
        arguments = {"shapeType": bullet.GEOM_MESH, "vertices": shape["vertices"]}
    elif rounding := shape["rounding"]:
        ends = [(rounding - half, half - rounding) for half in shape["half_extents"]]
        arguments = {"shapeType": bullet.GEOM_MESH, "vertices": list(product(*ends))}
    else:
        arguments = {"shapeType": bullet.GEOM_BOX, "halfExtents": shape["half_extents"]}
    created = int(bullet.createCollisionShape(**arguments))
    # Bullet sets a margin only on a base, but the shape then keeps it.
    holder = bullet.createMultiBody(baseCollisionShapeIndex=created)
    bullet.changeDynamics(holder, BASE, collisionMargin=shape.get("rounding") or margin)
    bullet.removeBody(holder)
    return created


def create_compound(colliders: list[Json]) -> int:
    """Spheres and capsules, which have no margin to set."""
    if not colliders:
        return -1
    shapes = [collider["shape"] for collider in colliders]
    kinds = {"sphere": bullet.GEOM_SPHERE, "capsule": bullet.GEOM_CAPSULE}
    positions, orientations = zip(*(to_bullet(collider["pose"]) for collider in colliders))
    compound = bullet.createCollisionShapeArray(
        shapeTypes=[kinds[shape["kind"]] for shape in shapes],
        radii=[shape["radius"] for shape in shapes],
        lengths=[2 * shape.get("half_length", 0.0) for shape in shapes],
        collisionFramePositions=list(positions),
        collisionFrameOrientations=list(orientations),
    )
    return int(compound)


@dataclass
class Link:
    """A link of a multibody. Only the link of a moving body has its `spec`."""

    body: int
    parent: int
    pose: Numbers
    shape: int = -1
    spec: Json | None = None
    # The number of the group of shapes that touch as its own do, if it has any.
    skin: int | None = None


def flatten(spec: Json, parent: int, links: list[Link], request: Json) -> None:
    """Lists a moving body and all below it depth first, which is how Bullet numbers links."""
    kinds = () if request["is_by_shape"] else ("sphere", "capsule")
    smooth = [c for c in spec["colliders"] if c["shape"]["kind"] in kinds]
    skin, own = smooth[0]["skin"] if smooth else None, len(links)
    shape = create_compound(smooth[:MAX_COMPOUND])
    links.append(Link(spec["body"], parent, spec["pose"], shape, spec, skin))
    for first in range(MAX_COMPOUND, len(smooth), MAX_COMPOUND):
        shape = create_compound(smooth[first:][:MAX_COMPOUND])
        links.append(Link(spec["body"], own, ORIGIN, shape, skin=skin))
    margin = request["settings"]["margin"]
    links += [collider_link(c, own, margin) for c in spec["colliders"] if c not in smooth]
    for child in spec["children"]:
        flatten(child, own, links, request)


def collider_link(collider: Json, parent: int, margin: float) -> Link:
    """A massless link for one shape, because a margin cannot be set inside a compound."""
    if collider["shape"]["kind"] in ("sphere", "capsule"):
        shape = create_compound([{**collider, "pose": ORIGIN}])
    else:
        shape = create_shape(collider["shape"], margin)
    return Link(collider["body"], parent, collider["pose"], shape, skin=collider["skin"])


def create_multibody(links: list[Link], touches_itself: bool) -> int:
    """The first link is the base, which is fixed if it has no mass."""
    if len(links) > MAX_LINKS:
        raise protocol.RefusalError(f"a robot of over {MAX_LINKS} links and shapes")
    specs = [link.spec or {"mass": 0.0, "principal": ORIGIN, "joint": {}} for link in links]
    masses = [spec["mass"] for spec in specs]
    joints = [spec["joint"] for spec in specs[1:]]
    positions, orientations = zip(*(to_bullet(link.pose) for link in links))
    centres, axes = zip(*(to_bullet(spec["principal"]) for spec in specs))
    tree = bullet.createMultiBody(
        baseMass=masses[0],
        baseCollisionShapeIndex=links[0].shape,
        basePosition=positions[0],
        baseOrientation=orientations[0],
        baseInertialFramePosition=centres[0],
        baseInertialFrameOrientation=axes[0],
        linkMasses=masses[1:],
        linkCollisionShapeIndices=[link.shape for link in links[1:]],
        linkVisualShapeIndices=[-1] * len(joints),
        linkPositions=positions[1:],
        linkOrientations=orientations[1:],
        linkInertialFramePositions=centres[1:],
        linkInertialFrameOrientations=axes[1:],
        linkParentIndices=[link.parent for link in links[1:]],
        linkJointTypes=[JOINTS.get(joint.get("kind"), bullet.JOINT_FIXED) for joint in joints],
        linkJointAxis=[joint.get("axis", [0, 0, 1]) for joint in joints],
        flags=SELF_COLLISION if touches_itself else 0,
    )
    return int(tree)


class Servos(NamedTuple):
    """The velocity motors of one multibody."""

    motors: list[int]
    links: list[int]
    limits: list[float]


class World:
    def __init__(self, request: Json) -> None:
        self.request, self.settings = request, request["settings"]
        # The scene's body for each multibody and link, and the reverse for moving bodies.
        self.bodies: dict[tuple[int, int], int] = {}
        self.moving: dict[int, tuple[int, int, Json]] = {}
        self.skins: dict[tuple[int, int], int] = {}
        self.servos: dict[int, Servos] = {}
        # Motor, multibody, link, effort limit, and the dry friction that a servo has displaced.
        self.torques: list[tuple[int, int, int, float, float]] = []
        # Multibody, link, stiffness and rest position.
        self.springs: list[tuple[int, int, float, float]] = []
        self.commands: Numbers = [0.0] * len(request["motors"])

    def build(self) -> None:
        """Makes the world anew, because Bullet's contact caches would survive a mere reset."""
        request, settings = self.request, self.settings
        bullet.resetSimulation()
        bullet.setGravity(*request["gravity"])
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=request["dt"],
            numSolverIterations=int(settings["iterations"]),
            solverResidualThreshold=settings["residual_threshold"],
            erp=settings["erp"],
            contactERP=settings["contact_erp"],
            contactSlop=0.0,
            restitutionVelocityThreshold=settings["restitution_threshold"],
            enableConeFriction=settings["cone_friction"],
            warmStartingFactor=settings["warm_start"],
            deterministicOverlappingPairs=1,
        )
        world, margin = request["world"], settings["margin"]
        self.bodies, self.moving, self.skins, self.springs = {}, {}, {}, []
        for collider in world["colliders"]:
            self.add([collider_link(collider, BASE, margin)])
        for root in world["children"]:
            links = [] if root["joint"]["kind"] == "free" else [Link(root["body"], BASE, ORIGIN)]
            flatten(root, len(links) - 1, links, request)
            self.add(links)
        self.moving = dict(sorted(self.moving.items()))
        for tree, link, spec in self.moving.values():
            if link != BASE:
                self.set_up_joint(tree, link, spec["joint"])
                if spec["spring"][0]:
                    self.springs.append((tree, link, spec["spring"][0], spec["spring"][1]))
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
            bullet.changeConstraint(closure, maxForce=1e12)

    def add(self, links: list[Link]) -> None:
        request, settings = self.request, self.settings
        tree = create_multibody(links, request["is_by_shape"])
        bullet.changeDynamics(tree, BASE, linearDamping=0, angularDamping=0, maxJointVelocity=1e30)
        for index, link in enumerate(links, BASE):
            self.bodies[tree, index] = link.body
            if link.skin is not None:
                self.skins[tree, index] = link.skin
            dynamics = {
                "lateralFriction": request["friction"][link.skin or 0],
                "restitution": request["restitution"][link.skin or 0],
            }
            if dynamics["restitution"]:
                # A contact found ahead of the impact would brake the body in place of its bounce.
                dynamics["contactProcessingThreshold"] = 0.0
            if settings["compliant"]:
                # The two surfaces of a contact are springs in series, and their dampings add.
                dynamics["contactStiffness"] = 2 * settings["contact_stiffness"]
                dynamics["contactDamping"] = settings["contact_damping"] / 2
            if link.spec:
                dynamics["localInertiaDiagonal"] = link.spec["moments"]
                self.moving[link.body] = tree, index, link.spec
            bullet.changeDynamics(tree, index, **dynamics)

    def set_up_joint(self, tree: int, link: int, joint: Json) -> None:
        # Until a velocity command takes it over, the joint's motor is its dry friction.
        bullet.setJointMotorControl2(tree, link, bullet.VELOCITY_CONTROL, force=joint["friction"])
        bullet.changeDynamics(tree, link, jointDamping=joint["damping"])
        if limits := joint["limits"]:
            bullet.changeDynamics(tree, link, jointLowerLimit=limits[0], jointUpperLimit=limits[1])
        if mimic := joint["mimic"]:
            leader, zero = self.moving[mimic["leader"]][1], [0, 0, 0]
            gear = bullet.createConstraint(
                tree, link, tree, leader, bullet.JOINT_GEAR, joint["axis"], zero, zero
            )
            bullet.changeConstraint(
                gear,
                gearRatio=-mimic["multiplier"],
                relativePositionTarget=mimic["offset"],
                erp=self.settings["erp"],
                maxForce=1e12,
            )

    def reset(self, state: bytes) -> None:
        if self.request["has_contact"] or self.request["loops"] or not self.moving:
            self.build()
            self.sort_motors()
        numbers = protocol.unpack(state)
        position, velocity = 0, sum(7 if link == BASE else 1 for _, link, _ in self.moving.values())
        for tree, link, spec in self.moving.values():
            if link == BASE:
                pose, twist = numbers[position:][:7], numbers[velocity:][:6]
                principal = compose(pose, spec["principal"])
                angular = rotate(pose, twist[3:])
                linear = add(twist[:3], cross(angular, add(principal[:3], pose[:3], -1)))
                bullet.resetBasePositionAndOrientation(tree, *to_bullet(principal))
                bullet.resetBaseVelocity(tree, linear, angular)
                position, velocity = position + 7, velocity + 6
            else:
                bullet.resetJointState(tree, link, numbers[position], numbers[velocity])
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

    def sort_motors(self) -> None:
        """Bullet keeps velocity targets, a tree's from one call, but a torque lasts one step."""
        self.servos, self.torques = {}, []
        for index, motor in enumerate(self.request["motors"]):
            tree, link, spec = self.moving[motor["body"]]
            limit, friction = motor["max_effort"], spec["joint"]["friction"]
            if motor["drive"] == "effort":
                self.torques.append((index, tree, link, limit, 0.0))
                continue
            servos = self.servos.setdefault(tree, Servos([], [], []))
            servos.motors.append(index)
            servos.links.append(link)
            servos.limits.append(limit)
            if friction:
                self.torques.append((index, tree, link, 0.0, friction))

    def apply_torques(self, commands: Numbers) -> None:
        self.commands = commands
        for motor, tree, link, limit, friction in self.torques:
            torque = max(-limit, min(limit, commands[motor]))
            if friction and (motion := commands[motor] or bullet.getJointState(tree, link)[1]):
                torque -= math.copysign(friction, motion)
            bullet.setJointMotorControl2(tree, link, bullet.TORQUE_CONTROL, force=torque)

    def step(self, request: bytes) -> bytes:
        numbers, width = protocol.unpack(request), len(self.request["motors"])
        cursor = 1 + int(numbers[0])
        reported: list[float] = []
        last: Numbers = ()
        seconds, done = 0.0, 0
        for report in map(int, numbers[1:cursor]):
            for _ in range(done, report):
                commands = numbers[cursor : cursor + width]
                cursor += width
                if commands != last:
                    last = commands
                    for tree, (motors, links, limits) in self.servos.items():
                        targets = [commands[motor] for motor in motors]
                        bullet.setJointMotorControlArray(
                            tree,
                            links,
                            bullet.VELOCITY_CONTROL,
                            targetVelocities=targets,
                            forces=limits,
                        )
                if self.torques:
                    self.apply_torques(commands)
                for tree, link, stiffness, rest in self.springs:
                    torque = stiffness * (rest - bullet.getJointState(tree, link)[0])
                    bullet.setJointMotorControl2(tree, link, bullet.TORQUE_CONTROL, force=torque)
                began = perf_counter()
                bullet.stepSimulation()
                seconds += perf_counter() - began
            reported += self.positions()
            done = report
        return protocol.pack([seconds, *reported, *self.velocities()])

    def efforts(self) -> list[float]:
        efforts = [0.0] * len(self.request["motors"])
        for tree, (motors, links, _) in self.servos.items():
            for motor, link in zip(motors, links):
                efforts[motor] = bullet.getJointState(tree, link)[3]
        for motor, _, _, limit, _ in self.torques:
            efforts[motor] += max(-limit, min(limit, self.commands[motor]))
        return efforts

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
    protocol.serve(version("pybullet"), World)
