//! Fitted values in a URDF.

use std::path::Path;

use realgap_model::{Inertia, Pose, Result};

use super::editor::{Editor, rounded};
use super::{Edited, FittedBody, ModelSource};
use crate::Robot;
use crate::export::{INERTIA_ENTRIES, roll_pitch_yaw};
use crate::xml::{self, Element};

/// Sets attributes of a node's first child with this tag, which is added if there is none.
fn set_in_child(editor: &mut Editor, node: &Element, tag: &str, attributes: &[(&str, String)]) {
    match node.first(tag) {
        Some(child) => {
            attributes.iter().for_each(|(name, value)| editor.set(child.offset, name, value))
        }
        None => {
            let listed = String::from_iter(
                attributes.iter().map(|(name, value)| format!(" {name}=\"{value}\"")),
            );
            editor.add_child(node.offset, &format!("<{tag}{listed}/>"));
        }
    }
}

fn set_origin(editor: &mut Editor, node: &Element, pose: &Pose) {
    if let Some(origin) = node.first("origin") {
        editor.remove(origin.offset, &["quat_xyzw"]);
    }
    set_in_child(
        editor,
        node,
        "origin",
        &[("xyz", rounded(&pose.translation.vector)), ("rpy", rounded(&roll_pitch_yaw(pose)))],
    );
}

fn set_inertia(editor: &mut Editor, inertial: &Element, inertia: &Inertia) {
    set_origin(editor, inertial, &inertia.centre.into());
    set_in_child(editor, inertial, "mass", &[("value", rounded([&inertia.mass]))]);
    set_in_child(
        editor,
        inertial,
        "inertia",
        &INERTIA_ENTRIES.map(|(name, at)| (name, rounded([&inertia.tensor[at]]))),
    );
}

pub fn edit(source: &ModelSource, fitted: &[FittedBody]) -> Result<Edited> {
    let (robot, mut editor) =
        (Robot::parse(&source.text, &source.path)?, Editor::new(&source.text));
    let xml = xml::parse(&source.text, &source.path)?;
    let named =
        |tag: &'static str, name: &str| xml.all(tag).find(|own| own.get("name") == Some(name));
    for (was, FittedBody { body, zero }) in robot.bodies.iter().zip(fitted) {
        let inertial = named("link", &was.name).and_then(|link| link.first("inertial"));
        if let Some(inertial) = inertial.filter(|_| body.inertia != was.inertia) {
            set_inertia(&mut editor, inertial, &body.inertia);
        }
        let Some(joint) = named("joint", &was.joint.name).filter(|_| body.joint.kind.has_axis())
        else {
            continue;
        };
        if (body.joint.damping, body.joint.friction) != (was.joint.damping, was.joint.friction) {
            set_in_child(
                &mut editor,
                joint,
                "dynamics",
                &[
                    ("damping", rounded([&body.joint.damping])),
                    ("friction", rounded([&body.joint.friction])),
                ],
            );
        }
        if *zero != 0.0 {
            set_origin(
                &mut editor,
                joint,
                &(was.parent_from_body * was.joint.kind.displacement(*zero)),
            );
        }
    }
    let names = xml
        .tree()
        .into_iter()
        .filter_map(|own| own.get("filename"))
        .filter(|name| Path::new(name).is_relative());
    let assets = names.map(|name| source.path.with_file_name(name)).collect();
    Ok((vec![(source.path.clone(), editor.finish())], assets))
}
