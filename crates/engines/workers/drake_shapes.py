"""Colliders as Drake's geometry."""

from __future__ import annotations

import math
from collections import defaultdict
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np
from links import Json, Numbers, core_corners
from pydrake import geometry
from pydrake.common.eigen_geometry import Quaternion
from pydrake.math import RigidTransform
from pydrake.multibody.plant import CoulombFriction

# A rounded corner is a hull with this many facets along each of its arcs.
ARC_FACETS = 4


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


def contact_properties(
    shape: Json, friction: float, settings: Json
) -> geometry.ProximityProperties:
    """A plane is rigid. A sphere or an ellipsoid touches at one point, so that it rolls smoothly."""
    properties = geometry.ProximityProperties()
    geometry.AddContactMaterial(
        properties,
        dissipation=settings["dissipation"],
        # The two surfaces of a contact are springs in series, and their relaxation times add.
        point_stiffness=2 * settings["stiffness"],
        friction=CoulombFriction(friction, friction),
    )
    properties.AddProperty("material", "relaxation_time", settings["relaxation_time"] / 2)
    if settings["contact"] == "point" or shape["kind"] in ("sphere", "ellipsoid"):
        return properties
    if shape["kind"] == "plane":
        geometry.AddRigidHydroelasticProperties(properties)
    else:
        edge = 2 * math.pi * shape.get("radius", 1.0) / settings["rim_points"]
        geometry.AddCompliantHydroelasticProperties(edge, settings["modulus"], properties)
        properties.AddProperty("hydroelastic", "margin", float(settings["margin"]))
    return properties


class Surfaces:
    """Registers shapes so that every pair of skins has its own friction.

    Drake mixes the friction of two shapes by their harmonic mean. So a shape has a copy for each
    friction with which it touches others, and only copies of the same friction meet.
    """

    def __init__(self, plant: Any, request: Json) -> None:
        self.plant, self.settings = plant, request["settings"]
        self.between: dict[frozenset[int], float] = {}
        self.frictions: dict[int, set[float]] = defaultdict(set)
        for skins, friction in zip(request["touching"], request["friction"]):
            self.between[frozenset(skins)] = friction
            for skin in skins:
                self.frictions[skin].add(friction)
        self.copies: dict[tuple[int, float], list[geometry.GeometryId]] = defaultdict(list)
        # The scene's body for each geometry.
        self.bodies: dict[geometry.GeometryId, int] = {}

    def add(self, body: Any, collider: Json) -> None:
        shape, skin = collider["shape"], collider["skin"]
        for friction in sorted(self.frictions[skin]):
            added = self.plant.RegisterCollisionGeometry(
                body,
                transform(collider["pose"]),
                create_shape(shape),
                f"shape_{len(self.bodies)}",
                contact_properties(shape, friction, self.settings),
            )
            self.copies[skin, friction].append(added)
            self.bodies[added] = collider["body"]

    def filter(self, scene_graph: geometry.SceneGraph) -> None:
        rules = geometry.CollisionFilterDeclaration()
        for a, b in combinations_with_replacement(self.copies, 2):
            if not a[1] == b[1] == self.between.get(frozenset([a[0], b[0]])):
                rules.ExcludeBetween(*(geometry.GeometrySet(self.copies[own]) for own in (a, b)))
        scene_graph.collision_filter_manager().Apply(rules)
