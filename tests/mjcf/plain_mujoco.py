"""Prints what plain MuJoCo makes of a model, as JSON: plain_mujoco.py FILE SECONDS."""

import json
import sys

import mujoco
import numpy as np

# Without a handler, MuJoCo writes its warnings to a file in the current folder.
mujoco.set_mju_user_warning(lambda message: print(message, file=sys.stderr))
model = mujoco.MjModel.from_xml_path(sys.argv[1])
data = mujoco.MjData(model)
random = np.random.default_rng(0)
poses = []
for _ in range(3):
    data.qpos = model.qpos0
    mujoco.mj_integratePos(model, data.qpos, random.uniform(-1, 1, model.nv), 1)
    mujoco.mj_forward(model, data)
    rows = np.zeros((model.nv, model.nv))
    for row, unit in zip(rows, np.eye(model.nv)):
        mujoco.mj_mulM(model, data, row, unit)
    bodies = np.column_stack([data.xpos, data.xquat])[1:]
    poses.append({"qpos": data.qpos.tolist(), "bodies": bodies.tolist(), "mass": rows.tolist()})

mujoco.mj_resetDataKeyframe(model, data, 0)
path = []
for _ in range(round(float(sys.argv[2]) / model.opt.timestep)):
    mujoco.mj_step(model, data)
    mujoco.mj_kinematics(model, data)
    path.append(data.xpos[1:].tolist())
dampings = (-model.actuator_biasprm[:, 2] * model.actuator_gear[:, 0] ** 2).tolist()
masses = model.body_mass[1:].tolist()
print(json.dumps({"masses": masses, "dampings": dampings, "poses": poses, "path": path}))
