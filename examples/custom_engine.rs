//! An engine of your own, scored beside a built-in one: `cargo run --release --example custom_engine`.
//!
//! This one keeps each free body's velocities as they are, so it knows nothing of precession.

use std::sync::Arc;

use realgap::engines::{Catalogue, Engine, Simulation, Steps, World};
use realgap::gap::{Candidate, Entrant, Selection, Study, run};
use realgap::model::{
    BodyMotion, Error, JointKind, JointState, Parameter, Pose, Result, Rotation, State, Values,
};

struct Coasting;

impl Engine for Coasting {
    fn name(&self) -> &str {
        "coasting"
    }

    fn summary(&self) -> &str {
        "one body at constant velocity"
    }

    fn version(&self) -> Result<String> {
        Ok("1".into())
    }

    fn parameters(&self) -> Vec<Parameter> {
        Vec::new()
    }

    fn build(&self, worlds: &[World]) -> Result<Box<dyn Simulation>> {
        let World { scene, dt, tracked, .. } = worlds[0];
        if !matches!(&scene.bodies[..], [body] if body.joint.kind == JointKind::Free)
            || scene.gravity.norm() > 0.0
        {
            return Err(Error::Unsupported("anything but one free body without gravity".into()));
        }
        Ok(Box::new(Coaster { dt, copies: tracked.len(), motion: BodyMotion::default() }))
    }
}

struct Coaster {
    dt: f64,
    /// How often the one body is listed among the tracked ones.
    copies: usize,
    motion: BodyMotion,
}

impl Simulation for Coaster {
    fn reset(&mut self, starts: &[&State]) -> Result<()> {
        if let JointState::Free(motion) = starts[0][0] {
            self.motion = motion;
        }
        Ok(())
    }

    fn advance(&mut self, steps: &Steps, poses: &mut Vec<Pose>) -> Result<()> {
        let BodyMotion { world_from_body, linear, angular } = &mut self.motion;
        for step in 1..=steps.count {
            world_from_body.translation.vector += *linear * self.dt;
            world_from_body
                .append_rotation_wrt_center_mut(&Rotation::from_scaled_axis(*angular * self.dt));
            if steps.report_after.contains(&step) {
                poses.extend(std::iter::repeat_n(*world_from_body, self.copies));
            }
        }
        Ok(())
    }

    fn motor_state(&self, _world: usize, _motor: usize) -> (f64, f64) {
        unreachable!("a free body has no motors")
    }

    fn state(&mut self, _world: usize) -> Result<State> {
        Ok(vec![JointState::Free(self.motion)])
    }
}

fn main() -> Result<()> {
    let library = realgap::library();
    let study = Study::load(&library.scenario("spin", None)?, &library, None, Selection::All, 0)?;
    let engines = [Arc::new(Coasting), Catalogue::default().get("pgs")?];
    let entrants = engines.map(|engine| Entrant::Live(Candidate::nominal(engine, Values::new())));
    print!("{}", realgap::report::terminal(&run(&[(&study, entrants.into())], 0, &())?.results));
    Ok(())
}
