//! Our own four engines: the methods of `realgap-dynamics` behind the [`Engine`] trait.

use std::sync::Arc;

use realgap_dynamics::{LANES, Method, Settings, Simulator, same_structure, simulator};
use realgap_model::{Binder, Contact, Parameter, Pose, Result, State};

use crate::{Engine, Simulation, SolverStats, Steps, World};

/// `pgs`, `admm`, `convex` and `compliant`.
pub fn native_engines() -> Vec<Arc<dyn Engine>> {
    let engine = |name, method, summary| Arc::new(Native { name, method, summary }) as _;
    vec![
        engine("pgs", Method::Pgs, "rigid contact by projected Gauss-Seidel"),
        engine("admm", Method::Admm, "exact rigid Coulomb contact by ADMM"),
        engine("convex", Method::Convex, "convex compliant contact by Newton's method"),
        engine("compliant", Method::Compliant, "Hunt-Crossley contact with regularised friction"),
    ]
}

struct Native {
    name: &'static str,
    method: Method,
    summary: &'static str,
}

impl Native {
    fn settings(&self, world: &World) -> Settings {
        Settings::read(self.method, &mut Binder::new(world.values))
    }
}

impl Engine for Native {
    fn name(&self) -> &str {
        self.name
    }

    fn summary(&self) -> &str {
        self.summary
    }

    fn version(&self) -> Result<String> {
        Ok(env!("CARGO_PKG_VERSION").into())
    }

    fn parameters(&self) -> Vec<Parameter> {
        Binder::declared_by(|binder| Settings::read(self.method, binder))
    }

    fn lanes(&self) -> usize {
        LANES
    }

    fn can_share(&self, first: &World, second: &World) -> bool {
        (first.dt, first.tracked) == (second.dt, second.tracked)
            && self.settings(first).can_share(&self.settings(second))
            && same_structure(first.scene, second.scene)
    }

    fn build(&self, worlds: &[World]) -> Result<Box<dyn Simulation>> {
        let scenes: Vec<_> = worlds.iter().map(|world| world.scene).collect();
        let settings: Vec<_> = worlds.iter().map(|world| self.settings(world)).collect();
        Ok(Box::new(NativeSimulation {
            simulator: simulator(&scenes, &settings, worlds[0].dt)?,
            tracked: worlds[0].tracked.to_vec(),
            motor_bodies: scenes[0].motors.iter().map(|motor| motor.body).collect(),
            commands_a_step: worlds.len() * scenes[0].motors.len(),
        }))
    }
}

struct NativeSimulation {
    simulator: Box<dyn Simulator>,
    tracked: Vec<usize>,
    motor_bodies: Vec<usize>,
    commands_a_step: usize,
}

impl Simulation for NativeSimulation {
    fn reset(&mut self, starts: &[&State]) -> Result<()> {
        self.simulator.reset(starts);
        Ok(())
    }

    fn advance(&mut self, steps: &Steps, poses: &mut Vec<Pose>) -> Result<()> {
        let mut done = 0;
        for &report in steps.report_after {
            self.simulator.advance(report - done, &steps.commands[done * self.commands_a_step..]);
            self.simulator.poses(&self.tracked, poses);
            done = report;
        }
        self.simulator.advance(steps.count - done, &steps.commands[done * self.commands_a_step..]);
        Ok(())
    }

    fn motor_state(&self, world: usize, motor: usize) -> (f64, f64) {
        self.simulator.joint(world, self.motor_bodies[motor])
    }

    fn state(&mut self, world: usize) -> Result<State> {
        Ok(self.simulator.state(world))
    }

    fn contacts(&mut self, world: usize) -> Result<Option<Vec<Contact>>> {
        Ok(Some(self.simulator.contacts(world)))
    }

    fn stats(&self, world: usize) -> SolverStats {
        let work = self.simulator.work(world);
        SolverStats {
            iterations: Some(work.iterations),
            unconverged: Some(work.unconverged),
            inside_seconds: None,
        }
    }
}
