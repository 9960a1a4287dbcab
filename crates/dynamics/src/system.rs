//! The public face of the kernels: one world in plain numbers, or several in SIMD lanes.

use fearless_simd::{Level, Simd, SimdBase, f64x8};
use realgap_model::{Contact, JointKind, Pose, Result, Scene, State};

use crate::integrator::{Integrator, Motion};

use crate::real::{LANES, Real, on_cpu};
use crate::settings::Settings;

use crate::solvers::Solver;
use crate::stepper::Stepper;

/// A solver's work in one world since the last reset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Work {
    /// Iterations over all solves.
    pub iterations: u64,
    /// Solves that stopped at the iteration limit.
    pub unconverged: u64,
}

/// Some worlds being stepped.
pub trait System: Send {
    /// Starts again from one state for each world.
    fn reset(&mut self, starts: &[&State]);
    /// Starts those worlds again that are given a state. The others go on as they were.
    fn reset_some(&mut self, starts: &[Option<&State>]);
    /// Takes `count` steps, with a command for each step, motor and world, worlds varying fastest.
    fn advance(&mut self, count: usize, commands: &[f64]);
    /// Appends `world_from_body` for each body and world, worlds varying fastest. All poses of a
    /// world that has blown up are NaN.
    fn poses(&mut self, bodies: &[usize], poses: &mut Vec<Pose>);
    /// Position and velocity of a body's revolute or prismatic joint.
    fn joint(&self, world: usize, body: usize) -> (f64, f64);
    /// What each motor exerted in the last step, in N·m or N.
    fn efforts(&self, world: usize, efforts: &mut [f64]);
    /// The state of every joint.
    fn state(&self, world: usize) -> State;
    /// The contacts of the last step.
    fn contacts(&self, world: usize) -> Vec<Contact>;
    /// The solver's work.
    fn work(&self, world: usize) -> Work;
}

