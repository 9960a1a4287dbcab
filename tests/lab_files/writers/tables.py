"""Writes Parquet files and LeRobot folders with pyarrow, and expected.json with what it reads."""

import json
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

OUT, LOGS = Path(sys.argv[1]), Path(__file__).parents[3] / "docs/tutorial/logs"
random, expected = np.random.default_rng(2), []


def mixed(rows):
    return pa.table(
        {
            "time": pa.array(1_700_000_000 * 10**6 + 2000 * np.arange(rows), pa.timestamp("us")),
            "elbow.position": pa.array(random.normal(size=rows), mask=np.arange(rows) % 7 == 3),
            "q": pa.array(list(random.normal(size=(rows, 3))), pa.list_(pa.float32(), 3)),
            "tau": list(random.normal(size=(rows, 2))),
            "rig": [{"volts": 12.0 + k % 3, "on": k % 2 == 0} for k in range(rows)],
            "ticks": pa.array(2**31 + np.arange(rows), pa.uint32()),
            "note": ["words are skipped"] * rows,
        }
    )


pq.write_table(mixed(4), OUT / "small.parquet", compression="none", store_schema=False)
for packing in ["none", "snappy", "gzip", "zstd", "lz4"]:
    for version in ["1.0", "2.0"]:
        path = OUT / f"{packing}_{version}.parquet"
        settings = {"compression": packing, "data_page_version": version, "row_group_size": 5000}
        pq.write_table(mixed(12_000), path, **settings)
        table = pq.read_table(path).flatten()
        times = (table["time"].cast(pa.int64()).to_numpy() / 1e6).tolist()
        values = {own: table[own].to_pylist() for own in table.column_names if own != "time"}
        columns = {own: values[own] for own in ["elbow.position", "rig.volts", "rig.on", "ticks"]}
        columns["q[2]"] = [own[2] for own in values["q"]]
        columns["tau[0]"] = [own[0] for own in values["tau"]]
        for name, column in columns.items():
            columns[name] = [[t, float(x)] for t, x in zip(times, column) if x is not None]
        expected.append({"file": path.name, "columns": columns})


def episode(number):
    """One of the tutorial's logs, in degrees."""
    log = np.loadtxt(LOGS / f"run_{number + 1}.csv", delimiter=",", skiprows=1)
    state, action = (list(np.degrees(log[:, own]).astype("f4")) for own in ([2, 5], [1, 4]))
    return pa.table(
        {
            "action": action,
            "observation.state": state,
            "timestamp": log[:, 0].astype("f4"),
            "frame_index": np.arange(len(log)),
            "episode_index": np.full(len(log), number),
        }
    )


episodes = [episode(number) for number in range(4)]
for version, names, files in [
    (
        "v2.1",
        {"motors": ["main_shoulder", "main_elbow"]},
        {f"episode_{k:06}": own for k, own in enumerate(episodes)},
    ),
    (
        "v3.0",
        ["shoulder.pos", "elbow.pos"],
        {"file-000": pa.concat_tables(episodes[:3]), "file-001": episodes[3]},
    ),
]:
    for folder in ["meta", "data/chunk-000"]:
        (OUT / version / folder).mkdir(parents=True)
    feature = {"dtype": "float32", "shape": [2], "names": names}
    features = {"action": feature, "observation.state": feature}
    info = {"codebase_version": version, "fps": 100, "features": features}
    (OUT / version / "meta/info.json").write_text(json.dumps(info))
    for name, table in files.items():
        pq.write_table(table, OUT / version / f"data/chunk-000/{name}.parquet", row_group_size=500)
    rows = pq.read_table(OUT / version / "data", filters=[("episode_index", "=", 2)]).to_pylist()
    columns = {
        "elbow.position": [[own["timestamp"], own["observation.state"][1]] for own in rows],
        "shoulder.command.position": [[own["timestamp"], own["action"][0]] for own in rows],
    }
    expected.append({"file": f"{version}/episode_000002", "columns": columns})
(OUT / "expected.json").write_text(json.dumps(expected))
