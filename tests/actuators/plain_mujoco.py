"""Prints one figure of an exported model in plain MuJoCo: plain_mujoco.py FIGURE FILE [LOG]."""

import sys
import xml.etree.ElementTree as ET
import zipfile

import mujoco
import numpy as np


def from_keyframe(path, seconds):
    """Each body's position after each step."""
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, 0)
    for _ in range(round(seconds / model.opt.timestep)):
        mujoco.mj_step(model, data)
        yield data.xpos.copy()


def bounce(path):
    """The speed at which the last body leaves the floor, over that at which it hits."""
    speeds = np.diff([bodies[-1, 2] for bodies in from_keyframe(path, 1.0)])
    return speeds.max() / -speeds.min()


def drift(path):
    """How far any body moves in a second."""
    first, *_, last = from_keyframe(path, 1.0)
    return np.abs(last - first).max()


def go2(path, log):
    """The RMS error on the held-out rows, with the trunk fixed and without the absent meshes."""
    root = ET.parse(path).getroot()
    for parent in list(root.iter()):
        for child in list(parent):
            if child.tag in {"geom", "asset", "freejoint", "keyframe"}:
                parent.remove(child)
    model = mujoco.MjModel.from_xml_string(ET.tostring(root, encoding="unicode"))
    model.opt.timestep = 0.001
    with zipfile.ZipFile(log) as archive:
        angles, targets = (
            np.frombuffer(archive.read(f"traj_0/data/{key}"), "<f4").reshape(-1, 12)[2818:]
            for key in (1, 2)
        )
    data = mujoco.MjData(model)
    data.qpos = angles[0]
    errors = []
    for angle, target in zip(angles, targets):
        errors.append(data.qpos - angle)
        for _ in range(5):
            data.ctrl = 20 * (target - data.qpos) - 1.5 * data.qvel
            mujoco.mj_step(model, data)
    return np.sqrt(np.mean(np.square(errors)))


# Without a handler, MuJoCo writes its warnings to a file in the current folder.
mujoco.set_mju_user_warning(lambda message: print(message, file=sys.stderr))
print({"bounce": bounce, "drift": drift, "go2": go2}[sys.argv[1]](*sys.argv[2:]))
