//! Links and joints put together as a tree of bodies.

use std::collections::HashMap;
use std::path::Path;

use super::document::{Document, Joint as PlacedJoint};
use super::link;
use crate::mesh::{Concave, Meshes};
use crate::{Problem, Rating, Robot, Severity};
use realgap_model::{
    Body, Error, Joint, JointKind, Mimic, Result, STANDARD_GRAVITY, Scene, Vector,
};

/// A link's index in the document, with its parent body and the joint to that.
type Node<'a> = (usize, Option<(usize, &'a PlacedJoint)>);

/// The robot that `document` describes.
pub fn assemble(document: &Document, path: &Path, concave: Concave) -> Result<Robot> {
    let order = parents_first(document, path)?;
    let mut meshes = Meshes::beside(path, concave);
    let (mut bodies, mut ratings, mut problems) = (Vec::<Body>::new(), Vec::new(), Vec::new());
    for &(index, attachment) in &order {
        let link = &document.links[index];
        let mut body = link::body(link, &mut meshes, &mut problems);
        let mut rating = Rating::default();
        if let Some((parent, placed)) = attachment {
            let fault = |cause: &str| joint_fault(path, placed, cause);
            body.parent = Some(parent);
            body.parent_from_body = placed.origin;
            (body.joint, rating) = joint(placed, &mut problems).map_err(fault)?;
            while let Some(above) = body.parent.filter(|_| body.joint.kind == JointKind::Free) {
                if bodies[above].joint.kind != JointKind::Fixed {
                    return Err(fault("a floating joint cannot hang from a link that moves"));
                }
                body.parent_from_body = bodies[above].parent_from_body * body.parent_from_body;
                body.parent = bodies[above].parent;
            }
        }
        bodies.push(body);
        ratings.push(rating);
    }
    let joints: Vec<_> = order.iter().map(|node| node.1.map(|(_, joint)| joint)).collect();
    for (follower, placed) in joints.iter().enumerate() {
        if let Some(placed) = placed.filter(|_| bodies[follower].joint.kind.has_axis()) {
            bodies[follower].joint.mimic = gearing(follower, &joints, &bodies)
                .map_err(|cause| joint_fault(path, placed, cause))?;
        }
    }
    problems.extend(
        realgap_model::jammed_gears(&bodies)
            .map(|message| Problem { message, severity: Severity::Warning }),
    );
    Ok(Robot {
        name: document.name.clone(),
        links: (0..bodies.len()).collect(),
        base: 0,
        start: bodies.iter().map(Body::rest_state).collect(),
        setting: Scene { gravity: Vector::new(0.0, 0.0, -STANDARD_GRAVITY), ..Scene::default() },
        mjcf: None,
        source: Default::default(),
        bodies,
        ratings,
        problems,
    })
}

fn joint_fault(path: &Path, joint: &PlacedJoint, cause: impl std::fmt::Display) -> Error {
    Error::at_line(path, joint.line, format!("joint `{}`: {cause}", joint.name))
}

/// The links in depth-first order from the one root, siblings in the order of their joints.
fn parents_first<'a>(document: &'a Document, path: &Path) -> Result<Vec<Node<'a>>> {
    let names: Vec<&str> = document.links.iter().map(|link| link.name.as_str()).collect();
    let mut index_of = HashMap::new();
    for (index, link) in document.links.iter().enumerate() {
        if index_of.insert(names[index], index).is_some() {
            return Err(Error::at_line(
                path,
                link.line,
                format!("a second link named `{}`", names[index]),
            ));
        }
    }
    let mut holder: Vec<Option<(usize, &PlacedJoint)>> = vec![None; names.len()];
    let mut children = vec![Vec::new(); names.len()];
    for (number, joint) in document.joints.iter().enumerate() {
        let find = |name: &str| {
            let unknown = || joint_fault(path, joint, Error::unknown("link", name, &names));
            index_of.get(name).copied().ok_or_else(unknown)
        };
        let (parent, child) = (find(&joint.links[0])?, find(&joint.links[1])?);
        if document.joints[..number].iter().any(|other| other.name == joint.name) {
            return Err(joint_fault(path, joint, "a second joint of this name"));
        }
        if let Some((_, first)) = holder[child].replace((parent, joint)) {
            let cause = format!(
                "closes a cycle: link `{}` already hangs from joint `{}`",
                names[child], first.name
            );
            return Err(joint_fault(path, joint, cause));
        }
        if std::iter::successors(Some(parent), |&link| Some(holder[link]?.0))
            .any(|link| link == child)
        {
            let cause = format!("closes a cycle: link `{}` would hang from itself", names[child]);
            return Err(joint_fault(path, joint, cause));
        }
        children[parent].push((child, joint));
    }
    let mut roots = (0..names.len()).filter(|&link| holder[link].is_none());
    let root = roots.next().ok_or_else(|| Error::in_file(path, "the robot has no links"))?;
    if let Some(second) = roots.next() {
        let cause = format!("no joint connects link `{}` to link `{}`", names[second], names[root]);
        return Err(Error::at_line(path, document.links[second].line, cause));
    }
    let (mut order, mut waiting) = (Vec::new(), vec![(root, None)]);
    while let Some(node) = waiting.pop() {
        let below = children[node.0].iter().rev();
        waiting.extend(below.map(|&(child, joint)| (child, Some((order.len(), joint)))));
        order.push(node);
    }
    Ok(order)
}

