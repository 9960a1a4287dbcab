//! The layout of a ROS message type, from the definition that a bag holds of it.

use std::collections::HashMap;
use std::rc::Rc;

use crate::arrays::{Element, Kind};

/// The deepest nesting of message types.
const MAX_DEPTH: usize = 24;

/// The layouts of the usual types, for bags that hold no definitions. A layout may stop short of the
/// end of its message. That of the controller's state is what all its versions begin with.
const USUAL: &str = "
MSG: std_msgs/Float64
float64 data
MSG: std_msgs/Float32
float32 data
MSG: std_msgs/MultiArrayDimension
string label\nuint32 size\nuint32 stride
MSG: std_msgs/MultiArrayLayout
MultiArrayDimension[] dim\nuint32 data_offset
MSG: std_msgs/Float64MultiArray
MultiArrayLayout layout\nfloat64[] data
MSG: std_msgs/Float32MultiArray
MultiArrayLayout layout\nfloat32[] data
MSG: geometry_msgs/Vector3
float64 x\nfloat64 y\nfloat64 z
MSG: geometry_msgs/Quaternion
float64 x\nfloat64 y\nfloat64 z\nfloat64 w
MSG: geometry_msgs/Pose
Vector3 position\nQuaternion orientation
MSG: geometry_msgs/Transform
Vector3 translation\nQuaternion rotation
MSG: geometry_msgs/PointStamped
Header header\nVector3 point
MSG: geometry_msgs/PoseStamped
Header header\nPose pose
MSG: geometry_msgs/PoseWithCovariance
Pose pose\nfloat64[36] covariance
MSG: geometry_msgs/PoseWithCovarianceStamped
Header header\nPoseWithCovariance pose
MSG: geometry_msgs/TransformStamped
Header header\nstring child_frame_id\nTransform transform
MSG: geometry_msgs/Wrench
Vector3 force\nVector3 torque
MSG: geometry_msgs/WrenchStamped
Header header\nWrench wrench
MSG: nav_msgs/Odometry
Header header\nstring child_frame_id\ngeometry_msgs/PoseWithCovariance pose
MSG: tf2_msgs/TFMessage
geometry_msgs/TransformStamped[] transforms
MSG: sensor_msgs/JointState
Header header\nstring[] name\nfloat64[] position\nfloat64[] velocity\nfloat64[] effort
MSG: trajectory_msgs/JointTrajectoryPoint
float64[] positions\nfloat64[] velocities\nfloat64[] accelerations\nfloat64[] effort\nduration time_from_start
MSG: trajectory_msgs/JointTrajectory
Header header\nstring[] joint_names\nJointTrajectoryPoint[] points
MSG: control_msgs/JointTrajectoryControllerState
Header header\nstring[] joint_names
trajectory_msgs/JointTrajectoryPoint reference\ntrajectory_msgs/JointTrajectoryPoint feedback
";

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Ros1,
    Cdr,
}

pub enum Item {
    Number(Element),
    Text,
    /// Seconds and nanoseconds: a time or a duration.
    Time,
    Message(Rc<Definition>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Count {
    One,
    Fixed(usize),
    /// The message says how many.
    Stated,
}

pub struct Member {
    pub name: String,
    pub item: Item,
    pub count: Count,
}

pub struct Definition {
    pub members: Vec<Member>,
    /// Whether it has a list of bytes, as an image or a point cloud has.
    pub is_bulky: bool,
    /// Whether there is a pose within it.
    pub has_pose: bool,
}

/// The text of each type by its name, and those that have been laid out.
struct Catalogue<'a> {
    texts: HashMap<String, &'a str>,
    known: HashMap<String, Rc<Definition>>,
}

fn short(name: &str) -> String {
    name.trim().replace("/msg/", "/")
}

/// The sections of concatenated definitions. The first has no name.
fn sections(text: &str) -> impl Iterator<Item = (String, &str)> {
    text.split("\nMSG: ").skip(1).map(|own| {
        let (name, body) = own.split_once('\n').unwrap_or((own, ""));
        (short(name), body)
    })
}

impl Definition {
    /// That of the type `name`, from its `text` followed by those of the types within it. Without a
    /// text it must be one of the usual types.
    pub fn new(name: &str, text: &str, encoding: Encoding) -> Result<Rc<Self>, String> {
        let header = match encoding {
            Encoding::Ros1 => "uint32 seq\ntime stamp\nstring frame_id",
            Encoding::Cdr => "time stamp\nstring frame_id",
        };
        let mut texts = HashMap::from([("std_msgs/Header".into(), header)]);
        texts.extend(sections(USUAL).chain(sections(text)));
        // Some writers leave a placeholder, in which no line has both a type and a name.
        if text.lines().any(|line| line.split_whitespace().count() > 1) {
            texts.insert(short(name), text.split("\nMSG: ").next().unwrap_or_default());
        }
        Catalogue { texts, known: HashMap::new() }.lay_out(&short(name), 0)
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|own| own.name == name)
    }
}

