"""Drake as a realgap worker. It is sent trees of links, with fixed bodies already welded."""

from __future__ import annotations

import sys
from importlib.metadata import version
from time import perf_counter
from typing import Any

import numpy as np
import protocol
from drake_plant import Model
from links import Json, Numbers, invert, rotate

# Drake puts a free body's quaternion before its position, and its spin before its velocity.
FREE_POSITIONS = [4, 5, 6, 0, 1, 2, 3]
FREE_VELOCITIES = [3, 4, 5, 0, 1, 2]


def load(request: Json) -> Model:
    """Hulls have no margin if swelling one with tiny faces makes a degenerate mesh."""
    for margin in (request["settings"]["margin"], 0.0):
        request["settings"]["hull_margin"] = margin
        try:
            return Model(request)
        except RuntimeError as fault:
            cause = " ".join(str(fault).split())
    raise protocol.RefusalError(cause)


class World:
    def __init__(self, request: Json) -> None:
        model = self.model = load(request)
        self.plant, self.dt = model.plant, request["dt"]
        # Where each of our numbers is among Drake's; and where each free body's are among ours.
        self.positions: list[int] = []
        self.velocities: list[int] = []
        self.free: list[tuple[int, int]] = []
        for body in model.links:
            if joint := model.joints.get(body):
                self.positions.append(joint.position_start())
                self.velocities.append(joint.velocity_start())
            else:
                own = model.bodies[body]
                self.free.append((len(self.positions), len(self.velocities)))
                self.positions += [own.floating_positions_start() + k for k in FREE_POSITIONS]
                self.velocities += [
                    own.floating_velocities_start_in_v() + k for k in FREE_VELOCITIES
                ]
        self.motors = model.motors
        self.motor_positions = [model.joints[motor.body].position_start() for motor in self.motors]
        self.root = model.diagram.CreateDefaultContext()
        self.context = self.plant.GetMyMutableContextFromRoot(self.root)
        # The feedforward, the target position and the target velocity of each actuator.
        self.inputs = np.zeros((3, self.plant.num_actuators()))
        self.has_diverged = False

    def reset(self, state: bytes) -> None:
        numbers = protocol.unpack(state)
        ours, speeds = numbers[: len(self.positions)], list(numbers[len(self.positions) :])
        for pose, twist in self.free:
            spin = slice(twist + 3, twist + 6)
            speeds[spin] = rotate(ours[pose : pose + 7], speeds[spin])
        positions, velocities = np.zeros(len(ours)), np.zeros(len(speeds))
        positions[self.positions], velocities[self.velocities] = ours, speeds
        self.plant.SetDefaultState(self.context, self.context.get_mutable_state())
        self.plant.SetPositions(self.context, positions)
        self.plant.SetVelocities(self.context, velocities)
        self.has_diverged = False

    def send(self, commands: Numbers) -> None:
        plant, context = self.plant, self.context
        positions = plant.GetPositions(context)[self.motor_positions]
        for number, motor in enumerate(self.motors):
            self.inputs[:, number] = motor.inputs(commands[number], positions[number])
        plant.get_actuation_input_port().FixValue(context, self.inputs[0])
        targets = plant.get_desired_state_input_port(self.model.instance)
        targets.FixValue(context, self.inputs[1:].ravel())

    def advance(self) -> float:
        """Takes one step, and gives the seconds that it took."""
        began = perf_counter()
        try:
            self.plant.ExecuteForcedEvents(self.context, publish=False)
        except RuntimeError as fault:
            # That is how Drake reports a state that is not finite, or that SAP cannot solve.
            print(fault, file=sys.stderr)
            self.has_diverged = True
        return perf_counter() - began

    def step(self, request: bytes) -> bytes:
        is_restless = any(motor.explicit_stiffness for motor in self.motors)
        reported: list[float] = []
        last: Numbers | None = None
        seconds = 0.0
        for leg in protocol.legs(request, len(self.motors)):
            for commands in leg:
                if self.has_diverged:
                    break
                if is_restless or commands != last:
                    self.send(last := commands)
                seconds += self.advance()
            positions = self.plant.GetPositions(self.context)[self.positions].tolist()
            reported += [np.nan] * len(positions) if self.has_diverged else positions
        speeds = self.plant.GetVelocities(self.context)[self.velocities].tolist()
        for pose, twist in self.free:
            spin = slice(twist + 3, twist + 6)
            speeds[spin] = rotate(invert(positions[pose : pose + 7]), speeds[spin])
        return protocol.pack([seconds, *reported, *speeds])

    def efforts(self) -> list[float]:
        exerted = self.plant.get_net_actuation_output_port().Eval(self.context)
        return list(exerted[: len(self.motors)])

    def contacts(self) -> list[float]:
        """A patch counts as one contact at its centroid."""
        results = self.plant.get_contact_results_output_port().Eval(self.context)
        bodies, numbers = self.model.surfaces.bodies, []
        for index in range(results.num_point_pair_contacts()):
            contact = results.point_pair_contact_info(index)
            pair = contact.point_pair()
            numbers += [bodies[pair.id_A], bodies[pair.id_B], *contact.contact_point()]
            numbers += [*-pair.nhat_BA_W, -pair.depth, *contact.contact_force() * self.dt]
        for index in range(results.num_hydroelastic_contacts()):
            contact = results.hydroelastic_contact_info(index)
            patch, force = contact.contact_surface(), contact.F_Ac_W().translational()
            normal, gap = normal_and_gap(patch)
            numbers += [bodies[patch.id_N()], bodies[patch.id_M()], *patch.centroid()]
            numbers += [*normal, gap, *force * self.dt]
        return numbers

    def read_back(self) -> list[float]:
        numbers: list[float] = []
        for number in self.model.links:
            body = self.model.bodies[number]
            placed, centre = body.EvalPoseInWorld(self.context), body.default_com()
            central = body.default_spatial_inertia().Shift(centre).CalcRotationalInertia()
            moments, axes = central.CalcPrincipalMomentsAndAxesOfInertia()
            numbers += [*placed.translation(), *placed.rotation().ToQuaternion().wxyz()]
            numbers += [*centre, *axes.ToQuaternion().wxyz(), body.default_mass(), *moments]
        return numbers


def normal_and_gap(patch: Any) -> tuple[Any, float]:
    """The mean normal of a patch, from its shape N into M, and the deepest overlap as a gap.

    The depth of a face in each compliant shape is its pressure over that shape's gradient.
    """
    normal, depth, mesh = np.zeros(3), -np.inf, patch.poly_mesh_W()
    for face in range(patch.num_faces()):
        own = patch.face_normal(face)
        normal += patch.area(face) * own
        gradients = [patch.EvaluateGradE_M_W(face)] if patch.HasGradE_M() else []
        gradients += [patch.EvaluateGradE_N_W(face)] if patch.HasGradE_N() else []
        pressure = patch.poly_e_MN().EvaluateCartesian(face, mesh.element_centroid(face))
        depth = max(depth, sum(pressure / np.linalg.norm(slope) for slope in gradients))
    return normal / (np.linalg.norm(normal) or 1.0), -depth


if __name__ == "__main__":
    protocol.serve(version("drake"), World)
