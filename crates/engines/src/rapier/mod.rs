//! Rapier as three engines. The files in `adapter/` are compiled once for each precision.

mod settings;

#[path = "adapter"]
mod double {
    use rapier3d_f64 as rapier;
    mod blueprint;
    mod contacts;
    mod convert;
    mod fresh_manifolds;
    mod joints;
    mod shapes;
    pub mod simulation;
}

#[path = "adapter"]
#[allow(clippy::duplicate_mod, reason = "one source serves both precisions")]
mod single {
    use rapier3d as rapier;
    mod blueprint;
    mod contacts;
    mod convert;
    mod fresh_manifolds;
    mod joints;
    mod shapes;
    pub mod simulation;
}

use std::sync::Arc;

use realgap_model::{Binder, Feature, Parameter, Result};

use crate::{Engine, Inversion, Simulation, World};
use settings::{Articulation, Settings};

/// `rapier` (f64, multibody joints), `rapier-f32` and `rapier-impulse` (f64, impulse joints).
pub fn rapier_engines() -> Vec<Arc<dyn Engine>> {
    vec![
        Arc::new(Rapier {
            name: "rapier",
            summary: "Rapier in f64: joint coordinates, soft contacts by Gauss-Seidel",
            articulation: Articulation::Multibody,
            build: double::simulation::build,
        }),
        Arc::new(Rapier {
            name: "rapier-f32",
            summary: "The same as rapier, in f32 and without its block solver",
            articulation: Articulation::Multibody,
            build: single::simulation::build,
        }),
        Arc::new(Rapier {
            name: "rapier-impulse",
            summary: "Rapier in f64: free links held by impulses, armature lumped into each link",
            articulation: Articulation::Impulse,
            build: double::simulation::build,
        }),
    ]
}

struct Rapier {
    name: &'static str,
    summary: &'static str,
    articulation: Articulation,
    build: fn(&World, Settings) -> Result<Box<dyn Simulation>>,
}

impl Engine for Rapier {
    fn name(&self) -> &str {
        self.name
    }

    fn summary(&self) -> &str {
        self.summary
    }

    fn version(&self) -> Result<String> {
        Ok(rapier3d::VERSION.into())
    }

    fn parameters(&self) -> Vec<Parameter> {
        Binder::declared_by(|binder| Settings::read(binder, self.articulation))
    }

    fn features(&self) -> &[Feature] {
        match self.articulation {
            Articulation::Multibody => &[
                Feature::SelfCollision,
                Feature::Ellipsoid,
                Feature::Cone,
                Feature::ImpactFriction,
                Feature::Loop,
                Feature::BallJoint,
                Feature::Spring,
            ],
            Articulation::Impulse => &[
                Feature::SelfCollision,
                Feature::Ellipsoid,
                Feature::Cone,
                Feature::ImpactFriction,
                Feature::Loop,
            ],
        }
    }

    fn has_servos(&self) -> bool {
        true
    }

    fn inversion(&self) -> Inversion {
        match self.articulation {
            Articulation::Multibody => Inversion::ByOneStep,
            Articulation::Impulse => Inversion::Impossible,
        }
    }

    fn build(&self, worlds: &[World]) -> Result<Box<dyn Simulation>> {
        worlds[0].scene.require_only(self.features())?;
        let settings =
            Binder::read(worlds[0].values, |binder| Settings::read(binder, self.articulation))?;
        (self.build)(&worlds[0], settings)
    }
}