impl Catalogue<'_> {
    fn lay_out(&mut self, name: &str, depth: usize) -> Result<Rc<Definition>, String> {
        if let Some(known) = self.known.get(name) {
            return Ok(known.clone());
        } else if depth > MAX_DEPTH {
            return Err(format!("the type `{name}` is nested too deeply"));
        }
        let text = *self
            .texts
            .get(name)
            .ok_or_else(|| format!("the bag does not define the type `{name}`"))?;
        let mut members = Vec::new();
        for line in text.lines().map(|line| line.split('#').next().unwrap_or_default().trim()) {
            let Some((kind, rest)) = line.split_once(char::is_whitespace) else { continue };
            let rest = rest.trim_start();
            let own_name = rest
                .split(|own: char| own == '=' || own.is_whitespace())
                .next()
                .unwrap_or_default();
            // A constant takes no room in a message.
            if !rest[own_name.len()..].trim_start().starts_with('=') {
                let (kind, count) = counted(kind)?;
                members.push(Member {
                    name: own_name.into(),
                    item: self.item(kind, name, depth)?,
                    count,
                });
            }
        }
        let within = |test: fn(&Definition) -> bool| {
            members.iter().any(|own| matches!(&own.item, Item::Message(inner) if test(inner)))
        };
        let is_bytes = |own: &Member| {
            own.count == Count::Stated && matches!(own.item, Item::Number(own) if own.size == 1)
        };
        let is_pose = ["Pose", "Transform", "PointStamped"]
            .iter()
            .any(|own| name.strip_prefix("geometry_msgs/") == Some(own));
        let is_bulky = members.iter().any(|own| own.name == "data" && is_bytes(own))
            || within(|own| own.is_bulky);
        let definition = Rc::new(Definition {
            has_pose: is_pose || within(|own| own.has_pose),
            is_bulky,
            members,
        });
        self.known.insert(name.into(), definition.clone());
        Ok(definition)
    }

    /// What a type's name stands for within the type `owner`.
    fn item(&mut self, kind: &str, owner: &str, depth: usize) -> Result<Item, String> {
        let number = |kind, bits: usize| {
            Ok(Item::Number(Element { kind, size: bits / 8, is_big_endian: false }))
        };
        let sized = |prefix: &str| {
            kind.strip_prefix(prefix)?.parse().ok().filter(|bits| [8, 16, 32, 64].contains(bits))
        };
        let package = owner.split('/').next().unwrap_or_default();
        let full = match (&short(kind)[..], sized("int"), sized("uint")) {
            ("bool" | "byte" | "char", ..) => return number(Kind::Unsigned, 8),
            ("float32", ..) => return number(Kind::Float, 32),
            ("float64", ..) => return number(Kind::Float, 64),
            (_, Some(bits), _) => return number(Kind::Signed, bits),
            (_, _, Some(bits)) => return number(Kind::Unsigned, bits),
            (
                "time" | "duration" | "builtin_interfaces/Time" | "builtin_interfaces/Duration",
                ..,
            ) => return Ok(Item::Time),
            (own, ..) if own == "string" || own.starts_with("string<=") => return Ok(Item::Text),
            ("Header", ..) => "std_msgs/Header".into(),
            (own, ..) if own.contains('/') => own.into(),
            (own, ..) => format!("{package}/{own}"),
        };
        self.lay_out(&full, depth + 1).map(Item::Message)
    }
}

/// A type without its brackets, and what they say.
fn counted(kind: &str) -> Result<(&str, Count), String> {
    let Some((bare, inside)) = kind.strip_suffix(']').and_then(|own| own.split_once('[')) else {
        return Ok((kind, Count::One));
    };
    if inside.is_empty() || inside.starts_with("<=") {
        return Ok((bare, Count::Stated));
    }
    inside
        .parse()
        .map(|own| (bare, Count::Fixed(own)))
        .map_err(|_| format!("`{kind}` is not a type"))
}
