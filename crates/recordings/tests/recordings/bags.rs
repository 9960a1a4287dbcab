//! The binary formats, written here field by field.

use std::collections::BTreeMap;
use std::io::Cursor;

use crate::arrays::tensor;
use crate::{command, read_joint_log};
use realgap_model::Quantity;
use realgap_model::Vector;

use crate::{assert_refused, read_with, with_file};

/// The body of a little-endian CDR message.
#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn put(mut self, bytes: &[u8]) -> Self {
        self.0.resize(self.0.len().next_multiple_of(bytes.len()), 0);
        self.0.extend(bytes);
        self
    }

    fn count(self, count: u32) -> Self {
        self.put(&count.to_le_bytes())
    }

    fn text(self, text: &str) -> Self {
        text.bytes()
            .chain([0])
            .fold(self.count(text.len() as u32 + 1), |message, byte| message.put(&[byte]))
    }

    fn doubles(self, values: &[f64]) -> Self {
        values.iter().fold(self, |message, value| message.put(&value.to_le_bytes()))
    }

    fn header(self, second: u32, frame: &str) -> Self {
        self.count(second).count(0).text(frame)
    }
}

/// `map` > `odom` (half a turn, from 1 s to 2 s) > `base` (x = t, to 3 s) > `tip` (static).
pub fn bag(compression: Option<mcap::Compression>) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = mcap::WriteOptions::new()
        .compression(compression)
        .use_chunks(compression.is_some())
        .create(&mut bytes)
        .unwrap();
    let mut write = |topic, kind, message: Message| {
        let schema = writer.add_schema(kind, "ros2msg", &[]).unwrap();
        let channel_id = writer.add_channel(schema, topic, "cdr", &BTreeMap::new()).unwrap();
        let header = mcap::records::MessageHeader {
            channel_id,
            sequence: 0,
            log_time: 99,
            publish_time: 99,
        };
        writer.write_to_known_channel(&header, &[&[0, 1, 0, 0], &message.0[..]].concat()).unwrap();
    };
    let start = Message::default;
    let along_x = |x| [x, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0];
    let link = |second, parent, child, pose: [f64; 7]| {
        start().count(1).header(second, parent).text(child).doubles(&pose)
    };
    let tf = "tf2_msgs/msg/TFMessage";
    write("/tf_static", tf, link(0, "base", "tip", along_x(0.5)));
    for second in [1, 3, 2] {
        let x = f64::from(second);
        write("/tf", tf, link(second, "odom", "base", along_x(x)));
        if second < 3 {
            write("/tf", tf, link(second, "map", "odom", [10.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0]));
        }
        write(
            "/pose",
            "geometry_msgs/msg/PoseStamped",
            start().header(second, "map").doubles(&along_x(x)),
        );
        write(
            "/odom",
            "nav_msgs/msg/Odometry",
            start().header(second, "odom").text("base").doubles(&along_x(x)).doubles(&[0.0; 78]),
        );
        let state = start()
            .header(second, "")
            .count(1)
            .text("elbow")
            .count(1)
            .doubles(&[x])
            .count(0)
            .count(1)
            .doubles(&[-x]);
        write("/joint_states", "sensor_msgs/msg/JointState", state);
    }
    writer.finish().unwrap();
    drop(writer);
    bytes.into_inner()
}

#[test]
fn a_bag_gives_its_topics_links_and_chains_on_the_header_clock() {
    for compression in [None, Some(mcap::Compression::Zstd), Some(mcap::Compression::Lz4)] {
        let recording = read_with(bag(compression), "").unwrap();
        let xs = |name| -> Vec<_> {
            recording
                .body(Some(name))
                .unwrap()
                .trajectory
                .samples()
                .map(|(time, pose)| (time, pose.translation.x))
                .collect()
        };
        for name in ["/pose", "/odom", "odom>base"] {
            assert_eq!(xs(name), [(1.0, 1.0), (2.0, 2.0), (3.0, 3.0)]);
        }
        assert_eq!(xs("map>tip"), [(1.0, 8.5), (2.0, 7.5)]);
        assert_eq!(
            recording.body(Some("map>tip")).unwrap().left_out["no transform for part of the tf chain"],
            1
        );
    }
}

#[test]
fn a_bag_gives_its_joint_states() {
    let log = with_file(bag(None), read_joint_log).unwrap();
    assert_eq!(command(&log, "elbow", Quantity::Effort).unwrap(), [-1.0, -2.0, -3.0]);
    assert_refused(command(&log, "elbow", Quantity::Velocity), "unknown column");
}

#[test]
fn a_tensor_gives_velocities_in_the_world_frame() {
    let body = read_with(tensor(), "rate = 4").unwrap().into_body(None).unwrap();
    assert_eq!(body.trajectory.times, [0.0, 0.25]);
    assert_eq!(body.velocities, [[Vector::x() * 7.0, Vector::x() * -5.0]; 2]);
}

#[test]
fn cut_off_binary_files_are_refused() {
    for bytes in [bag(None), tensor()] {
        assert_refused(read_with(&bytes[..bytes.len() / 2], ""), "cut off");
    }
}
