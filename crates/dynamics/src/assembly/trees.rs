//! A tree's own equations: its effective mass, its free motion, and the rows of its joints and tendons.

use super::{Assembly, Slot, TENDON_ROWS, row_offsets};
use crate::joints::{JOINT_ROWS, Row};
use crate::problem::{Segment, Sums, add_multiple};
use crate::real::Real;
use crate::stage::{BAUMGARTE_FACTOR, Stage};

/// A loop gives by this share of its inverse mass, since a flat one has rows that repeat others.
const LOOP_COMPLIANCE: f64 = 1e-4;

impl<T: Real> Assembly<T> {
    /// Adds a tree: factors A = M + armature + dt (damping + motor gain), and finds u* = L⁻¹ dt τ.
    #[inline(always)]
    pub fn add_tree(&mut self, stage: &Stage<T>, index: usize) {
        let Stage { mechanism, smooth, .. } = *stage;
        let (tree, dt) = (&mechanism.trees[index], self.problem.dt);
        let first = self.problem.free.len();
        self.first_chunks[index] = first;
        let (biases, _) = smooth.bias.as_chunks::<6>();
        for bias in &biases[tree.chunks()] {
            let mut impulse = *bias;
            for k in 0..6 {
                impulse[k] = bias[k] * -dt;
                if let Some(inverse_root) = &tree.lone {
                    impulse[k] = impulse[k] * inverse_root[k];
                }
            }
            self.problem.free.push(impulse);
        }
        self.dampers.open(index, tree.chunks().len());
        if tree.lone.is_some() {
            return;
        }
        let free = self.problem.free[first..].as_flattened_mut();
        let diagonal = &mut self.diagonal[tree.dofs.clone()];
        let damped = if self.problem.explicit { &stage.at.velocities } else { stage.start };
        for joint in &mechanism.joints[tree.joints.clone()] {
            let mut effort = -joint.damping * damped.as_flattened()[joint.dof]
                - joint.friction * stage.sliding[joint.dof];
            let mut drag = joint.damping * stage.implicitness;
            if let Some([stiffness, rest]) = joint.spring {
                effort += stiffness * (rest - joint.position(stage));
            }
            if let Some(motor) = &joint.motor {
                let (position, velocity) =
                    (stage.at.positions[joint.position], stage.start.as_flattened()[joint.dof]);
                let [push, gain] = motor.load(stage.commands, stage.motors, position, velocity);
                (effort, drag) = (effort + push, drag + gain);
            }
            let dof = joint.dof - tree.dofs.start;
            diagonal[dof] = joint.armature + drag * dt;
            free[dof] += effort * dt;
        }
        for own in tree.tendons.clone() {
            let (tendon, stretch) = (&mechanism.tendons[own], &stage.tendons[own]);
            let rest = stretch.length.clamp(tendon.slack[0], tendon.slack[1]);
            let mut effort = tendon.stiffness * (rest - stretch.length)
                - tendon.damping * stretch.rate(tree, damped);
            let mut drag = tendon.damping * stage.implicitness;
            for motor in &tendon.motors {
                let [push, gain] = motor.load(
                    stage.commands,
                    stage.motors,
                    stretch.length,
                    stretch.rate(tree, stage.start),
                );
                (effort, drag) = (effort + push, drag + gain);
            }
            for (free, weight) in free.iter_mut().zip(&stretch.gradient) {
                *free += *weight * (effort * dt);
            }
            self.gains[own] = (drag * dt).at_least(0.0);
        }
        self.factors.factor(mechanism, smooth, tree, diagonal, free);
        for own in tree.tendons.clone() {
            if mechanism.tendons[own].drags {
                self.set_spare_to_tendon(stage, index, own);
                let row = self.spare[..tree.chunks().len()].iter().copied();
                self.dampers.add(index, row, self.gains[own], mechanism.zero);
            }
        }
        self.close_loops(stage, index);
        self.add_joint_rows(stage, index);
        self.add_tendon_rows(stage, index);
    }

