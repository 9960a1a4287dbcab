//! What a scenario changes in a model's structure: its base, its place, what touches, and company.

use realgap_formats::Robot;
use realgap_model::{
    Body, BodyMotion, Joint, JointKind, JointState, Pose, Result, Route, State, Surface, require,
};

/// Frees or fixes the base, where it starts.
pub fn set_floating(robot: &mut Robot, is_floating: bool) -> Result<()> {
    let (base, is_free) = (robot.base, |body: &Body| body.joint.kind == JointKind::Free);
    if is_floating
        && (robot.mjcf.is_some() || !robot.bodies.iter().any(is_free))
        && !is_free(&robot.bodies[base])
    {
        require(robot.total_mass() > 0.0, "a floating robot needs a mass")?;
        let body = &mut robot.bodies[base];
        require(
            body.joint.kind == JointKind::Fixed,
            format!("`{}` is jointed to the world, so it cannot float", body.name),
        )?;
        body.joint = Joint { name: body.name.clone(), kind: JointKind::Free, ..Joint::default() };
        robot.start[base] = body.rest_state();
    } else if let (false, JointState::Free(motion)) = (is_floating, robot.start[base]) {
        let body = &mut robot.bodies[base];
        (body.joint.kind, body.parent_from_body) = (JointKind::Fixed, motion.world_from_body);
        robot.start[base] = JointState::Fixed;
    }
    Ok(())
}

/// Locks each revolute or prismatic joint where it starts, unless it or its leader is `moving`.
pub fn lock_all_but(robot: &mut Robot, moving: &[usize]) {
    let mut start = robot.start.clone();
    robot.scene().follow_leaders(&mut start);
    for (index, body) in robot.bodies.iter_mut().enumerate() {
        let leader = body.joint.mimic.map_or(index, |mimic| mimic.leader);
        if !body.joint.kind.has_axis() || moving.contains(&leader) {
            continue;
        }
        let position = start[index].axis().0;
        body.parent_from_body *= body.joint.kind.displacement(position);
        body.joint = Joint { name: body.joint.name.clone(), ..Joint::default() };
        robot.start[index] = JointState::Fixed;
        // Its share leaves the length of a tendon, so the tendon's marks move with it.
        for tendon in &mut robot.setting.tendons {
            let Route::Joints(joints) = &tendon.route else { continue };
            let share: f64 =
                joints.iter().filter(|own| own.0 == index).map(|own| own.1 * position).sum();
            tendon
                .limits
                .iter_mut()
                .flatten()
                .chain(&mut tendon.slack)
                .for_each(|mark| *mark -= share);
        }
    }
}

/// Keeps apart every two bodies for which `never` holds.
fn exclude(robot: &mut Robot, never: impl Fn(usize, usize) -> bool) {
    let solid = Vec::from_iter(
        (0..robot.bodies.len()).filter(|&body| !robot.bodies[body].colliders.is_empty()),
    );
    let pairs =
        solid.iter().enumerate().flat_map(|(rank, &b)| solid[..rank].iter().map(move |&a| [a, b]));
    robot.setting.exclusions.extend(pairs.filter(|&[a, b]| never(a, b)));
}

/// Lets a robot's links touch each other or not. Two on either side of a joint never do in a URDF,
/// and an MJCF file's floor and objects touch its robot either way.
pub fn set_self_collision(robot: &mut Robot, is_on: bool) {
    let scene = robot.scene();
    if robot.mjcf.is_none() {
        let colliders = robot.bodies.iter_mut().flat_map(|body| &mut body.colliders);
        colliders.for_each(|own| own.surface = Some(Surface::PLAIN));
        let carriers = Vec::from_iter((0..scene.bodies.len()).map(|body| scene.carrier(body).0));
        let hangs_on = |a: usize, b: usize| {
            carriers[a]
                .and_then(|own| scene.bodies[own].parent)
                .is_some_and(|above| carriers[above] == carriers[b])
        };
        exclude(robot, |a, b| !is_on || hangs_on(a, b) || hangs_on(b, a));
    } else if !is_on {
        let roots = Vec::from_iter((0..scene.bodies.len()).map(|body| scene.chain(body).last()));
        exclude(robot, |a, b| roots[a] == roots[b]);
        robot.setting.shape_pairs.retain(|[a, b], _| roots[a.0] != roots[b.0]);
    }
}

/// Moves a whole model.
pub fn place(bodies: &mut [Body], start: &mut State, world_from_base: &Pose) {
    for (body, joint) in bodies.iter_mut().zip(start).filter(|own| own.0.parent.is_none()) {
        body.parent_from_body = world_from_base * body.parent_from_body;
        if let JointState::Free(BodyMotion { world_from_body, linear, angular }) = joint {
            *world_from_body = world_from_base * *world_from_body;
            (*linear, *angular) = (world_from_base * *linear, world_from_base * *angular);
        }
    }
}

/// Puts a prefix before the names of its links and joints.
pub fn rename(robot: &mut Robot, prefix: &str) {
    for body in &mut robot.bodies {
        body.name.insert_str(0, prefix);
        body.joint.name.insert_str(0, prefix);
    }
}

/// Adds another model after a first. The result is no one file's, so it has no actuators of its own.
pub fn append(first: &mut Robot, mut other: Robot) {
    let (offset, setting) = (first.bodies.len(), &mut first.setting);
    let shift = |body: &mut usize| *body += offset;
    for body in &mut other.bodies {
        body.parent
            .iter_mut()
            .chain(body.joint.mimic.as_mut().map(|own| &mut own.leader))
            .for_each(shift);
    }
    for tendon in &mut other.setting.tendons {
        match &mut tendon.route {
            Route::Joints(joints) => joints.iter_mut().map(|own| &mut own.0).for_each(shift),
            Route::Points(points) => points.iter_mut().map(|own| &mut own.0).for_each(shift),
        }
    }
    other.setting.loops.iter_mut().flat_map(|own| &mut own.bodies).for_each(shift);
    setting.tendons.extend(other.setting.tendons);
    setting.loops.extend(other.setting.loops);
    setting
        .exclusions
        .extend(other.setting.exclusions.iter().map(|own| own.map(|body| body + offset)));
    setting.shape_pairs.extend(
        other
            .setting
            .shape_pairs
            .iter()
            .map(|(shapes, law)| (shapes.map(|(body, own)| (body + offset, own)), *law)),
    );
    setting
        .gravity_compensation
        .extend(other.setting.gravity_compensation.iter().map(|(body, own)| (body + offset, *own)));
    setting.fluid = setting.fluid.or(other.setting.fluid);
    first.links.extend(other.links.iter().map(|body| body + offset));
    first.bodies.extend(other.bodies);
    first.ratings.extend(other.ratings);
    first.start.extend(other.start);
    first.mjcf = None;
}
