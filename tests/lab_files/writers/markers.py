"""Writes C3D files with ezc3d, and expected.json with what it reads from them."""

import json
import sys
from pathlib import Path

import ezc3d
import numpy as np

OUT, RATE, expected = Path(sys.argv[1]), 120, []
random = np.random.default_rng(3)
for name, markers, frames, unit, analogs in [
    ("small", 3, 3, "mm", 0),
    ("with_analogs", 5, 300, "mm", 4),
    ("in_metres", 4, 50, "m", 0),
    ("many_markers", 300, 5, "cm", 0),
]:
    metres, file = {"m": 1, "cm": 0.01, "mm": 0.001}[unit], ezc3d.c3d()
    point, analog = file["parameters"]["POINT"], file["parameters"]["ANALOG"]
    point["RATE"]["value"], point["UNITS"]["value"] = [RATE], [unit]
    point["LABELS"]["value"] = [f"M{k}" for k in range(markers)]
    points = np.ones((4, markers, frames))
    points[:3] = random.uniform(1, 2, (3, markers, frames)) / metres
    points[:3, 1, 1] = np.nan
    file["data"]["points"] = points
    if analogs:
        analog["RATE"]["value"] = [10 * RATE]
        analog["LABELS"]["value"] = [f"force{k}" for k in range(analogs)]
        file["data"]["analogs"] = random.normal(size=(1, analogs, 10 * frames))
    file.write(str(OUT / f"{name}.c3d"))

    read = ezc3d.c3d(str(OUT / f"{name}.c3d"))
    bodies = {
        f"M{k}": [
            [frame / RATE, *(metres * own), 0, 0, 0, 1]
            for frame, own in enumerate(read["data"]["points"][:3, k].T)
            if np.isfinite(own).all()
        ]
        for k in range(markers)
    }
    expected.append({"file": f"{name}.c3d", "bodies": bodies})
(OUT / "expected.json").write_text(json.dumps(expected))