/// Builds a simulator of 1 to [`LANES`] worlds, on the widest instruction set of this processor.
/// The scenes must have the [`crate::same_structure`], and the settings be able to share.
pub fn system(scenes: &[&Scene], settings: &[Settings], dt: f64) -> Result<Box<dyn System>> {
    assert!((1..=LANES).contains(&scenes.len()) && scenes.len() == settings.len());
    scenes.iter().zip(settings).try_for_each(|(scene, settings)| settings.check(scene))?;
    fn zero<S: Simd>(simd: S) -> f64x8<S> {
        f64x8::splat(simd, 0.0)
    }
    if scenes.len() == 1 {
        return Worlds::boxed(0.0, scenes, settings, dt);
    }
    let level = Level::new();
    #[cfg(target_arch = "x86_64")]
    {
        if let Some(simd) = level.as_avx512() {
            Worlds::boxed(zero(simd), scenes, settings, dt)
        } else if let Some(simd) = level.as_avx2() {
            Worlds::boxed(zero(simd), scenes, settings, dt)
        } else {
            Worlds::boxed(zero(level.as_sse2().expect("x86-64 has SSE2")), scenes, settings, dt)
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    fearless_simd::dispatch!(level, simd => Worlds::boxed(zero(simd), scenes, settings, dt))
}

/// The name of the instruction set that batches use on this processor.
pub fn instruction_set() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    match Level::new() {
        Level::Avx512(_) => return "AVX-512",
        Level::Avx2(_) => return "AVX2",
        _ => {}
    }
    if cfg!(target_arch = "aarch64") { "NEON" } else { "baseline" }
}

struct Worlds<T: Real> {
    stepper: Stepper<T>,
    motion: Motion<T>,
    integrator: Integrator,
    kinds: Vec<JointKind>,
    count: usize,
}

impl<T: Real> Worlds<T> {
    fn boxed(
        zero: T,
        scenes: &[&Scene],
        settings: &[Settings],
        dt: f64,
    ) -> Result<Box<dyn System>> {
        let solvers: Vec<_> = settings.iter().map(|settings| settings.solver).collect();
        let stepper = Stepper::new(zero, scenes, Solver::gather(zero, &solvers), dt)?;
        Ok(Box::new(Self {
            motion: Motion::new(&stepper.mechanism),
            stepper,
            integrator: settings[0].integrator,
            kinds: scenes[0].bodies.iter().map(|body| body.joint.kind).collect(),
            count: scenes.len(),
        }))
    }

    #[inline(always)]
    fn take_steps(&mut self, count: usize, mut commands: &[f64]) {
        for _ in 0..count {
            for command in &mut self.stepper.commands {
                let (lanes, rest) = commands.split_at(self.count);
                (*command, commands) = (command.load(lanes), rest);
            }
            self.motion.step(self.integrator, &mut self.stepper);
        }
    }

    /// Zero in a healthy lane, and NaN in one that has blown up.
    #[inline(always)]
    fn poison(&self) -> T {
        let mut poison = self.stepper.mechanism.zero;
        for position in &self.motion.now.positions {
            poison += *position * 0.0;
        }
        poison
    }
}

impl<T: Real> System for Worlds<T> {
    fn reset(&mut self, starts: &[&State]) {
        self.stepper.reset();
        for lane in 0..T::LANES {
            let world = lane.min(self.count - 1);
            self.motion.now.write(&self.stepper.mechanism, lane, world, starts[world]);
        }
    }

    fn reset_some(&mut self, starts: &[Option<&State>]) {
        let zero = self.stepper.mechanism.zero;
        self.stepper.forget(zero.gather(starts, |start| f64::from(start.is_none())));
        for lane in 0..T::LANES {
            let world = lane.min(self.count - 1);
            if let Some(start) = starts[world] {
                self.motion.now.write(&self.stepper.mechanism, lane, world, start);
            }
        }
    }

    fn efforts(&self, world: usize, efforts: &mut [f64]) {
        for (effort, memory) in efforts.iter_mut().zip(&self.stepper.motors) {
            *effort = memory.effort.lanes()[world];
        }
    }

    fn advance(&mut self, count: usize, commands: &[f64]) {
        on_cpu!(self.stepper.mechanism.zero, self.take_steps(count, commands));
    }

    fn poses(&mut self, bodies: &[usize], poses: &mut Vec<Pose>) {
        self.stepper.place_links(&self.motion.now);
        self.stepper.is_placed = true;
        let Stepper { mechanism, smooth, .. } = &self.stepper;
        let poison = on_cpu!(mechanism.zero, self.poison());
        for &body in bodies {
            let frame = &smooth.links[mechanism.link_of_body[body]].world_from_link;
            for (world, link_from_body) in mechanism.link_from_body.iter().enumerate() {
                let mut pose = frame.lane(world) * link_from_body[body];
                pose.translation.vector.add_scalar_mut(poison.lanes()[world]);
                poses.push(pose);
            }
        }
    }

    fn joint(&self, world: usize, body: usize) -> (f64, f64) {
        self.motion.now.read(&self.stepper.mechanism, world, body, self.kinds[body]).axis()
    }

    fn state(&self, world: usize) -> State {
        let read = |(body, kind): (usize, &JointKind)| {
            self.motion.now.read(&self.stepper.mechanism, world, body, *kind)
        };
        self.kinds.iter().enumerate().map(read).collect()
    }

    fn contacts(&self, world: usize) -> Vec<Contact> {
        let collision = &self.stepper.collision;
        (collision.last.contacts.iter())
            .filter(|contact| T::holds(contact.active, world))
            .map(|contact| Contact {
                bodies: collision.pairs[contact.key.0].bodies,
                point: contact.point.lane(world),
                normal: contact.normal.lane(world),
                gap: contact.gap.lanes()[world],
                impulse: contact.impulse.lane(world),
            })
            .collect()
    }

    fn work(&self, world: usize) -> Work {
        let tally = &self.stepper.tally;
        Work {
            iterations: tally.iterations.lanes()[world] as u64,
            unconverged: tally.unconverged.lanes()[world] as u64,
        }
    }
}
