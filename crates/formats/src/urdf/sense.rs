//! Whether the masses of a robot could belong to real bodies, and can be simulated.

use crate::{Problem, Severity};
use realgap_model::{Body, Inertia, JointKind};

/// Relative room for rounding in the file: a thin plate sits exactly on the triangle inequality.
const ROUNDING: f64 = 1e-3;

/// A negative moment is noise if it is less than this share of the largest, or than this in kg·m².
const NOISE: [f64; 2] = [1e-6, 1e-15];

/// The inertia with no moment that rounding has made negative, as that of a point mass may be.
pub fn without_noise(mut inertia: Inertia) -> Inertia {
    let moments = inertia.principal().0;
    if moments.amax() < NOISE[1] {
        inertia.tensor.fill(0.0);
    } else if (-NOISE[0] * moments.max()..0.0).contains(&moments.min()) {
        inertia.tensor -= nalgebra::Matrix3::identity() * moments.min();
    }
    inertia
}

/// Every impossible inertia. Only those that can make the mass matrix singular stop a run.
pub fn inertia_problems(bodies: &[Body]) -> Vec<Problem> {
    // Each body with all that hangs from it, at joint positions 0, in its own frame.
    let mut subtrees: Vec<Inertia> = bodies.iter().map(|body| body.inertia).collect();
    for (index, body) in bodies.iter().enumerate().rev() {
        if let Some(parent) = body.parent {
            subtrees[parent] =
                subtrees[parent].joined(&subtrees[index].transformed(&body.parent_from_body));
        }
    }
    let mut moves = vec![false; bodies.len()];
    let mut problems = Vec::new();
    for (index, body) in bodies.iter().enumerate() {
        moves[index] =
            body.joint.kind != JointKind::Fixed || body.parent.is_some_and(|parent| moves[parent]);
        if let Some((cause, is_negative)) = impossibility(&body.inertia) {
            let message = format!("link `{}`: {cause}", body.name);
            let severity =
                if is_negative && moves[index] { Severity::StopsARun } else { Severity::Warning };
            problems.push(Problem { message, severity });
        }
        if let Some(lack) = lack(body.joint.kind, &subtrees[index]) {
            let message = format!(
                "joint `{}` moves {lack}; give link `{}` an <inertial>, or fix the joint",
                body.joint.name, body.name
            );
            problems.push(Problem { message, severity: Severity::StopsARun });
        }
    }
    problems
}

/// Why no real body has this inertia, and whether it gives some motion a negative energy.
fn impossibility(inertia: &Inertia) -> Option<(String, bool)> {
    let mut moments: [f64; 3] = inertia.principal().0.into();
    moments.sort_by(f64::total_cmp);
    let [low, middle, high] = moments;
    let is_negative = low < -1e-12 * high.abs();
    let cause = if is_negative || (low <= 0.0 && inertia.mass > 0.0) {
        "is not positive definite"
    } else if low + middle < high * (1.0 - ROUNDING) {
        "breaks the triangle inequality"
    } else {
        return None;
    };
    Some((
        format!(
            "its inertia {cause} (principal moments {low:.3e}, {middle:.3e}, {high:.3e} kg·m²)"
        ),
        is_negative,
    ))
}

/// What is missing for a joint of this kind to feel any resistance from `subtree`.
fn lack(kind: JointKind, subtree: &Inertia) -> Option<&'static str> {
    match kind {
        JointKind::Fixed => None,
        _ if subtree.mass == 0.0 => Some("no mass"),
        JointKind::Prismatic(_) => None,
        JointKind::Revolute(axis) => {
            let moment = axis.dot(&(subtree.tensor * axis))
                + subtree.mass * axis.cross(&subtree.centre).norm_squared();
            (moment <= 0.0).then_some("no inertia about its axis")
        }
        JointKind::Ball | JointKind::Free => {
            (subtree.principal().0.min() <= 0.0).then_some("no inertia about some axis")
        }
    }
}
