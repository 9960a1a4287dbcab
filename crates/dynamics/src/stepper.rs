//! The change of velocity over one step, from the forces at one state.

use realgap_model::{IMPACT_SPEED, Result, Scene};

use crate::assembly::{Assembly, Slot, row_offsets};
use crate::collision::{Collision, Touches};
use crate::coordinates::Coordinates;
use crate::couplings::Stretch;
use crate::islands::Islands;
use crate::math::{Mat3, Vec3};
use crate::mechanism::{Chunk, Mechanism};
use crate::motors::MotorMemory;
use crate::real::{Real, on_cpu};
use crate::smooth::Smooth;
use crate::solvers::{Scratch, Solver, Tally};
use crate::stage::Stage;

/// How often a step is solved again because a motor reached or left its effort limit, or a joint that
/// was taken to slide turned back.
const MOST_ROUNDS: usize = 12;

pub struct Stepper<T: Real> {
    pub mechanism: Mechanism<T>,
    pub smooth: Smooth<T>,
    pub collision: Collision<T>,
    pub commands: Vec<T>,
    /// The answer: Δv.
    pub change: Vec<Chunk<T>>,
    /// While any manifold has an excess overlap, the velocities that move bodies out of it.
    pub easing: Vec<Chunk<T>>,
    pub is_easing: bool,
    pub tally: Tally<T>,
    pub dt: f64,
    /// Whether the links are already placed for the next solve.
    pub is_placed: bool,
    islands: Islands,

    assembly: Assembly<T>,
    pub motors: Vec<MotorMemory<T>>,
    tendons: Vec<Stretch<T>>,
    /// The impulse of each row in the last solve, and in this one.
    impulses: [Vec<T>; 2],
    /// See [`Stage::sliding`].
    sliding: Vec<T>,
    solver: Solver<T>,
    scratch: Scratch<T>,
}

impl<T: Real> Stepper<T> {
    pub fn new(zero: T, scenes: &[&Scene], solver: Solver<T>, dt: f64) -> Result<Self> {
        let mechanism = Mechanism::new(zero, scenes);
        let collision = Collision::new(&mechanism, scenes)?;
        let most_manifolds = collision.now.manifolds.capacity();
        let smooth = Smooth::new(&mechanism);
        let assembly = Assembly::new(&mechanism, &smooth, collision.now.contacts.capacity(), dt);
        let stretches = mechanism.trees.iter().flat_map(|tree| {
            vec![
                Stretch { length: zero, gradient: vec![zero; tree.dofs.len()] };
                tree.tendons.len()
            ]
        });
        Ok(Self {
            smooth,
            commands: vec![zero; scenes[0].motors.len()],
            change: mechanism.zero_velocities(),
            easing: mechanism.zero_velocities(),
            is_easing: false,
            is_placed: false,
            tally: Tally::new(zero),
            islands: Islands::new(mechanism.trees.len(), most_manifolds),
            motors: vec![MotorMemory { saturation: zero, effort: zero }; scenes[0].motors.len()],
            sliding: vec![zero; mechanism.dof_parents.len()],
            tendons: stretches.collect(),
            impulses: [(); 2].map(|()| vec![zero; row_offsets(&mechanism)[1]]),
            scratch: Scratch::new(
                matches!(solver, Solver::Admm(_) | Solver::Convex(_)),
                &assembly.problem,
            ),
            dt,
            assembly,
            solver,
            collision,
            mechanism,
        })
    }

    pub fn reset(&mut self) {
        let zero = self.mechanism.zero;
        self.collision.reset();
        self.is_placed = false;
        self.motors.fill(MotorMemory { saturation: zero, effort: zero });
        self.impulses[0].fill(zero);
        self.change.fill([zero; 6]);
        self.tally = Tally::new(zero);
    }

    /// Forgets the earlier steps of the lanes in which `kept` is 0, and of no others.
    pub fn forget(&mut self, kept: T) {
        let kept = kept.positive();
        self.collision.forget(kept);
        self.is_placed = false;
        for own in self.impulses[0].iter_mut().chain(self.change.as_flattened_mut()) {
            *own = own.only(kept);
        }
        for memory in &mut self.motors {
            memory.saturation = memory.saturation.only(kept);
            memory.effort = memory.effort.only(kept);
        }
        self.tally.iterations = self.tally.iterations.only(kept);
        self.tally.unconverged = self.tally.unconverged.only(kept);
    }

    pub fn place_links(&mut self, at: &Coordinates<T>) {
        on_cpu!(self.mechanism.zero, self.smooth.place_links(&self.mechanism, at));
    }

    /// Finds `change` for a step that began at the velocities `start`, with forces taken `at` a
    /// state within it.
    pub fn solve(&mut self, at: &Coordinates<T>, start: &[Chunk<T>], implicitness: f64) {
        let zero = self.mechanism.zero;
        if !std::mem::take(&mut self.is_placed) {
            self.place_links(at);
        }
        on_cpu!(zero, self.smooth.inertias_and_bias(&self.mechanism, at, implicitness == 1.0));
        on_cpu!(zero, self.find_contacts());
        if !self.tendons.is_empty() {
            on_cpu!(zero, self.measure_tendons(at));
        }
        self.impulses[1].fill(zero);
        on_cpu!(zero, self.foresee_sliding(start));
        for island in 0..self.mechanism.trees.len() {
            if self.islands.exists(island) {
                on_cpu!(zero, self.solve_island(island, at, start, implicitness));
            }
        }
        self.impulses.swap(0, 1);
    }

