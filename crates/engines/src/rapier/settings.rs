//! Rapier's settings, with defaults for robots at millisecond steps in place of its own for games.

use realgap_model::{Binder, Cause, Parameter, Prior};

/// How joints are simulated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Articulation {
    /// In joint coordinates.
    Multibody,
    /// As constraints between free bodies.
    Impulse,
}

/// How the friction coefficients of two surfaces give that of their contact.
#[derive(Clone, Copy, Debug)]
pub enum Combine {
    Average,
    Multiply,
}

/// Where a patch's friction acts, and which way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Friction {
    /// At each point, against its slip.
    Aligned,
    /// At each point, against its slip weighted by its effective mass.
    Coulomb,
    /// At the middle, with a separate limit on twisting.
    Simplified,
}

/// The chosen settings. [`Settings::read`] gives the meaning and unit of each.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub articulation: Articulation,
    pub substeps: usize,
    pub iterations: usize,
    pub joint_iterations: usize,
    pub stabilization_iterations: usize,
    pub warm_start: f64,
    pub contact_frequency: f64,
    pub contact_damping_ratio: f64,
    pub static_stiffening: f64,
    pub allowed_error: f64,
    pub max_corrective_velocity: f64,
    pub prediction_distance: f64,
    pub recycle_distance: f64,
    pub friction: Friction,
    pub friction_in_bias_pass: bool,
    pub friction_combine: Combine,
    pub force_based_motors: bool,
    pub motor_gain: f64,
    pub joint_damping: f64,
    pub sleeping: bool,
    pub ccd_substeps: usize,
}

impl Settings {
    /// Declares the settings of one kind of articulation, and reads them.
    pub fn read(binder: &mut Binder, articulation: Articulation) -> Self {
        let impulse = articulation == Articulation::Impulse;
        let (prefix, joint_iterations) =
            if impulse { ("rapier-impulse", 24) } else { ("rapier", 4) };
        let name = |setting: &str| format!("{prefix}.{setting}");
        let whole = |setting, default, bounds, help: &str| {
            Parameter::whole(name(setting), default, bounds).help(help)
        };
        let real = |setting, default, bounds, unit, help: &str| {
            Parameter::real(name(setting), default, bounds, unit).help(help)
        };
        let switch =
            |setting, default, help: &str| Parameter::switch(name(setting), default).help(help);
        Self {
            articulation,
            substeps: binder.whole(whole("substeps", 1, [1, 256], "Solves in a step, on one set of contacts")),
            iterations: binder.whole(whole("iterations", 8, [1, 1000], "Gauss-Seidel sweeps in a substep")),
            joint_iterations: binder.whole(whole("joint_iterations", joint_iterations, [0, 1000], "Further sweeps in a scene with joints; too few let a motor creep")),
            stabilization_iterations: binder.whole(whole("stabilization_iterations", 1, [0, 1000], "Sweeps that take out the velocity added to correct positions")),
            warm_start: binder.real(real("warm_start", 1.0, [0.0, 1.0], "", "Share of the last contact impulses that a solve starts from")),
            contact_frequency: binder.real(real("contact_frequency", 240.0, [1.0, 1e5], "Hz", "Natural frequency of a contact's spring").fits(Cause::Contact, Prior::LogNormal(3.0))),
            contact_damping_ratio: binder.real(real("contact_damping_ratio", 10.0, [0.01, 1000.0], "", "Damping ratio of a contact's spring").fits(Cause::Contact, Prior::LogNormal(3.0))),
            static_stiffening: binder.real(real("static_stiffening", 2.0, [0.1, 10.0], "", "Factor on the contact frequency against fixed bodies")),
            allowed_error: binder.real(real("allowed_error", 1e-6, [0.0, 0.05], "m", "Geometric slop, such as the stand-off of continuous collision detection")),
            max_corrective_velocity: binder.real(real("max_corrective_velocity", 3.0, [0.0, 1000.0], "m/s", "Fastest that an overlap is pushed apart")),
            prediction_distance: binder.real(real("prediction_distance", 2e-6, [0.0, 0.5], "m", "Gap within which surfaces count as a contact; a wider one deflects near misses and catches on seams")),
            recycle_distance: binder.real(real("recycle_distance", 0.0, [0.0, 0.5], "m", "Motion within which contacts are reused, in a scene of one material; 0 is off")),
            friction: binder.choice(&name("friction_model"), &[("aligned", Friction::Aligned), ("coulomb", Friction::Coulomb), ("simplified", Friction::Simplified)], "coulomb is friction at each point, which strays from the slip; aligned steers it back; simplified is once a patch, and a pushed part does not turn"),
            friction_in_bias_pass: binder.switch(switch("friction_in_bias_pass", true, "Solve friction before positions move, as well as after")),
            friction_combine: binder.choice(&name("friction_combine"), &[("average", Combine::Average), ("multiply", Combine::Multiply)], "Both surfaces carry the pair's friction: average keeps it, multiply squares it"),
            force_based_motors: binder.choice(&name("motor_model"), &[("force", true), ("acceleration", false)], "What a velocity motor's gain gives for a velocity error"),
            motor_gain: binder.real(real("motor_gain", 1e9, [1e-3, 1e12], "N·m·s/rad", "Gain of velocity motors; in 1/s for the acceleration model")),
            joint_damping: binder.real(real("joint_damping", 0.0, [0.0, 100.0], "N·m·s/rad", "Added to the damping of every revolute joint; Rapier's own default is 0.1")),
            sleeping: binder.switch(switch("sleeping", false, "Freeze bodies that have almost stopped")),
            ccd_substeps: binder.whole(whole("ccd_substeps", 1, [0, 16], "Passes of continuous collision detection; 0 is off")),
        }
    }
}
