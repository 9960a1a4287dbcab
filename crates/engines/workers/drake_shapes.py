"""Colliders as Drake's geometry."""

from __future__ import annotations

import math
from collections import defaultdict
from itertools import combinations_with_replacement, product
from typing import Any, NamedTuple

import numpy as np
from links import ORIGIN, Json, Numbers, compose, core_corners
from pydrake import geometry
from pydrake.common.eigen_geometry import Quaternion
from pydrake.math import RigidTransform
from pydrake.multibody.plant import CoulombFriction

# A rounded corner is a hull with this many facets along each of its arcs.
ARC_FACETS = 4
# A body is thin if it would go further than its thickness in a step at this speed, in m/s.
MAX_SPEED = 10.0
# The depth at which the pressure of a compliant plane is the modulus, in m.
SLAB = 0.05
# How far a cylinder is inside the spheres on which it rolls, and the radius of a corner, in m.
INSET = 5e-5
ALL = ("plane", "fixed", "moving")
SMOOTH = ("sphere", "capsule", "ellipsoid")


def transform(pose: Numbers) -> RigidTransform:
    turn = np.array(pose[3:])
    return RigidTransform(Quaternion(turn / np.linalg.norm(turn)), pose[:3])


def rounded_corners(box: Json) -> Any:
    """Points on the surface of a rounded box, which Drake does not have."""
    steps = [own for own in product(range(ARC_FACETS + 1), repeat=3) if sum(own) == ARC_FACETS]
    octant = np.sin(np.array(steps) * math.pi / 2 / ARC_FACETS)
    octant *= box["rounding"] / np.linalg.norm(octant, axis=1, keepdims=True)
    signs = product((-1, 1), repeat=3)
    return np.vstack([octant * sign + at for sign, at in zip(signs, core_corners(box))])


def create_shape(shape: Json) -> geometry.Shape:
    kind = shape["kind"]
    if kind == "plane":
        return geometry.HalfSpace()
    if kind == "sphere" or (kind == "capsule" and not shape["half_length"]):
        return geometry.Sphere(shape["radius"])
    if kind == "ellipsoid":
        return geometry.Ellipsoid(*shape["radii"])
    if kind in ("capsule", "cylinder"):
        axial = geometry.Capsule if kind == "capsule" else geometry.Cylinder
        return axial(shape["radius"], 2 * shape["half_length"])
    if kind == "box" and not shape["rounding"]:
        return geometry.Box(*(2 * half for half in shape["half_extents"]))
    corners = rounded_corners(shape) if kind == "box" else np.array(shape["vertices"])
    return geometry.Convex(corners.T, kind)


def extents(shape: Json) -> Numbers:
    """The size of a box, a cylinder or a hull along its principal axes, in m."""
    if shape["kind"] == "hull":
        corners = np.array(shape["vertices"])
        return list(np.ptp(corners @ np.linalg.eigh(np.cov(corners.T))[1], axis=0))
    halves = shape.get("half_extents") or (shape["half_length"], shape["radius"])
    return [2 * half for half in halves]


def contact_properties(
    shape: Json, is_rigid: bool, friction: float, settings: Json
) -> geometry.ProximityProperties:
    """A smooth shape touches at a point, since a mesh of it would not roll smoothly."""
    properties = geometry.ProximityProperties()
    geometry.AddContactMaterial(
        properties,
        dissipation=settings["dissipation"],
        # The two surfaces of a contact are springs in series, and their relaxation times add.
        point_stiffness=2 * settings["stiffness"],
        friction=CoulombFriction(friction, friction),
    )
    properties.AddProperty("material", "relaxation_time", settings["relaxation_time"] / 2)
    if settings["contact"] == "point" or shape["kind"] in SMOOTH:
        return properties
    edge = 2 * math.pi * shape.get("radius", 1.0) / settings["rim_points"]
    modulus = settings["modulus"]
    if is_rigid:
        geometry.AddRigidHydroelasticProperties(edge, properties)
    elif shape["kind"] == "plane":
        geometry.AddCompliantHydroelasticPropertiesForHalfSpace(SLAB, modulus, properties)
    else:
        geometry.AddCompliantHydroelasticProperties(edge, modulus, properties)
        margin = settings["hull_margin" if shape["kind"] == "hull" else "margin"]
        if shape["kind"] == "hull" or shape.get("rounding"):
            # The ends of a hull sink by up to the margin times its length over its thickness.
            margin *= min(extents(shape)) / max(extents(shape))
        properties.AddProperty("hydroelastic", "margin", float(margin))
    return properties


def is_plane(collider: Json) -> bool:
    return bool(collider["shape"]["kind"] == "plane")