    #[inline(always)]
    fn foresee_sliding(&mut self, start: &[Chunk<T>]) {
        let (velocities, changes) = (start.as_flattened(), self.change.as_flattened());
        for joint in &self.mechanism.joints {
            self.sliding[joint.dof] =
                joint.expected_sliding(velocities[joint.dof], changes[joint.dof]);
        }
    }

    #[inline(always)]
    fn measure_tendons(&mut self, at: &Coordinates<T>) {
        let Self { mechanism, smooth, tendons, .. } = self;
        for tree in &mechanism.trees {
            for own in tree.tendons.clone() {
                tendons[own].measure(&mechanism.tendons[own], tree, mechanism, smooth, at);
            }
        }
    }

    #[inline(always)]
    fn find_contacts(&mut self) {
        let (links, gravity) = (&self.mechanism.links, self.mechanism.gravity.norm());
        self.collision.find(
            &self.smooth.links,
            gravity,
            self.dt,
            self.solver.needs(gravity.constant(self.dt)),
        );
        let Collision { now: Touches { manifolds, .. }, pairs, .. } = &self.collision;
        self.is_easing = false;
        for manifold in manifolds {
            self.is_easing |= T::any(manifold.excess.positive());
        }
        self.islands.find(manifolds.len(), |number| {
            let [a, b] = pairs[manifolds[number].pair].links;
            [links[a].tree, links[b].tree]
        });
    }

    #[inline(always)]
    fn solve_island(
        &mut self,
        island: usize,
        at: &Coordinates<T>,
        start: &[Chunk<T>],
        implicitness: f64,
    ) {
        let Self {
            mechanism, smooth, collision, commands, assembly, motors, tendons, sliding, ..
        } = self;
        let (impulses, may_be_soft) = (&self.impulses[0], matches!(self.solver, Solver::Convex(_)));
        // Only the last round counts as work, since another lane may have caused the others.
        let earlier_work = self.tally;
        for _ in 0..MOST_ROUNDS {
            self.tally = earlier_work;
            let stage = Stage {
                mechanism,
                smooth,
                at,
                start,
                implicitness,
                commands,
                motors,
                tendons,
                impulses,
                sliding,
            };
            assembly.begin(&stage);
            for tree in self.islands.trees(island) {
                assembly.add_tree(&stage, tree);
            }
            for number in self.islands.manifolds(island) {
                assembly.add_manifold(&stage, collision, number, may_be_soft);
            }
            assembly.finish(self.islands.trees(island));
            if !assembly.problem.blocks.is_empty() {
                self.solver.solve(&mut assembly.problem, &mut self.scratch, &mut self.tally);
            }
            let mut revised = false;
            for index in self.islands.trees(island) {
                let tree = &mechanism.trees[index];
                assembly.read_change(mechanism, smooth, index, &mut self.change);
                for joint in &mechanism.joints[tree.joints.clone()] {
                    let velocity =
                        start.as_flattened()[joint.dof] + self.change.as_flattened()[joint.dof];
                    let turns_back = (-sliding[joint.dof] * velocity).positive();
                    sliding[joint.dof] = sliding[joint.dof].only(!turns_back);
                    revised |= T::any(turns_back);
                    let Some(motor) = &joint.motor else { continue };
                    revised |=
                        motor.revise(commands, motors, at.positions[joint.position], velocity);
                }
                for own in tree.tendons.clone() {
                    let rate =
                        tendons[own].rate(tree, start) + tendons[own].rate(tree, &self.change);
                    for motor in &mechanism.tendons[own].motors {
                        revised |= motor.revise(commands, motors, tendons[own].length, rate);
                    }
                }
            }
            if !revised {
                break;
            }
        }
        self.remember_impulses(island);
        if self.is_easing {
            self.assembly.ask_for_easing(&self.collision.now);
            Solver::push_apart(&mut self.assembly.problem, &mut self.scratch, self.mechanism.zero);
            for index in self.islands.trees(island) {
                self.assembly.read_change(&self.mechanism, &self.smooth, index, &mut self.easing);
            }
        }
    }

    /// Keeps the impulses as the next warm start. An impact closes its gap in this step, and
    /// leaves the speed at which it must rebound in the next.
    #[inline(always)]
    fn remember_impulses(&mut self, island: usize) {
        let (Assembly { problem, slots, .. }, zero) = (&self.assembly, self.mechanism.zero);
        let Collision { now: Touches { contacts, manifolds }, pairs, .. } = &mut self.collision;
        for number in self.islands.manifolds(island) {
            let manifold = &mut manifolds[number];
            manifold.moment = Vec3::repeat(zero);
            // Only a contact with a law of its own can be without a block.
            if pairs[manifold.pair].law.is_some() {
                for contact in &mut contacts[manifold.contacts.clone()] {
                    (contact.impulse, contact.rebound) = (Vec3::repeat(zero), zero);
                }
            }
        }
        for (slot, block) in slots.iter().zip(&problem.blocks) {
            match *slot {
                Slot::Row(row) => self.impulses[1][row] = block.impulse.z,
                Slot::Moment { manifold, axis } => {
                    manifolds[manifold].moment += self.assembly.moment_axes[axis] * block.impulse.z
                }
                Slot::Contact { number, .. } => {
                    let contact = &mut contacts[number];
                    contact.impulse =
                        Mat3::around(contact.normal).apply(block.impulse).only(contact.active);
                    let approach = -block.start_velocity.z;
                    let hit = block.impulse.z.positive() & (approach - IMPACT_SPEED).positive();
                    let restitution = pairs[contact.key.0].restitution;
                    contact.rebound =
                        (approach * restitution).only(hit & !block.rebound.positive());
                }
            }
        }
    }
}