    #[inline(always)]
    fn add_joint_rows(&mut self, stage: &Stage<T>, index: usize) {
        let tree = &stage.mechanism.trees[index];
        for own in tree.joints.clone() {
            let joint = &stage.mechanism.joints[own];
            if joint.limits.is_none()
                && joint.gearing.is_none()
                && !T::any(joint.friction.positive())
            {
                continue;
            }
            for slot in 0..JOINT_ROWS {
                let Some((row, weights)) = joint.row(stage, slot, self.problem.dt) else {
                    continue;
                };
                let number = JOINT_ROWS * own + slot;
                let mut block = self.row_block(&row, stage.impulses[number]);
                let mut columns = self.columns(stage, index);
                for (dof, weight) in weights.into_iter().flatten() {
                    let weight = (weight * row.sign).only(row.active);
                    block.start_velocity.z += weight * stage.start.as_flattened()[dof];
                    columns.add_effort(dof, weight);
                }
                self.finish_block(block, Slot::Row(number));
            }
        }
    }

    #[inline(always)]
    fn add_tendon_rows(&mut self, stage: &Stage<T>, index: usize) {
        let (mechanism, dt) = (stage.mechanism, self.problem.dt);
        let tree = &mechanism.trees[index];
        for own in tree.tendons.clone() {
            let (tendon, stretch) = (&mechanism.tendons[own], &stage.tendons[own]);
            let limit = match &tendon.limits {
                Some(limits) => {
                    Row::limiting(limits, stretch.length, stretch.rate(tree, stage.start), dt)
                }
                None => None,
            };
            for (slot, row) in [limit, Row::rubbing(tendon.friction * dt)].into_iter().enumerate() {
                let Some(row) = row else { continue };
                let sign = row.sign.only(row.active);
                let number = row_offsets(mechanism)[0] + TENDON_ROWS * own + slot;
                let mut block = self.row_block(&row, stage.impulses[number]);
                block.start_velocity.z = stretch.rate(tree, stage.start) * sign;
                self.set_spare_to_tendon(stage, index, own);
                for (chunk, z) in self.spare[..tree.chunks().len()].iter().enumerate() {
                    let (chunk, mut row) = (self.first_chunks[index] + chunk, [mechanism.zero; 6]);
                    add_multiple(&mut row, z, sign);
                    self.problem.segments.push(Segment { chunk, row });
                }
                self.finish_block(block, Slot::Row(number));
            }
        }
    }

    /// Sets `spare` to L⁻¹ of a tendon's gradient, in the bare tree.
    #[inline(always)]
    fn set_spare_to_tendon(&mut self, stage: &Stage<T>, index: usize, tendon: usize) {
        let (tree, gradient) = (&stage.mechanism.trees[index], &stage.tendons[tendon].gradient);
        let spare = self.spare[..tree.chunks().len()].as_flattened_mut();
        spare.fill(stage.mechanism.zero);
        spare[..gradient.len()].copy_from_slice(gradient);
        self.factors.forward(stage.mechanism, stage.smooth, tree, spare);
    }

    /// Holds each loop of the last tree by stiff dampers, which aim to pull it closed.
    #[inline(always)]
    fn close_loops(&mut self, stage: &Stage<T>, index: usize) {
        let Stage { mechanism, smooth, .. } = *stage;
        let (zero, first) = (mechanism.zero, self.problem.segments.len());
        let pull = zero.constant(-BAUMGARTE_FACTOR / self.problem.dt);
        for closure in &mechanism.loops[mechanism.trees[index].loops.clone()] {
            for half in 0..1 + usize::from(closure.is_weld) {
                let (error, forces) = closure.error(half == 1, smooth);
                let links = [closure.frames[0].0, closure.frames[1].0];
                let velocity = self.columns(stage, index).set_forces(links, &forces, stage.start);
                let segments = self.problem.segments[first..].as_chunks::<3>().0;
                let mut sums = [Sums::new(zero); 3];
                for own in segments {
                    for axis in 0..3 {
                        sums[axis].add(&own[axis].row, &own[axis].row);
                    }
                }
                let mobility = sums[0].total().max(sums[1].total()).max(sums[2].total());
                let gain = (mobility.at_least(1e-12) * LOOP_COMPLIANCE).recip();
                for (axis, change) in (error * pull - velocity).array().into_iter().enumerate() {
                    let row = segments.iter().map(|own| own[axis].row);
                    self.dampers.add(index, row, gain, change);
                }
                self.problem.segments.truncate(first);
            }
        }
    }
}
