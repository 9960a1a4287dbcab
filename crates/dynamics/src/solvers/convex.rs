//! Convex compliant contact by Newton's method, the family of MuJoCo and of Drake's SAP (Castro,
//! Permenter and Han 2022).
//!
//! ```text
//! minimise ½ ‖u − u*‖² + Σ ½ λᵢᵀ Rᵢ λᵢ        λᵢ = the point of the cone nearest to R⁻¹(v̂ − vᵢ)
//! Rₙ = 1 / (dt k (dt + τ))        Rₜ = σ w        v̂ = −gap / (dt + τ)
//! ```
//!
//! The answer is unique and found to rounding in a few iterations. The price of convexity is that
//! a sliding body is lifted by μ ‖vₜ‖ (dt + τ). Where a model file gives a contact its own softness,
//! R and v̂ come from that.

use realgap_model::Binder;

use super::shared::{Scratch, Stop, Tally, contact_setting};
use crate::math::{Mat3, Vec3, vec3};
use crate::problem::{Block, Constraint, Problem};
use crate::real::Real;

/// Rₙ is at least this share of a contact's inverse mass: a spring whose period is one step.
const STIFFEST: f64 = 0.025;
/// R of a joint's constraint or a rebound, as a share of its inverse mass.
const RIGID: f64 = 1e-5;
/// A line search ends when the slope has fallen to this share of what it was.
const FLAT_ENOUGH: f64 = 0.05;
const LINE_SEARCH_STEPS: usize = 40;

#[derive(Clone, Copy, Debug)]
pub struct Convex<T> {
    pub stop: Stop,
    pub stiffness: T,
    pub relaxation: T,
    pub slip: T,
}

impl Convex<f64> {
    pub fn read(binder: &mut Binder) -> Self {
        let stop = Stop::read(binder, "convex", 50, 1e-5, "");
        Self {
            stop,
            stiffness: contact_setting(
                binder,
                "convex.stiffness",
                1e6,
                [10.0, 1e12],
                "N/m",
                "k of each contact point",
            ),
            relaxation: contact_setting(
                binder,
                "convex.relaxation",
                1e-3,
                [1e-6, 1.0],
                "s",
                "τ, damping over stiffness",
            ),
            slip: contact_setting(
                binder,
                "convex.slip",
                1e-3,
                [1e-8, 1.0],
                "",
                "σ, how soft friction is while sticking",
            ),
        }
    }
}

/// A block's impulse at some velocity, and K = −∂λ/∂v.
struct Response<T> {
    impulse: Vec3<T>,
    stiffness: Mat3<T>,
}

impl<T: Real> Convex<T> {
    /// The block's 1/Rₜ and 1/Rₙ, and v̂, as x, y and z.
    #[inline(always)]
    fn softness(&self, block: &Block<T>, dt: f64) -> Vec3<T> {
        let mobility = block.mobility();
        let Constraint::Contact { gap, .. } = block.law else {
            return vec3(
                mobility,
                (mobility * RIGID).max(block.compliance[0]).recip(),
                block.target,
            );
        };
        let horizon = self.relaxation + dt;
        let normal =
            (self.stiffness * horizon * dt).min((block.normal_mobility * STIFFEST).recip());
        let [own_normal, own_tangent] = block.compliance;
        let (mut normal, mut tangent, mut target) =
            (normal, (mobility * self.slip).recip(), -gap / horizon);
        if T::any(own_normal.positive()) {
            (normal, tangent, target) = (own_normal.recip(), own_tangent.recip(), block.target);
        }
        // A rebound is imposed rigidly, or the spring would swallow part of it.
        let rebounds = block.rebound.positive();
        let normal = T::select(rebounds, (block.normal_mobility * RIGID).recip(), normal);
        let target = T::select(rebounds, block.rebound, target);
        vec3(tangent, normal, target)
    }

    #[inline(always)]
    fn respond(block: &Block<T>, softness: Vec3<T>, velocity: Vec3<T>) -> Response<T> {
        let Vec3 { x: tangent_gain, y: normal_gain, z: target } = softness;
        let (zero, one) = (target.zero(), target.constant(1.0));
        let trial = vec3(
            -velocity.x * tangent_gain,
            -velocity.y * tangent_gain,
            (target - velocity.z) * normal_gain,
        );
        let friction = match block.law {
            Constraint::Contact { friction, .. } => friction,
            Constraint::Joint { lowest, highest } => {
                let within = lowest.below(trial.z) & trial.z.below(highest);
                return Response {
                    impulse: vec3(zero, zero, trial.z.clamp(lowest, highest)),
                    stiffness: Mat3::diagonal(vec3(zero, zero, normal_gain.only(within))),
                };
            }
        };
        let tangential = trial.tangential();
        let sticks = tangential.below(friction * trial.z);
        // Sliding: λₙ = (yₙ + μ̂ ‖yₜ‖) / (1 + μ μ̂), with μ̂ = μ Rₜ/Rₙ.
        let lift = friction * normal_gain / tangent_gain;
        let share = (friction * lift + 1.0).recip();
        let normal = ((trial.z + lift * tangential) * share).at_least(0.0);
        let per_length = tangential.at_least(1e-100).recip();
        let (x, y) = (trial.x * per_length, trial.y * per_length);
        let (edge, across) = (vec3(friction * x, friction * y, one), vec3(-y, x, zero));
        let along_edge = (normal_gain * share).only(normal.positive());
        let turning = friction * normal * per_length * tangent_gain;
        let sliding = Mat3::outer(edge * along_edge, edge) + Mat3::outer(across * turning, across);
        let sticking = Mat3::diagonal(vec3(tangent_gain, tangent_gain, normal_gain));
        Response {
            impulse: Vec3::select(sticks, trial, edge * normal),
            stiffness: Mat3 {
                x: Vec3::select(sticks, sticking.x, sliding.x),
                y: Vec3::select(sticks, sticking.y, sliding.y),
                z: Vec3::select(sticks, sticking.z, sliding.z),
            },
        }
    }

