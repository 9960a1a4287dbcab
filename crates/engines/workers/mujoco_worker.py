"""MuJoCo as a realgap worker.

It is sent the path of a user's own model, or MJCF whose `user` numbers are the scene's bodies.
"""

from __future__ import annotations

import json
import struct
import sys
from functools import lru_cache
from time import perf_counter
from typing import Any

import mujoco
import numpy as np
import protocol
from mujoco.rollout import Rollout
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

DOUBLE = struct.Struct("<d")
STATE = mujoco.mjtState.mjSTATE_FULLPHYSICS.value
CONTROL = mujoco.mjtState.mjSTATE_CTRL.value
OUT_OF_MEMORY = [mujoco.mjtWarning.mjWARN_CONTACTFULL, mujoco.mjtWarning.mjWARN_CNSTRFULL]

# How many positions and velocities a joint has, if not one of each.
JOINT_SIZES = {mujoco.mjtJoint.mjJNT_FREE.value: (7, 6), mujoco.mjtJoint.mjJNT_BALL.value: (4, 3)}
CHOICES = {
    "solver": (mujoco.mjtSolver, "mjSOL_"),
    "integrator": (mujoco.mjtIntegrator, "mjINT_"),
    "cone": (mujoco.mjtCone, "mjCONE_"),
}


class Plan:
    """The arrays for one pattern of reports, which a run asks for again and again."""

    def __init__(self, world: World, pattern: bytes) -> None:
        self.pattern = pattern
        rows = np.frombuffer(pattern)[1:].astype(np.intp) - 1
        self.steps = int(rows[-1]) + 1
        self.controls = np.zeros((1, self.steps, world.model.nu))
        self.states = np.zeros((1, self.steps, world.state.size))
        # A state is the time, then qpos, then qvel.
        starts = rows[:, None] * world.state.size + 1
        last_velocities = starts[-1] + world.model.nq + world.velocities
        self.wanted = np.concatenate([(starts + world.positions).ravel(), last_velocities])
        self.last_state = self.states[:, -1]
        self.control_bytes = self.controls.ravel().view(np.uint8).data


def load_own(request: dict[str, Any]) -> mujoco.MjModel:
    """The user's file, with the options in force. They are the file's, unless others were set."""
    spec = mujoco.MjSpec.from_file(request["path"])
    spec.compiler.fusestatic = False
    model = spec.compile()
    model.opt.timestep, model.opt.gravity = request["dt"], request["gravity"]
    for name, text in request["options"].items():
        if name in CHOICES:
            kind, prefix = CHOICES[name]
            setattr(model.opt, name, getattr(kind, prefix + text.upper()))
        else:
            setattr(model.opt, name, type(getattr(model.opt, name))(text))
    return model


def restore_moments(model: mujoco.MjModel, moments: dict[int, list[float]]) -> None:
    """Gives bodies the moments of inertia that had to be balanced for the compiler."""
    if not moments:
        return
    for body in range(1, model.nbody):
        if model.body(body).name and (own := moments.get(int(model.body_user[body, 0]))):
            model.body_inertia[body] = own
    mean_inertia = model.stat.meaninertia
    mujoco.mj_setConst(model, mujoco.MjData(model))
    model.stat.meaninertia = mean_inertia


@lru_cache(maxsize=1)
def load(text: str) -> mujoco.MjModel:
    """Worlds that are alike share a model."""
    request = json.loads(text)
    try:
        if "path" in request:
            return load_own(request)
        meshes = {name: text.encode() for name, text in request["meshes"]}
        model = mujoco.MjModel.from_xml_string(request["mjcf"], meshes)
        restore_moments(model, dict(request["moments"]))
        return model
    except ValueError as fault:
        raise protocol.RefusalError(" ".join(str(fault).split())) from fault


