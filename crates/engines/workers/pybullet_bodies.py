"""Links and their shapes as PyBullet's multibodies."""

from __future__ import annotations

import math
import tempfile
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import protocol
import pybullet as bullet
from links import ORIGIN, Json, Numbers, add, compose, core_corners, descend, rotate

BASE = -1
# The most spheres and capsules that Bullet takes in one compound.
MAX_COMPOUND = 16
# The most slices that a cylinder or a capsule is cut into.
MAX_SLICES = 4
# The most links that it takes in one multibody.
MAX_LINKS = 128
SELF_COLLISION = bullet.URDF_USE_SELF_COLLISION | bullet.URDF_USE_SELF_COLLISION_INCLUDE_PARENT
JOINTS = {"revolute": bullet.JOINT_REVOLUTE, "prismatic": bullet.JOINT_PRISMATIC}
SMOOTH = {"sphere": bullet.GEOM_SPHERE, "capsule": bullet.GEOM_CAPSULE}


def to_bullet(pose: Numbers) -> tuple[Numbers, Numbers]:
    return pose[:3], [*pose[4:], pose[3]]


def from_bullet(position: Numbers, xyzw: Numbers) -> list[float]:
    return [*position, xyzw[3], *xyzw[:3]]


def with_margin(shape: int, margin: float) -> int:
    """Bullet sets a margin only on a base, but the shape then keeps it."""
    holder = bullet.createMultiBody(baseCollisionShapeIndex=shape)
    bullet.changeDynamics(holder, BASE, collisionMargin=margin)
    bullet.removeBody(holder)
    return shape


def create_shape(shape: Json, margin: float) -> int:
    """A rounded box is its core, which its margin swells."""
    if shape["kind"] in SMOOTH:
        return create_smooth([{"shape": shape, "pose": ORIGIN}])
    if shape["kind"] == "cylinder":
        return with_margin(create_cylinder(shape["radius"], 2 * shape["half_length"]), margin)
    if shape["kind"] == "plane":
        arguments: Json = {"shapeType": bullet.GEOM_PLANE}
    elif shape["kind"] == "hull":
        arguments = {"shapeType": bullet.GEOM_MESH, "vertices": shape["vertices"]}
    elif shape["rounding"]:
        arguments = {"shapeType": bullet.GEOM_MESH, "vertices": core_corners(shape)}
    else:
        arguments = {"shapeType": bullet.GEOM_BOX, "halfExtents": shape["half_extents"]}
    return with_margin(bullet.createCollisionShape(**arguments), shape.get("rounding") or margin)


def slice_centres(radius: float, length: float) -> list[float]:
    """Where the slices of a cylinder or a capsule are along its axis, in m.

    Bullet finds one new point for each shape in a step, and keeps the old ones. A whole cylinder
    pivots about that point when it is pinched, and the old points speed it up when it rolls.
    """
    count = max(2, min(MAX_SLICES, math.ceil(2 * length / radius)))
    return [length * ((k + 0.5) / count - 0.5) for k in range(count)]


def sliced(collider: Json) -> list[Json]:
    """A capsule as a row of shorter ones, which fill the same space. Any other shape as it is."""
    shape = collider["shape"]
    if shape["kind"] != "capsule":
        return [collider]
    centres = slice_centres(shape["radius"], 2 * shape["half_length"])
    short = {**shape, "half_length": shape["half_length"] / len(centres)}
    poses = [compose(collider["pose"], [0.0, 0.0, z, *ORIGIN[3:]]) for z in centres]
    return [{**collider, "shape": short, "pose": pose} for pose in poses]


def create_cylinder(radius: float, length: float) -> int:
    centres = slice_centres(radius, length)
    count = len(centres)
    compound = bullet.createCollisionShapeArray(
        shapeTypes=[bullet.GEOM_CYLINDER] * count,
        radii=[radius] * count,
        lengths=[length / count] * count,
        collisionFramePositions=[[0, 0, z] for z in centres],
    )
    return int(compound)


def create_smooth(colliders: list[Json]) -> int:
    """A compound of spheres and capsules, which have no margin to set."""
    shapes = [collider["shape"] for collider in colliders]
    positions, orientations = zip(*(to_bullet(collider["pose"]) for collider in colliders))
    compound = bullet.createCollisionShapeArray(
        shapeTypes=[SMOOTH[shape["kind"]] for shape in shapes],
        radii=[shape["radius"] for shape in shapes],
        lengths=[2 * shape.get("half_length", 0.0) for shape in shapes],
        collisionFramePositions=list(positions),
        collisionFrameOrientations=list(orientations),
    )
    return int(compound)


def create_hulls(colliders: list[Json], margin: float) -> int:
    """A compound of any number of boxes and hulls, which Bullet makes only from an OBJ file."""
    lines, count = [], 0
    for number, collider in enumerate(colliders):
        shape, pose = collider["shape"], collider["pose"]
        corners = shape.get("vertices") or core_corners(shape)
        lines.append(f"o hull_{number}")
        lines += ["v {!r} {!r} {!r}".format(*add(pose, rotate(pose, own))) for own in corners]
        # It takes the hull of the corners that the faces name, so any triangles will do.
        lines += [
            f"f {count + k} {count + k + 1} {count + k + 2}" for k in range(1, len(corners) - 1)
        ]
        count += len(corners)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "hulls.obj")
        path.write_text("\n".join(lines) + "\n")
        compound = bullet.createCollisionShape(bullet.GEOM_MESH, fileName=str(path))
        return with_margin(compound, margin)