fn joint(
    joint: &PlacedJoint,
    problems: &mut Vec<Problem>,
) -> Result<(Joint, Rating), &'static str> {
    let mut report = |severity, cause: &str| {
        problems.push(Problem { message: format!("joint `{}`: {cause}", joint.name), severity });
    };
    let axis = joint.axis.try_normalize(1e-12).ok_or("its axis is zero");
    let kind = match &joint.kind[..] {
        "fixed" => JointKind::Fixed,
        "floating" => JointKind::Free,
        "revolute" | "continuous" => JointKind::Revolute(axis?),
        "prismatic" => JointKind::Prismatic(axis?),
        "planar" | "spherical" => {
            return Err(
                "planar and spherical joints are not supported; write a chain of revolute and prismatic ones",
            );
        }
        _ => return Err("its type must be revolute, continuous, prismatic, fixed or floating"),
    };
    let mut converted = Joint { name: joint.name.clone(), kind, ..Joint::default() };
    if !kind.has_axis() {
        return Ok((converted, Rating::default()));
    }
    (converted.damping, converted.friction) = (joint.damping, joint.friction);
    let [lower, upper, effort, velocity] = joint.limit;
    if joint.kind != "continuous" {
        if lower > upper {
            return Err("its lower limit is above its upper limit");
        } else if lower == upper {
            report(
                Severity::Warning,
                "its lower and upper limits are equal, which is read as no limits",
            );
        } else if lower.is_finite() || upper.is_finite() {
            converted.limits = Some([lower.max(f64::MIN), upper.min(f64::MAX)]);
        }
    }
    if effort <= 0.0 && joint.mimic.is_none() {
        report(Severity::Warning, "its effort limit is absent or zero, so it has no rating");
    }
    let rated = |value: f64| (value > 0.0 && value.is_finite()).then_some(value);
    Ok((
        converted,
        Rating { max_effort: rated(effort), max_speed: rated(velocity), ..Rating::default() },
    ))
}

/// How the joint of body `follower` is geared to the head of its chain of `<mimic>`s.
fn gearing(
    follower: usize,
    joints: &[Option<&PlacedJoint>],
    bodies: &[Body],
) -> Result<Option<Mimic>> {
    let mut gear = Mimic { leader: follower, multiplier: 1.0, offset: 0.0 };
    let movable = || bodies.iter().enumerate().filter(|(_, body)| body.joint.kind.has_axis());
    let body_of: HashMap<&str, usize> =
        movable().map(|(index, body)| (body.joint.name.as_str(), index)).collect();
    for _ in bodies {
        let Some((leader, multiplier, offset)) =
            joints[gear.leader].and_then(|joint| joint.mimic.as_ref())
        else {
            return Ok((gear.leader != follower).then_some(gear));
        };
        gear.leader = *body_of.get(leader.as_str()).ok_or_else(|| {
            Error::unknown("movable joint", leader, movable().map(|(_, body)| &body.joint.name))
        })?;
        gear.offset += gear.multiplier * offset;
        gear.multiplier *= multiplier;
    }
    Err(Error::Input("its <mimic> leads round a cycle".into()))
}