class World:
    def __init__(self, request: dict[str, Any]) -> None:
        model = load(json.dumps(request))
        self.model, self.data = model, mujoco.MjData(model)
        self.is_own = "path" in request
        # A motor's command is gain * control + bias.
        gains = np.array(request.get("gains", [1.0] * model.nu))
        self.gains = np.where(gains == 0, np.inf, gains)
        self.biases = np.array(request.get("biases", [0.0] * model.nu))
        bodies = list(range(1, model.nbody))
        if self.is_own:
            self.body_of_geom = np.array(request["bodies"])[model.geom_bodyid]
            self.on_flywheel = np.zeros(model.nu, dtype=bool)
        else:
            # Flywheels have no name, and are not the scene's.
            bodies = [body for body in bodies if model.body(body).name]
            bodies.sort(key=lambda body: model.body_user[body, 0])
            self.body_of_geom = model.geom_user.ravel()
            self.on_flywheel = ~model.actuator_forcelimited.astype(bool)
        self.bodies = [body for body in bodies if model.body_jntnum[body]]
        positions: list[int] = []
        velocities: list[int] = []
        for body in self.bodies:
            for joint in model.body_jntadr[body] + np.arange(model.body_jntnum[body]):
                sizes = JOINT_SIZES.get(model.jnt_type[joint], (1, 1))
                positions.extend(model.jnt_qposadr[joint] + np.arange(sizes[0]))
                velocities.extend(model.jnt_dofadr[joint] + np.arange(sizes[1]))
        self.positions = np.array(positions, dtype=np.intp)
        self.velocities = np.array(velocities, dtype=np.intp)
        self.state: Numbers = np.zeros((1, mujoco.mj_stateSize(model, STATE)))
        self.earlier_state: Numbers = self.state.copy()
        self.models, self.datas = [model], [self.data]
        self.warm_start = self.data.qacc_warmstart[None]
        self.warnings = self.data.warning.number
        self.no_warnings = self.warnings.tobytes()
        self.plan = Plan(self, protocol.pack([1, 1]))
        # Its loop in C takes a new control at each step, with no Python in between.
        self.roll = Rollout(nthread=0).rollout_.rollout

    def reset(self, state: bytes) -> None:
        model, data = self.model, self.data
        mujoco.mj_resetData(model, data)
        numbers = np.frombuffer(state)
        data.qpos[self.positions] = numbers[: self.positions.size]
        data.qvel[self.velocities] = numbers[self.positions.size :]
        servos = model.actuator_actadr >= 0
        data.act[:] = data.qpos[model.jnt_qposadr[model.actuator_trnid[servos, 0]]]
        mujoco.mj_getState(model, data, self.state[0], STATE)

    def step(self, request: bytes) -> bytes:
        plan = self.plan
        if not request.startswith(plan.pattern):
            reports = int(DOUBLE.unpack_from(request)[0])
            plan = self.plan = Plan(self, request[: DOUBLE.size * (1 + reports)])
        plan.control_bytes[:] = request[len(plan.pattern) :]
        if self.is_own:
            plan.controls[...] = (plan.controls - self.biases) / self.gains
        start = self.state
        began = perf_counter()
        self.roll(
            self.models, self.datas, plan.steps, CONTROL, start, self.warm_start,
            plan.controls, plan.states, None, None,
        )  # fmt: skip
        seconds = perf_counter() - began
        if self.warnings.tobytes() != self.no_warnings:
            self.mark_divergence(plan.states[0])
        self.state, self.earlier_state = self.earlier_state, start
        self.state[...] = plan.last_state
        return DOUBLE.pack(seconds) + plan.states.take(plan.wanted).tobytes()

    def mark_divergence(self, states: Numbers) -> None:
        """MuJoCo restarts a run that has blown up. Blanks that step and all after it."""
        if any(self.warnings[warning.value] for warning in OUT_OF_MEMORY):
            raise MemoryError("MuJoCo has no room for so many contacts")
        # The rollout stops at a warning, and repeats that step's state to the end.
        repeated = states[::-1, 0] == states[-1, 0]
        states[np.logical_and.accumulate(repeated)[::-1]] = np.nan

    def efforts(self) -> list[float]:
        model, data = self.model, self.data
        # An implicit integrator also damps the step's change of velocity, if the force is free.
        force: Numbers = data.actuator_force.copy()
        is_implicit = model.opt.integrator >= mujoco.mjtIntegrator.mjINT_IMPLICIT.value
        low, high = model.actuator_forcerange.T
        is_free = ((low < force) & (force < high)) | (model.actuator_forcelimited == 0)
        change = data.qvel - self.state_before_step()[1 + model.nq :][: model.nv]
        rows = np.repeat(np.arange(model.nu), data.moment_rownnz)
        shares = data.actuator_moment[: rows.size] * change[data.moment_colind[: rows.size]]
        damping = model.actuator_biasprm[:, 2] * (model.actuator_biastype != 0)
        force += is_implicit * is_free * damping * np.bincount(rows, shares, model.nu)
        force *= model.actuator_gear[:, 0]
        # A flywheel's motor acts on its joint through the dry friction of one of the first tendons.
        rubs = data.efc_type == mujoco.mjtConstraint.mjCNSTR_FRICTION_TENDON.value
        force[self.on_flywheel] = data.efc_force[rubs][: self.on_flywheel.sum()]
        return list(force)

    def state_before_step(self) -> Numbers:
        return np.asarray(self.plan.states[0, -2] if self.plan.steps > 1 else self.earlier_state[0])

    def contacts(self) -> list[float]:
        model, data = self.model, self.data
        numbers: list[float] = []
        force = np.zeros(6)
        for index, contact in enumerate(data.contact):
            mujoco.mj_contactForce(model, data, index, force)
            axes = contact.frame.reshape(3, 3)
            numbers += [*self.body_of_geom[contact.geom], *contact.pos, *axes[0]]
            numbers += [contact.dist - contact.includemargin]
            numbers += list(force[:3] @ axes * model.opt.timestep)
        return numbers

    def read_back(self) -> list[float]:
        model, data = self.model, self.data
        mujoco.mj_kinematics(model, data)
        columns = [data.xpos, data.xquat, model.body_ipos, model.body_iquat]
        table = np.column_stack([*columns, model.body_mass, model.body_inertia])
        return list(table[self.bodies].ravel())


if __name__ == "__main__":
    # Without a handler, MuJoCo writes MUJOCO_LOG.TXT into the current folder.
    mujoco.set_mju_user_warning(lambda message: print(message, file=sys.stderr))
    protocol.serve(mujoco.__version__, World)
