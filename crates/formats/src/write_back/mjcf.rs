//! Fitted values in an MJCF file and the files that it includes. They are written on each element
//! itself, where they override any default class.

use realgap_model::{Inertia, JointKind, Result};

use super::editor::{Editor, rounded};
use super::{Edited, FittedBody, ModelSource};
use crate::export::RIGID_SOLIMP;
use crate::mjcf::{BodyPlace, Outline, outline};

fn inertial_attributes(inertia: &Inertia) -> [(&'static str, String); 4] {
    let (moments, turn) = inertia.principal();
    [
        ("pos", rounded(&inertia.centre)),
        ("quat", rounded(&[turn.w, turn.i, turn.j, turn.k])),
        ("mass", rounded([&inertia.mass])),
        ("diaginertia", rounded(&moments)),
    ]
}

pub fn edit(source: &ModelSource, fitted: &[FittedBody]) -> Result<Edited> {
    let Outline { files, bodies, places, overrides, angle, assets } =
        outline(&source.text, &source.path)?;
    let mut editors = Vec::from_iter(files.iter().map(|own| Editor::new(&own.1)));
    // A compiler that overrides the stated inertias must stop that, so every body then states its own.
    let states_all = !overrides.is_empty()
        && bodies.iter().zip(fitted).any(|(was, is)| was.inertia != is.body.inertia);
    for &(file, at) in overrides.iter().filter(|_| states_all) {
        editors[file].remove(at, &["inertiafromgeom", "settotalmass"]);
    }
    for ((was, FittedBody { body: is, zero }), BodyPlace { body, inertial, joint }) in
        bodies.iter().zip(fitted).zip(places)
    {
        match (inertial, body) {
            _ if is.inertia == was.inertia && !(states_all && is.inertia.mass > 0.0) => {}
            (Some(((file, at), body_from_frame)), _) => {
                editors[file].remove(at, &["fullinertia", "euler", "axisangle", "xyaxes", "zaxis"]);
                let attributes =
                    inertial_attributes(&is.inertia.transformed(&body_from_frame.inverse()));
                attributes.iter().for_each(|(name, value)| editors[file].set(at, name, value));
            }
            (None, Some((file, at))) => {
                let listed = inertial_attributes(&is.inertia)
                    .map(|(name, value)| format!(" {name}=\"{value}\""));
                editors[file].add_child(at, &format!("<inertial{}/>", listed.concat()));
            }
            (None, None) => {}
        }
        let Some(((file, at), reference)) = joint.filter(|_| is.joint.kind.has_axis()) else {
            continue;
        };
        let (was, is, unit) = (
            &was.joint,
            &is.joint,
            if matches!(is.joint.kind, JointKind::Revolute(_)) { angle } else { 1.0 },
        );
        let rest = if is.stiffness > 0.0 { is.spring_rest - zero } else { was.spring_rest };
        let changes = [
            ("armature", was.armature, is.armature),
            ("damping", was.damping, is.damping),
            ("frictionloss", was.friction, is.friction),
            ("stiffness", was.stiffness, is.stiffness),
            ("springref", was.spring_rest / unit, rest / unit),
            ("ref", reference / unit, (reference - zero) / unit),
        ];
        for (name, _, value) in changes.into_iter().filter(|own| own.1 != own.2) {
            editors[file].set(at, name, &rounded([&value]));
        }
        // The fit is of friction that sticks. MuJoCo's creeps unless it is told otherwise.
        if is.friction != was.friction && is.friction > 0.0 {
            editors[file].set(at, "solreffriction", "0.001 1");
            editors[file].set(at, "solimpfriction", RIGID_SOLIMP);
        }
    }
    Ok((
        files
            .iter()
            .map(|own| own.0.clone())
            .zip(editors.into_iter().map(Editor::finish))
            .collect(),
        assets,
    ))
}