@dataclass
class Link:
    """A link of a multibody. Only the link of a moving body has its `spec`."""

    body: int
    parent: int
    pose: Numbers
    spec: Json | None = None
    # One collider at the link's origin, or several of one skin that make a compound.
    colliders: tuple[Json, ...] = ()
    is_compound: bool = False

    def create_shape(self, margin: float) -> int:
        if not self.colliders:
            return -1
        if not self.is_compound:
            return create_shape(self.colliders[0]["shape"], margin)
        if self.colliders[0]["shape"]["kind"] in SMOOTH:
            return create_smooth(list(self.colliders))
        return create_hulls(list(self.colliders), margin)


def collider_link(collider: Json, parent: int) -> Link:
    """A massless link for one shape, which then has its own margin and Bullet's own primitive."""
    return Link(collider["body"], parent, collider["pose"], colliders=(collider,))


def flatten(spec: Json, parent: int, links: list[Link], packs_hulls: bool) -> None:
    """Lists a moving body and all below it depth first, which is how Bullet numbers links."""

    def group(collider: Json) -> tuple[int, str]:
        shape = collider["shape"]
        is_hull = packs_hulls and (shape["kind"] == "hull" or shape.get("rounding") == 0)
        return collider["skin"], "smooth" if shape["kind"] in SMOOTH else "hull" if is_hull else ""

    own, link = len(links), Link(spec["body"], parent, spec["pose"], spec)
    links.append(link)
    shapes = spec["colliders"]
    if parent == BASE and not spec["children"]:
        # Only a loose object is likely to roll or to be pinched, and slices cost time.
        shapes = [part for collider in shapes for part in sliced(collider)]
    for (_, kind), members in groupby(sorted(shapes, key=group), group):
        colliders = tuple(members)
        if not kind:
            links += [collider_link(collider, own) for collider in colliders]
            continue
        size = MAX_COMPOUND if kind == "smooth" else len(colliders)
        for first in range(0, len(colliders), size):
            some = colliders[first : first + size]
            if kind == "smooth" and not link.colliders:
                link.colliders, link.is_compound = some, True
            else:
                links.append(Link(spec["body"], own, ORIGIN, colliders=some, is_compound=True))
    for child in spec["children"]:
        flatten(child, own, links, packs_hulls)


def geared_trees(roots: list[Json]) -> list[list[Json]]:
    """Groups the roots that mimic joints couple, since Bullet's gears need one multibody."""
    tree_of = {
        link["body"]: number
        for number, root in enumerate(roots)
        for _, link in descend({"children": [root]})
    }
    groups = list(range(len(roots)))
    for _, link in descend({"children": roots}):
        if mimic := link["joint"]["mimic"]:
            old, new = (groups[tree_of[body]] for body in (link["body"], mimic["leader"]))
            groups = [new if group == old else group for group in groups]
    return [
        [root for root, own in zip(roots, groups) if own == group] for group in sorted(set(groups))
    ]


def multibody_links(roots: list[Json]) -> list[Link]:
    """The links of one free tree or of some fixed ones, with hulls in compounds if need be."""
    for packs_hulls in (False, True):
        links = []
        if roots[0]["joint"]["kind"] != "free":
            # Bullet overlooks its first joint when it decides which links never move, and never
            # lets those touch the ground. So that joint is a fixed one.
            links = [Link(roots[0]["body"], BASE, ORIGIN), Link(roots[0]["body"], 0, ORIGIN)]
        mount = len(links) - 1
        for root in roots:
            flatten(root, mount, links, packs_hulls)
        if len(links) <= MAX_LINKS:
            return links
    raise protocol.RefusalError(f"a robot of over {MAX_LINKS} links and groups of shapes")


def create_multibody(links: list[Link], margin: float = 0.0, touches_itself: bool = False) -> int:
    """The first link is the base, which is fixed if it has no mass."""
    specs = [link.spec or {"mass": 0.0, "principal": ORIGIN, "joint": {}} for link in links]
    shapes = [link.create_shape(margin) for link in links]
    masses = [spec["mass"] for spec in specs]
    joints = [spec["joint"] for spec in specs[1:]]
    positions, orientations = zip(*(to_bullet(link.pose) for link in links))
    centres, axes = zip(*(to_bullet(spec["principal"]) for spec in specs))
    tree = bullet.createMultiBody(
        baseMass=masses[0],
        baseCollisionShapeIndex=shapes[0],
        basePosition=positions[0],
        baseOrientation=orientations[0],
        baseInertialFramePosition=centres[0],
        baseInertialFrameOrientation=axes[0],
        linkMasses=masses[1:],
        linkCollisionShapeIndices=shapes[1:],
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
