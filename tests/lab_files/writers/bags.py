"""Writes bags with rosbags into a folder, and expected.json with what rosbags reads from them."""

import csv
import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

OUT, LOGS = Path(sys.argv[1]), Path(__file__).parents[3] / "docs/tutorial/logs"
JOINTS, START = ["shoulder", "elbow"], 1_700_000_000 * 10**9
POINT = "trajectory_msgs/JointTrajectoryPoint"
OWN_TYPES = {
    "tf2_msgs/msg/TFMessage": "geometry_msgs/TransformStamped[] transforms",
    "control_msgs/msg/JointTrajectoryControllerState": "std_msgs/Header header\n"
    f"string[] joint_names\n{POINT} desired\n{POINT} actual\n{POINT} error",
    # Mixed sizes try the alignment, and a constant takes no room.
    "lab_msgs/msg/Cell": "uint8 IDLE=0\nuint8 mode\nfloat32[3] load\nstring label\nint16 count",
    "lab_msgs/msg/Rig": "std_msgs/Header header\nbool on\nCell[] cells\nint64 ticks\nfloat64 volts",
}


class Messages:
    def __init__(self, is_ros1):
        self.is_ros1 = is_ros1
        self.store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
        for name, text in OWN_TYPES.items():
            self.store.register(get_types_from_msg(text, name))

    def new(self, kind, *fields):
        return self.store.types[kind.replace("/", "/msg/")](*fields)

    def header(self, time, frame=""):
        stamp = self.new("builtin_interfaces/Time", *divmod(time, 10**9))
        return self.new("std_msgs/Header", *[0] * self.is_ros1, stamp, frame)

    def point(self, positions, after=0):
        duration = self.new("builtin_interfaces/Duration", *divmod(after, 10**9))
        return self.new(POINT, np.array(positions), *[np.zeros(0)] * 3, duration)

    def state(self, time, *lists):
        return self.new("sensor_msgs/JointState", self.header(time), JOINTS, *map(np.array, lists))

    def mixed(self, count):
        """Every topic at its own times, each recorded 3 ms after its stamp."""
        random, new = np.random.default_rng(1), self.new
        for time in range(START, START + count * 10**7, 10**7):
            x, half = random.uniform(1, 2, 3), random.uniform(0.1, 0.2)
            turn = new("geometry_msgs/Quaternion", 0.6 * np.sin(half), 0, 0.8 * np.sin(half), 0)
            turn.w = np.cos(half)
            pose = new("geometry_msgs/Pose", new("geometry_msgs/Point", *x), turn)
            move = new("geometry_msgs/Transform", new("geometry_msgs/Vector3", *-x), turn)
            link = new("geometry_msgs/TransformStamped", self.header(time, "map"), "hand", move)
            cells = [new("lab_msgs/Cell", 3, x.astype("f4"), "a" * k, -k) for k in (1, 2)]
            aim, late = self.point(x[:2]), self.header(time + 10**6)
            for topic, message in {
                "/joint_states": self.state(time, *random.normal(size=(3, 2))),
                "/pose": new("geometry_msgs/PoseStamped", self.header(time), pose),
                "/tf": new("tf2_msgs/TFMessage", [link]),
                "/rig": new("lab_msgs/Rig", self.header(time), True, cells, -(2**40), x[0]),
                "/arm/state": new(
                    "control_msgs/JointTrajectoryControllerState", late, JOINTS, aim, aim, aim
                ),
            }.items():
                yield topic, time + 3 * 10**6, message

    def tutorial(self, log):
        """One of the tutorial's logs, as joint states and one trajectory that commands it all."""
        rows = list(csv.DictReader(log.open()))
        times = [round(float(row["time"]) * 1e9) for row in rows]

        def values(row, field):
            return [float(row[f"{joint}.{field}"]) for joint in JOINTS]

        points = [self.point(values(row, "command.position"), t) for row, t in zip(rows, times)]
        plan = self.new("trajectory_msgs/JointTrajectory", self.header(START), JOINTS, points)
        yield "/arm/joint_trajectory", START, plan
        for row, time in zip(rows, times):
            state = self.state(START + time, values(row, "position"), [], values(row, "effort"))
            yield "/joint_states", START + time, state

    def write(self, writer, messages):
        encode = self.store.serialize_ros1 if self.is_ros1 else self.store.serialize_cdr
        connections = {}
        with writer:
            for topic, time, message in messages:
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=self.store)
                writer.write(connections[topic], time, encode(message, kind))