    #[inline(always)]
    pub fn solve(&self, problem: &mut Problem<T>, scratch: &mut Scratch<T>, tally: &mut Tally<T>) {
        let zero = self.slip.zero();
        let mut working = !zero.positive();
        for iteration in 0..=self.stop.iterations {
            working = working & self.find_descent(problem, scratch);
            if !T::any(working) || iteration == self.stop.iterations {
                break;
            }
            tally.iterate(working);
            if iteration == 0 {
                scratch.system.plan(problem);
            }
            let Problem { blocks, segments, .. } = &*problem;
            scratch.system.set_identity(zero);
            for (block, [velocity, _]) in blocks.iter().zip(&scratch.blocks) {
                let response = Self::respond(block, self.softness(block, problem.dt), *velocity);
                scratch.system.add(block, segments, &response.stiffness);
            }
            scratch.system.factor();
            scratch.system.solve();
            let length = self.search_line(problem, scratch, working);
            let direction = scratch.system.vector.as_flattened();
            for (u, along) in problem.change.as_flattened_mut().iter_mut().zip(direction) {
                *u += (*along * length).only(working);
            }
        }
        tally.give_up(working);
    }

    /// Sets the impulses and velocities from u, and the system's vector to minus the gradient,
    /// u* + Gᵀλ − u. Returns the lanes in which that is not yet small.
    #[inline(always)]
    fn find_descent(&self, problem: &mut Problem<T>, scratch: &mut Scratch<T>) -> T::Mask {
        let Problem { blocks, segments, free, change, dt, .. } = problem;
        scratch.system.set_vector(free);
        scratch.blocks.clear();
        for block in blocks.iter_mut() {
            let velocity = block.velocity(segments, change);
            block.impulse = Self::respond(block, self.softness(block, *dt), velocity).impulse;
            block.push(segments, block.impulse, &mut scratch.system.vector);
            scratch.blocks.push([velocity; 2]);
        }
        let (mut imbalance, mut scale) = (self.slip.zero(), self.slip.constant(1e-12));
        let descent = scratch.system.vector.as_flattened_mut();
        for ((descent, u), free) in
            descent.iter_mut().zip(change.as_flattened()).zip(free.as_flattened())
        {
            *descent -= *u;
            imbalance += *descent * *descent;
            scale += (*u - *free) * (*u - *free);
        }
        (scale * self.stop.tolerance.powi(2)).below(imbalance)
    }

    /// The step length, at most 1, where the cost stops falling along the system's vector: Newton's
    /// method on the slope, kept within a shrinking bracket.
    #[inline(always)]
    fn search_line(
        &self,
        problem: &Problem<T>,
        scratch: &mut Scratch<T>,
        mut searching: T::Mask,
    ) -> T {
        let Problem { blocks, segments, free, change, dt, .. } = problem;
        let (zero, direction) = (self.slip.zero(), &scratch.system.vector);
        let (mut inertial_slope, mut inertial_curvature) = (zero, zero);
        let offsets = change.as_flattened().iter().zip(free.as_flattened());
        for (along, (u, free)) in direction.as_flattened().iter().zip(offsets) {
            inertial_slope += *along * (*u - *free);
            inertial_curvature += *along * *along;
        }
        let mut first_slope = inertial_slope;
        for (block, [_, along]) in blocks.iter().zip(&mut scratch.blocks) {
            *along = block.velocity_change(segments, direction);
            first_slope -= along.dot(block.impulse);
        }
        let flat = first_slope.abs() * FLAT_ENOUGH;
        let (mut low, mut high, mut length) = (zero, zero.constant(1.0), zero.constant(1.0));
        for _ in 0..LINE_SEARCH_STEPS {
            let (mut slope, mut curvature) =
                (inertial_slope + inertial_curvature * length, inertial_curvature);
            for (block, [velocity, along]) in blocks.iter().zip(&scratch.blocks) {
                let response =
                    Self::respond(block, self.softness(block, *dt), *velocity + *along * length);
                slope -= along.dot(response.impulse);
                curvature += along.dot(response.stiffness.apply(*along));
            }
            let too_far = slope.positive();
            (low, high) = (T::select(too_far, low, length), T::select(too_far, length, high));
            searching = searching & flat.below(slope.abs()) & low.below(high);
            if !T::any(searching) {
                break;
            }
            let newton = length - slope / curvature;
            let next =
                T::select(low.below(newton) & newton.below(high), newton, (low + high) * 0.5);
            length = T::select(searching, next, length);
        }
        length
    }
}
