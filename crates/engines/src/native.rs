//! Our own four engines: the methods of `realgap-dynamics` behind the [`Engine`] trait.

use std::sync::Arc;

use realgap_dynamics::{LANES, Method, Settings, System, same_structure, system};
use realgap_model::{Binder, Contact, Feature, Parameter, Pose, Result, State};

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
    fn settings(&self, world: &World) -> Result<Settings> {
        Binder::read(world.values, |binder| Settings::read(self.method, binder))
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

    fn features(&self) -> &[Feature] {
        &Feature::ALL
    }

    fn has_servos(&self) -> bool {
        true
    }

    fn inversion(&self) -> crate::Inversion {
        crate::Inversion::Exact
    }

    fn lanes(&self) -> usize {
        LANES
    }

    fn can_share(&self, first: &World, second: &World) -> bool {
        (first.dt, first.tracked) == (second.dt, second.tracked)
            && matches!((self.settings(first), self.settings(second)), (Ok(a), Ok(b)) if a.can_share(&b))
            && same_structure(first.scene, second.scene)
    }

    fn build(&self, worlds: &[World]) -> Result<Box<dyn Simulation>> {
        let scenes: Vec<_> = worlds.iter().map(|world| world.scene).collect();
        let settings: Vec<_> =
            worlds.iter().map(|world| self.settings(world)).collect::<Result<_>>()?;
        Ok(Box::new(NativeSimulation {
            system: system(&scenes, &settings, worlds[0].dt)?,
            tracked: worlds[0].tracked.to_vec(),
            motor_bodies: scenes[0].motors.iter().map(|motor| motor.body).collect(),
            commands_a_step: worlds.len() * scenes[0].motors.len(),
        }))
    }
}

struct NativeSimulation {
    system: Box<dyn System>,
    tracked: Vec<usize>,
    motor_bodies: Vec<usize>,
    commands_a_step: usize,
}

impl Simulation for NativeSimulation {
    fn reset(&mut self, starts: &[&State]) -> Result<()> {
        self.system.reset(starts);
        Ok(())
    }

    fn advance(&mut self, steps: &Steps, poses: &mut Vec<Pose>) -> Result<()> {
        let mut done = 0;
        for &report in steps.report_after {
            self.system.advance(report - done, &steps.commands[done * self.commands_a_step..]);
            self.system.poses(&self.tracked, poses);
            done = report;
        }
        self.system.advance(steps.count - done, &steps.commands[done * self.commands_a_step..]);
        Ok(())
    }

    fn motor_state(&self, world: usize, motor: usize) -> (f64, f64) {
        self.system.joint(world, self.motor_bodies[motor])
    }

    fn reset_some(&mut self, starts: &[Option<&State>]) -> Result<()> {
        self.system.reset_some(starts);
        Ok(())
    }

    fn joint_state(&mut self, world: usize, body: usize) -> Result<(f64, f64)> {
        Ok(self.system.joint(world, body))
    }

    fn motor_efforts(&mut self, world: usize, efforts: &mut [f64]) -> Result<()> {
        self.system.efforts(world, efforts);
        Ok(())
    }

    fn state(&mut self, world: usize) -> Result<State> {
        Ok(self.system.state(world))
    }

    fn contacts(&mut self, world: usize) -> Result<Option<Vec<Contact>>> {
        Ok(Some(self.system.contacts(world)))
    }

    fn stats(&self, world: usize) -> SolverStats {
        let work = self.system.work(world);
        SolverStats {
            iterations: Some(work.iterations),
            unconverged: Some(work.unconverged),
            inside_seconds: None,
        }
    }
}