def split(collider: Json, on_corners: bool) -> list[tuple[Json, tuple[str, ...]]]:
    """The shapes that stand for a moving one, each with the places of the shapes that it touches.

    Drake finds one point for a capsule, which lies on two, and rolls a cylinder as a polygon. So
    both have a sphere in each end. A box may stand on a plane with a sphere in each corner.
    """
    shape = collider["shape"]

    def sphere(radius: float, centre: Numbers) -> Json:
        pose = compose(collider["pose"], [*centre, *ORIGIN[3:]])
        return {"shape": {"kind": "sphere", "radius": radius}, "pose": pose}

    def ends(reach: float) -> list[Json]:
        return [sphere(shape["radius"], [0.0, 0.0, z]) for z in (-reach, reach)]

    if shape["kind"] == "box" and on_corners:
        radius = max(shape["rounding"], min(INSET, *shape["half_extents"]))
        corners = [sphere(radius, own) for own in core_corners({**shape, "rounding": radius})]
        return [(collider, ("fixed", "moving")), *((own, ("plane",)) for own in corners)]
    if shape["kind"] == "capsule":
        return [(own, ALL) for own in (collider, *ends(shape["half_length"]))]
    if shape["kind"] == "cylinder" and shape["half_length"] > shape["radius"] > 2 * INSET:
        core = {**collider, "shape": {**shape, "radius": shape["radius"] - INSET}}
        rolling = core, *ends(shape["half_length"] - shape["radius"] - INSET)
        return [(collider, ("moving",)), *((own, ("plane", "fixed")) for own in rolling)]
    return [(collider, ALL)]


class Layer(NamedTuple):
    """How two skins touch."""

    friction: float
    # A fixed shape is rigid, or a body would catch on the soft edges where two are flush. But a
    # rigid shape is only a surface, which a thin body can jump in one step.
    has_thin_body: bool


class Group(NamedTuple):
    """Copies of shapes that touch alike."""

    skin: int
    layer: Layer
    # Its own place, which is one of `ALL`, and the places of the shapes that it touches.
    place: str
    meets: tuple[str, ...]


class Surfaces:
    """Registers shapes so that every pair of skins touches in its own way.

    Drake mixes the friction of two shapes by their harmonic mean. So a shape has a copy for each
    layer in which it touches others, and only copies in the same layer meet.
    """

    def __init__(self, plant: Any, request: Json) -> None:
        self.plant, self.settings = plant, request["settings"]
        roots = [own for own in request["world"]["children"] if own["joint"]["kind"] == "free"]
        loose = [collider for root in roots for collider in root["colliders"]]
        has_corners = self.settings["corners"] and any(map(is_plane, request["world"]["colliders"]))
        self.on_corners = {collider["skin"] for collider in loose if has_corners}
        thin = {
            collider["skin"]
            for collider in loose
            if collider["shape"]["kind"] in ("box", "cylinder", "hull")
            and min(extents(collider["shape"])) < MAX_SPEED * request["dt"]
        }
        self.between: dict[frozenset[int], Layer] = {}
        self.layers: dict[int, set[Layer]] = defaultdict(set)
        for skins, friction in zip(request["touching"], request["friction"]):
            layer = self.between[frozenset(skins)] = Layer(friction, not thin.isdisjoint(skins))
            for skin in skins:
                self.layers[skin].add(layer)
        self.copies: dict[Group, list[geometry.GeometryId]] = defaultdict(list)
        # The scene's body for each geometry.
        self.bodies: dict[geometry.GeometryId, int] = {}

    def add(self, body: Any, collider: Json) -> None:
        skin, is_fixed = collider["skin"], body is self.plant.world_body()
        place = "moving" if not is_fixed else "plane" if is_plane(collider) else "fixed"
        pieces = [(collider, ALL)] if is_fixed else split(collider, skin in self.on_corners)
        for (piece, meets), layer in product(pieces, sorted(self.layers[skin])):
            shape, is_rigid = piece["shape"], is_fixed and not layer.has_thin_body
            added = self.plant.RegisterCollisionGeometry(
                body,
                transform(piece["pose"]),
                create_shape(shape),
                f"shape_{len(self.bodies)}",
                contact_properties(shape, is_rigid, layer.friction, self.settings),
            )
            self.copies[Group(skin, layer, place, meets)].append(added)
            self.bodies[added] = collider["body"]

    def filter(self, scene_graph: geometry.SceneGraph) -> None:
        rules = geometry.CollisionFilterDeclaration()
        sets = {group: geometry.GeometrySet(copies) for group, copies in self.copies.items()}
        for a, b in combinations_with_replacement(sets, 2):
            layer = self.between.get(frozenset([a.skin, b.skin]))
            if not (a.layer == b.layer == layer and a.place in b.meets and b.place in a.meets):
                rules.ExcludeBetween(sets[a], sets[b])
        scene_graph.collision_filter_manager().Apply(rules)
