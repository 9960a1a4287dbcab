"""Links, joints and motors as Drake's MultibodyPlant."""

from __future__ import annotations

from typing import Any

import numpy as np
import protocol
from drake_shapes import Surfaces, transform
from links import Json, descend
from pydrake.multibody import tree
from pydrake.multibody.plant import (
    AddMultibodyPlantSceneGraph,
    ContactModel,
    DiscreteContactApproximation,
)
from pydrake.systems.framework import DiagramBuilder

# A velocity gain that SAP lowers to the most that it can solve, in N·m·s/rad.
RIGID_GAIN = 1e12
# The least effort limit that an actuator is given, since Drake takes none of 0.
MIN_EFFORT = 1e-300
CONTACT = {"hydroelastic": ContactModel.kHydroelasticWithFallback, "point": ContactModel.kPoint}
JOINTS = {
    "revolute": (tree.RevoluteJoint, tree.RevoluteSpring),
    "prismatic": (tree.PrismaticJoint, tree.PrismaticSpring),
}


def spatial_inertia(link: Json) -> tree.SpatialInertia:
    """It is taken as it is, also if no real body has it, as other engines take it."""
    mass, principal = link["mass"], transform(link["principal"])
    if not mass:
        if any(link["moments"]):
            raise protocol.RefusalError(f"the link `{link['name']}`, with inertia but no mass")
        return tree.SpatialInertia.Zero()
    centre, axes = principal.translation(), principal.rotation().matrix()
    unit = axes @ np.diag(link["moments"]) @ axes.T / mass
    unit += centre @ centre * np.eye(3) - np.outer(centre, centre)
    # The constructor checks the triangle inequality, and a difference is not checked.
    ball = 2 * np.trace(unit)
    swollen = tree.RotationalInertia(*(np.diag(unit) + ball), unit[0, 1], unit[0, 2], unit[1, 2])
    about_origin = tree.UnitInertia(swollen - tree.RotationalInertia(ball, ball, ball))
    return tree.SpatialInertia(mass, centre, about_origin, skip_validity_check=True)


class Motor:
    """A motor as an actuator that exerts feedforward + p (q* - q) + d (v* - v), within its limit.

    Drake takes q at the end of a step and our servo at its start, which adds p dt of damping. The
    stiffness for which a servo has too little damping to make up for that is applied explicitly.
    """

    def __init__(self, spec: Json, dt: float) -> None:
        stiffness, damping = spec.get("servo", (0.0, 0.0))
        self.body, self.limit = spec["body"], spec["max_effort"]
        self.is_by_velocity = spec["drive"] == "velocity"
        self.p = min(stiffness, damping / dt)
        self.d = RIGID_GAIN if self.is_by_velocity else max(0.0, damping - self.p * dt)
        self.explicit_stiffness = stiffness - self.p

    def inputs(self, command: float, position: float) -> tuple[float, float, float]:
        """Feedforward, q* and v*. A target stays right also if SAP lowers a servo's gains."""
        if self.is_by_velocity:
            return 0.0, 0.0, command
        effort = command - self.explicit_stiffness * position
        if self.p:
            return 0.0, effort / self.p, 0.0
        if self.d:
            return 0.0, 0.0, effort / self.d
        return max(-self.limit, min(self.limit, effort)), 0.0, 0.0


class Model:
    """The finished diagram. Its first actuators are the scene's motors, in order."""

    def __init__(self, request: Json) -> None:
        settings, builder = request["settings"], DiagramBuilder()
        self.dt = request["dt"]
        plant, scene_graph = AddMultibodyPlantSceneGraph(builder, self.dt)
        self.plant = plant
        approximation = "k" + settings["approximation"].title()
        plant.set_discrete_contact_approximation(
            getattr(DiscreteContactApproximation, approximation)
        )
        plant.set_contact_model(CONTACT[settings["contact"]])
        plant.set_stiction_tolerance(settings["stiction_tolerance"])
        plant.set_sap_near_rigid_threshold(settings["near_rigid_threshold"])
        plant.set_adjacent_bodies_collision_filters(False)
        plant.mutable_gravity_field().set_gravity_vector(request["gravity"])
        self.surfaces = Surfaces(plant, request)
        self.instance = tree.default_model_instance()
        # By the number of the scene's body; None is the world.
        self.bodies: dict[int | None, Any] = {None: plant.world_body()}
        self.joints: dict[int, Any] = {}
        for collider in request["world"]["colliders"]:
            self.surfaces.add(plant.world_body(), collider)
        links = {}
        for parent, link in descend(request["world"]):
            links[link["body"]] = link
            self.add_link(self.bodies[parent.get("body")], link)
        self.links = dict(sorted(links.items()))
        # The actuator on each body's joint that was added last.
        self.actuators: dict[int, Any] = {}
        self.motors = [self.add_motor(motor) for motor in request["motors"]]
        for body in self.joints:
            self.add_transmission(body, self.links[body]["joint"])
        for loop in request["loops"]:
            self.close(loop)
        plant.Finalize()
        self.surfaces.filter(scene_graph)
        self.diagram = builder.Build()

    def add_link(self, parent: Any, link: Json) -> None:
        plant, number, joint = self.plant, link["body"], link["joint"]
        body = plant.AddRigidBody(f"body_{number}", self.instance, spatial_inertia(link))
        self.bodies[number] = body
        for collider in link["colliders"]:
            self.surfaces.add(body, collider)
        if joint["kind"] == "free":
            return
        make_joint, make_spring = JOINTS[joint["kind"]]
        mount = tree.FixedOffsetFrame(
            f"mount_{number}", parent.body_frame(), transform(link["pose"]), self.instance
        )
        frames = plant.AddFrame(mount), body.body_frame()
        low, high = joint["limits"] or (-np.inf, np.inf)
        added = make_joint(f"joint_{number}", *frames, joint["axis"], low, high, joint["damping"])
        self.joints[number] = plant.AddJoint(added)
        stiffness, rest = link["spring"]
        if stiffness:
            plant.AddForceElement(make_spring(self.joints[number], rest, stiffness))

    def add_actuator(self, body: int, limit: float, p: float = 0.0, d: float = 0.0) -> None:
        name = f"actuator_{self.plant.num_actuators()}"
        actuator = self.plant.AddJointActuator(name, self.joints[body], max(limit, MIN_EFFORT))
        actuator.set_controller_gains(tree.PdControllerGains(p=p, d=d))
        self.actuators[body] = actuator

    def add_motor(self, spec: Json) -> Motor:
        motor = Motor(spec, self.dt)
        self.add_actuator(spec["body"], motor.limit, motor.p, motor.d)
        return motor

    def add_transmission(self, body: int, joint: Json) -> None:
        """Drake has armature only in an actuator, and dry friction only as one that holds still."""
        if joint["friction"]:
            self.add_actuator(body, joint["friction"], d=RIGID_GAIN)
        if joint["armature"]:
            if body not in self.actuators:
                self.add_actuator(body, 0.0)
            self.actuators[body].set_default_rotor_inertia(joint["armature"])
        if mimic := joint["mimic"]:
            pair = self.joints[body], self.joints[mimic["leader"]]
            self.plant.AddCouplerConstraint(*pair, mimic["multiplier"], mimic["offset"])

    def close(self, loop: Json) -> None:
        (a, on_a), (b, on_b) = ((self.bodies[own["body"]], own["pose"]) for own in loop["sides"])
        if a is b:
            return
        if loop["is_weld"]:
            self.plant.AddWeldConstraint(a, transform(on_a), b, transform(on_b))
        else:
            self.plant.AddBallConstraint(a, on_a[:3], b, on_b[:3])
