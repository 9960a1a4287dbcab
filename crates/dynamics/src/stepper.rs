//! The change of velocity over one step, from the forces at one state.

use realgap_model::{Result, Scene};

use crate::assembly::Assembly;
use crate::collision::Collision;
use crate::coordinates::Coordinates;
use crate::islands::Islands;
use crate::joints::{JointMemory, revise_saturation};
use crate::math::Mat3;
use crate::mechanism::{Chunk, Mechanism};
use crate::real::{Real, on_cpu};
use crate::smooth::Smooth;
use crate::solvers::{Scratch, Solver, Tally};
use crate::stage::Stage;

/// Slower impacts, in m/s, do not bounce, so that a bouncing body comes to rest.
const RESTITUTION_THRESHOLD: f64 = 0.05;
/// How often a step is solved again because a motor reached or left its effort limit.
const SATURATION_ROUNDS: usize = 12;

pub struct Stepper<T: Real> {
    pub mechanism: Mechanism<T>,
    pub smooth: Smooth<T>,
    pub collision: Collision<T>,
    pub commands: Vec<T>,
    /// The answer: Δv.
    pub change: Vec<Chunk<T>>,
    pub tally: Tally<T>,
    pub dt: f64,
    islands: Islands,
    assembly: Assembly<T>,
    pub memory: Vec<JointMemory<T>>,
    solver: Solver<T>,
    scratch: Scratch<T>,
}

impl<T: Real> Stepper<T> {
    pub fn new(zero: T, scenes: &[&Scene], solver: Solver<T>, dt: f64) -> Result<Self> {
        let mechanism = Mechanism::new(zero, scenes);
        let collision = Collision::new(&mechanism, scenes)?;
        let most_contacts = collision.contacts.capacity();
        let assembly = Assembly::new(&mechanism, most_contacts, dt);
        Ok(Self {
            smooth: Smooth::new(&mechanism),
            commands: vec![zero; scenes[0].motors.len()],
            change: mechanism.zero_velocities(),
            tally: Tally::new(zero),
            islands: Islands::new(mechanism.trees.len(), most_contacts),
            memory: vec![JointMemory::new(zero); mechanism.joints.len()],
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
        self.memory.fill(JointMemory::new(zero));
        self.tally = Tally::new(zero);
    }

    /// Forgets the earlier steps of the lanes in which `kept` is 0, and of no others.
    pub fn forget(&mut self, kept: T) {
        let kept = kept.positive();
        self.collision.forget(kept);
        for memory in &mut self.memory {
            memory.saturation = memory.saturation.only(kept);
            memory.effort = memory.effort.only(kept);
            memory.impulses = memory.impulses.map(|impulse| impulse.only(kept));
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
        self.place_links(at);
        on_cpu!(zero, self.smooth.mass_matrix_and_bias(&self.mechanism, at));
        on_cpu!(zero, self.find_contacts());
        for island in 0..self.mechanism.trees.len() {
            if self.islands.exists(island) {
                on_cpu!(zero, self.solve_island(island, at, start, implicitness));
            }
        }
    }

    #[inline(always)]
    fn find_contacts(&mut self) {
        let (links, gravity) = (&self.mechanism.links, self.mechanism.gravity.taxicab());
        self.collision.find(
            &self.smooth.links,
            gravity,
            self.dt,
            self.solver.lookahead(gravity.constant(self.dt)),
        );
        let Collision { contacts, pairs, .. } = &self.collision;
        self.islands.find(contacts.len(), |contact| {
            let [a, b] = pairs[contacts[contact].key.0].links;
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
        let Self { mechanism, smooth, collision, commands, assembly, memory, .. } = self;
        let stage = Stage { mechanism, smooth, at, start, implicitness, commands };
        for _ in 0..SATURATION_ROUNDS {
            assembly.begin(&stage);
            for tree in self.islands.trees(island) {
                assembly.add_tree(&stage, tree, memory);
            }
            for contact in self.islands.contacts(island) {
                let contact = &collision.contacts[contact];
                assembly.add_contact(&stage, &collision.pairs[contact.key.0], contact);
            }
            assembly.problem.apply_impulses();
            if !assembly.problem.blocks.is_empty() {
                self.solver.solve(&mut assembly.problem, &mut self.scratch, &mut self.tally);
            }
            let mut revised = false;
            for index in self.islands.trees(island) {
                let tree = &mechanism.trees[index];
                assembly.read_change(tree, index, &mut self.change);
                for index in tree.joints.clone() {
                    let joint = &mechanism.joints[index];
                    let velocity =
                        start.as_flattened()[joint.dof] + self.change.as_flattened()[joint.dof];
                    revised |=
                        T::any(revise_saturation(&stage, joint, velocity, &mut memory[index]));
                }
            }
            if !revised {
                break;
            }
        }
        self.remember_impulses(island);
    }

    /// Keeps the impulses as the next warm start. An impact closes its gap in this step, and
    /// leaves the speed at which it must rebound in the next.
    #[inline(always)]
    fn remember_impulses(&mut self, island: usize) {
        let Assembly { problem, joint_blocks, .. } = &self.assembly;
        let (of_joints, of_contacts) = problem.blocks.split_at(joint_blocks.len());
        for tree in self.islands.trees(island) {
            for memory in &mut self.memory[self.mechanism.trees[tree].joints.clone()] {
                memory.impulses = [self.mechanism.zero; 3];
            }
        }
        for (&(joint, slot), block) in joint_blocks.iter().zip(of_joints) {
            self.memory[joint].impulses[slot] = block.impulse.z;
        }
        for (contact, block) in self.islands.contacts(island).zip(of_contacts) {
            let contact = &mut self.collision.contacts[contact];
            contact.impulse =
                Mat3::around(contact.normal).apply(block.impulse).only(contact.active);
            let approach = -block.start_velocity.z;
            let hit = block.impulse.z.positive() & (approach - RESTITUTION_THRESHOLD).positive();
            let restitution = self.collision.pairs[contact.key.0].restitution;
            contact.rebound = (approach * restitution).only(hit & !block.rebound.positive());
        }
    }
}
