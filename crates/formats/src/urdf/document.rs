//! The links and joints of a URDF, each with its line.

use std::path::Path;

use roxmltree::Node;

use realgap_model::{Error, Pose, Result, Rotation, Vector};

/// The most links in one robot.
const MAX_LINKS: usize = 2_000;
/// No length, mass or angle of a robot comes near this, and its square is far from overflow.
const MAX_MAGNITUDE: f64 = 1e12;
/// The elements whose attributes are numbers that a simulation uses.
const NUMERIC_ELEMENTS: [&str; 12] = [
    "origin", "mass", "inertia", "box", "sphere", "cylinder", "capsule", "mesh", "axis", "limit",
    "dynamics", "mimic",
];

/// An element and the line that it starts on.
pub struct Placed<T> {
    pub line: usize,
    pub element: T,
}

/// What a URDF says, before any check of its structure.
pub struct Document {
    pub name: String,
    pub links: Vec<Placed<urdf_rs::Link>>,
    pub joints: Vec<Placed<urdf_rs::Joint>>,
    /// What was read in one of several possible ways.
    pub warnings: Vec<String>,
}

/// Hands the elements to urdf-rs one at a time, because its errors have no place of their own.
pub fn parse(text: &str, path: &Path) -> Result<Document> {
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_of = |node: Node| 1 + line_ends.partition_point(|&end| end < node.range().start);
    let xml = roxmltree::Document::parse(text).map_err(|cause| match cause {
        roxmltree::Error::UnexpectedEndOfStream | roxmltree::Error::UnclosedRootNode => {
            Error::at_line(path, text.lines().count(), "the file is cut off before </robot>")
        }
        _ => Error::at_line(path, cause.pos().row as usize, format!("not valid XML: {cause}")),
    })?;
    let root = xml.root_element();
    if !root.has_tag_name("robot") {
        return Err(Error::at_line(path, line_of(root), "not a URDF: it must start with <robot>"));
    }
    let is_macro = |node: &Node| node.tag_name().namespace().is_some_and(|n| n.contains("xacro"));
    if let Some(node) = root.descendants().find(is_macro) {
        let cause = "this is a xacro file; expand it first with `xacro FILE > robot.urdf`";
        return Err(Error::at_line(path, line_of(node), cause));
    }
    let tagged = |tag| root.children().filter(move |node| node.has_tag_name(tag));
    if tagged("link").count().max(tagged("joint").count()) > MAX_LINKS {
        return Err(Error::in_file(path, format!("more than the limit of {MAX_LINKS} links")));
    }

    let name = root.attribute("name").unwrap_or_default().to_owned();
    let mut document =
        Document { name, links: Vec::new(), joints: Vec::new(), warnings: Vec::new() };
    let opening_tag =
        root.first_child().map_or("", |first| &text[root.range().start..first.range().start]);
    for node in tagged("link").chain(tagged("joint")) {
        let owner =
            format!("{} `{}`", node.tag_name().name(), node.attribute("name").unwrap_or(""));
        let fault = |at, cause| Error::at_line(path, line_of(at), format!("{owner}: {cause}"));
        let mut alone = opening_tag.to_owned();
        let mut copied_to = node.range().start;
        for child in node.children() {
            // As in ROS's parser, the first of several <origin>s counts.
            let is_origin = |node: &Node| node.has_tag_name("origin");
            let is_spare =
                is_origin(&child) && child.prev_siblings().skip(1).any(|n| is_origin(&n));
            if is_spare {
                let line = line_of(child);
                document
                    .warnings
                    .push(format!("{owner}: its second <origin>, on line {line}, is ignored"));
            }
            if is_spare || child.has_tag_name("visual") {
                alone += &text[copied_to..child.range().start];
                copied_to = child.range().end;
            } else {
                child.descendants().try_for_each(|inner| {
                    check_numbers(inner).map_err(|cause| fault(inner, cause))
                })?;
            }
        }
        alone += &text[copied_to..node.range().end];
        alone += "</robot>";
        let parsed =
            urdf_rs::read_from_string(&alone).map_err(|cause| fault(node, cause.to_string()))?;
        let line = line_of(node);
        document.links.extend(parsed.links.into_iter().map(|element| Placed { line, element }));
        document.joints.extend(parsed.joints.into_iter().map(|element| Placed { line, element }));
    }
    Ok(document)
}

/// Refuses NaN, infinities outside `<limit>`, and negative sizes, masses and friction.
fn check_numbers(node: Node) -> Result<(), String> {
    let tag = node.tag_name().name();
    let attributes = node.attributes().filter(|a| a.namespace().is_none());
    for attribute in attributes.filter(|_| NUMERIC_ELEMENTS.contains(&tag)) {
        let (name, value) = (attribute.name(), attribute.value());
        let may_be_negative = match name {
            "value" | "size" | "radius" | "length" | "damping" | "friction" => false,
            "xyz" | "rpy" | "quat_xyzw" | "scale" | "lower" | "upper" | "effort" | "velocity" => {
                true
            }
            "multiplier" | "offset" | "ixx" | "ixy" | "ixz" | "iyy" | "iyz" | "izz" => true,
            _ => continue,
        };
        for word in value.split_whitespace() {
            let number = word.parse().unwrap_or(f64::NAN);
            let cause = if number.is_nan() {
                "is not a number"
            } else if number.abs() > MAX_MAGNITUDE && tag != "limit" {
                "is too large"
            } else if number < 0.0 && !may_be_negative {
                "is negative"
            } else {
                continue;
            };
            return Err(format!("<{tag} {name}=\"{value}\"> {cause}"));
        }
    }
    Ok(())
}

/// An `<origin>`: roll, pitch and yaw turn about the parent's fixed x, y and z, in that order.
pub fn pose_of(origin: &urdf_rs::Pose) -> Pose {
    let [roll, pitch, yaw] = origin.rpy.0;
    Pose::from_parts(
        Vector::from(origin.xyz.0).into(),
        Rotation::from_euler_angles(roll, pitch, yaw),
    )
}