def expectation(name, paths):
    bodies, columns = defaultdict(list), defaultdict(list)
    with AnyReader(paths) as reader:
        for connection, _, data in reader.messages():
            own, topic = reader.deserialize(data, connection.msgtype), connection.topic
            own = own.transforms[0] if topic == "/tf" else own
            time, values = own.header.stamp.sec + own.header.stamp.nanosec / 1e9, {}
            if topic in ["/pose", "/tf"]:
                parts = list(vars(own.pose if topic == "/pose" else own.transform).values())
                p, q = parts[:2]
                body = "/pose" if topic == "/pose" else "map>hand"
                bodies[body].append([time, p.x, p.y, p.z, q.x, q.y, q.z, q.w])
            elif topic == "/rig":
                values["/rig/cells[1]/load[2]"] = own.cells[1].load[2]
                values["/rig/cells[1]/count"] = own.cells[1].count
                values.update({"/rig/ticks": own.ticks, "/rig/volts": own.volts})
            elif topic == "/arm/state":
                values["elbow.command.position"] = own.desired.positions[1]
            else:
                for field in ["position", "velocity", "effort"]:
                    values.update(zip([f"{j}.{field}" for j in own.name], getattr(own, field)))
            for heading, value in values.items():
                columns[heading].append([time, float(value)])
    # The log ends with the last joint state.
    columns["elbow.command.position"].pop()
    topics = ["/joint_states", "/arm/state", "/rig", "/pose", "/tf"]
    return {"file": name, "options": {"topics": topics}, "bodies": bodies, "columns": columns}


ros1, ros2, expected = Messages(True), Messages(False), []
ros1.write(rosbag1.Writer(OUT / "small.bag"), ros1.mixed(2))
for packing in [None, *rosbag1.Writer.CompressionFormat]:
    path = OUT / f"{packing.name if packing else 'plain'}.bag"
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 20_000
    if packing:
        writer.set_compression(packing)
    ros1.write(writer, ros1.mixed(200))
    expected.append(expectation(path.name, [path]))

(OUT / "split").mkdir()
parts, messages = [OUT / f"split/take_{k}.bag" for k in (9, 10)], list(ros1.mixed(200))
for part, own in zip(parts, [messages[:500], messages[500:]]):
    ros1.write(rosbag1.Writer(part), own)
expected.append(expectation("split", parts))

for storage in rosbag2.StoragePlugin:
    for mode in rosbag2.CompressionMode:
        if (storage.name, mode.name) != ("SQLITE3", "STORAGE"):
            path = OUT / f"{storage.name}_{mode.name}"
            writer = rosbag2.Writer(path, version=9, storage_plugin=storage)
            if mode.name != "NONE":
                writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
            ros2.write(writer, ros2.mixed(200))
            expected.append(expectation(path.name, [path]))

for folder in ["ros1_logs", "ros2_logs"]:
    (OUT / folder).mkdir()
for log in LOGS.iterdir():
    ros1.write(rosbag1.Writer(OUT / f"ros1_logs/{log.stem}.bag"), ros1.tutorial(log))
    ros2.write(rosbag2.Writer(OUT / f"ros2_logs/{log.stem}", version=9), ros2.tutorial(log))
(OUT / "expected.json").write_text(json.dumps(expected))
