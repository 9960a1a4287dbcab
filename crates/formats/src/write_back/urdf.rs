//! Fitted values in a URDF.

use std::path::Path;

use realgap_model::{Inertia, Pose, Result};
use roxmltree::Node;

use super::editor::{Editor, rounded};
use super::{Edited, FittedBody, ModelSource};
use crate::Robot;
use crate::export::{INERTIA_ENTRIES, roll_pitch_yaw};

/// Sets attributes of a node's first child with this tag, which is added if there is none.
fn set_in_child(editor: &mut Editor, node: Node, tag: &str, attributes: &[(&str, String)]) {
    match node.children().find(|own| own.has_tag_name(tag)) {
        Some(child) => {
            attributes.iter().for_each(|(name, value)| editor.set(child.range().start, name, value))
        }
        None => {
            let listed = String::from_iter(
                attributes.iter().map(|(name, value)| format!(" {name}=\"{value}\"")),
            );
            editor.add_child(node.range().start, &format!("<{tag}{listed}/>"));
        }
    }
}

fn set_origin(editor: &mut Editor, node: Node, pose: &Pose) {
    if let Some(origin) = node.children().find(|own| own.has_tag_name("origin")) {
        editor.remove(origin.range().start, &["quat_xyzw"]);
    }
    set_in_child(
        editor,
        node,
        "origin",
        &[("xyz", rounded(&pose.translation.vector)), ("rpy", rounded(&roll_pitch_yaw(pose)))],
    );
}

fn set_inertia(editor: &mut Editor, inertial: Node, inertia: &Inertia) {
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
    let xml = roxmltree::Document::parse(&source.text).expect("it has just been read");
    let named = |tag: &str, name: &str| {
        xml.root_element()
            .children()
            .find(|own| own.has_tag_name(tag) && own.attribute("name") == Some(name))
    };
    for (was, FittedBody { body, zero }) in robot.bodies.iter().zip(fitted) {
        let inertial = named("link", &was.name)
            .and_then(|link| link.children().find(|own| own.has_tag_name("inertial")));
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
        .descendants()
        .filter_map(|own| own.attribute("filename"))
        .filter(|name| Path::new(name).is_relative());
    let assets = names.map(|name| source.path.with_file_name(name)).collect();
    Ok((vec![(source.path.clone(), editor.finish())], assets))
}
