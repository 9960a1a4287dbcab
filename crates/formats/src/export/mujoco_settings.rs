//! MuJoCo's settings, with defaults for rigid robots in contact.

use realgap_model::{Binder, Cause, Parameter, Prior};

use super::xml::{Element, element, numbers};

/// How a velocity command u becomes a torque.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MotorModel {
    /// τ = k·(u − q̇) + k/dt·(∫u − q), which costs almost nothing and does not droop under load.
    /// Once saturated it is explicit, so it chatters and winds up.
    Servo,
    /// Dry friction, as strong as the effort limit, between the joint and a flywheel that turns at
    /// u. The solver finds the torque, at the cost of a freedom and a constraint for each motor.
    Constraint,
}

/// The chosen settings, as MJCF.
pub struct Settings {
    pub(super) option: Element,
    /// Whether a servo's gain is integrated implicitly.
    pub(super) implicit: bool,
    pub(super) solref: String,
    pub(super) solimp: String,
    pub(super) motor_model: Option<MotorModel>,
    pub(super) servo_gain: f64,
}

impl Settings {
    /// The attributes of MJCF's `<option>` that they stand for.
    pub fn options(&self) -> impl Iterator<Item = (&str, &str)> {
        self.option.attributes()
    }

    /// Declares the settings, and reads them.
    pub fn read(binder: &mut Binder) -> Self {
        let name = |setting: &str| format!("mujoco.{setting}");
        let real = |setting, default, bounds, unit, help: &str| {
            Parameter::real(name(setting), default, bounds, unit).help(help)
        };
        let whole = |setting, default, bounds, help: &str| {
            Parameter::whole(name(setting), default, bounds).help(help)
        };
        let soft =
            |parameter: Parameter, factor| parameter.fits(Cause::Contact, Prior::LogNormal(factor));
        let integrators = [
            ("implicitfast", "implicitfast"),
            ("implicit", "implicit"),
            ("euler", "Euler"),
            ("rk4", "RK4"),
            ("discrete", "discrete"),
        ];
        let solver = binder.choice(
            "mujoco.solver",
            &[("newton", "Newton"), ("cg", "CG"), ("pgs", "PGS")],
            "The constraint solver",
        );
        let integrator = binder.choice(
            "mujoco.integrator",
            &integrators,
            "The integrator; discrete needs a recent MuJoCo",
        );
        let cone =
            Parameter::choice(name("cone"), &["elliptic", "pyramidal"]).help("The friction cone");
        let option = element("option")
            .with("solver", solver)
            .with("integrator", integrator)
            .with("cone", binder.value(cone))
            .with(
                "impratio",
                binder.real(soft(
                    real(
                        "impratio",
                        1.0,
                        [0.1, 1000.0],
                        "",
                        "Stiffness of friction over that of the normal force",
                    ),
                    3.0,
                )),
            )
            .with(
                "iterations",
                binder.whole(whole(
                    "iterations",
                    100,
                    [1, 10_000],
                    "Most iterations of the solver",
                )),
            )
            .with(
                "tolerance",
                binder.real(real(
                    "tolerance",
                    1e-8,
                    [0.0, 1e-2],
                    "",
                    "Improvement at which the solver stops",
                )),
            )
            .with(
                "noslip_iterations",
                binder.whole(whole(
                    "noslip_iterations",
                    0,
                    [0, 1000],
                    "Iterations of the pass that removes creep",
                )),
            );
        let solref = [
            soft(
                real(
                    "solref_time",
                    0.005,
                    [1e-4, 0.2],
                    "s",
                    "Time constant of a contact; MuJoCo keeps it above two steps",
                ),
                3.0,
            ),
            soft(
                real(
                    "solref_damping_ratio",
                    1.0,
                    [0.05, 20.0],
                    "",
                    "Damping ratio of a contact; below 1 it bounces",
                ),
                2.0,
            ),
        ];
        let impedance = |setting, default, help| {
            real(setting, default, [0.1, 0.9999], "", help)
                .fits(Cause::Contact, Prior::Normal(0.05))
        };
        let solimp = [
            impedance("solimp_min", 0.9, "Impedance of a contact at first touch"),
            impedance("solimp_max", 0.95, "Impedance of a contact at full depth"),
            soft(real("solimp_width", 0.001, [1e-6, 0.1], "m", "Depth of full impedance"), 3.0),
            real(
                "solimp_midpoint",
                0.5,
                [0.01, 0.99],
                "",
                "Share of that depth at which the impedance curve turns",
            ),
            real("solimp_power", 2.0, [1.0, 10.0], "", "Power of the impedance curve"),
        ];
        let motor_models = [
            ("auto", None),
            ("servo", Some(MotorModel::Servo)),
            ("constraint", Some(MotorModel::Constraint)),
        ];
        Self {
            option,
            implicit: !matches!(integrator, "Euler" | "RK4") && (integrator, solver) != ("discrete", "PGS"),
            solref: numbers(&solref.map(|parameter| binder.real(parameter))),
            solimp: numbers(&solimp.map(|parameter| binder.real(parameter))),
            motor_model: binder.choice("mujoco.motor_model", &motor_models, "Velocity motors: a servo is fast, a constraint is exact at the effort limit; auto takes the servo where it is sound"),
            servo_gain: binder.real(real("servo_gain", 1000.0, [1e-3, 1e9], "N·m·s/rad", "Velocity gain of a servo")),
        }
    }
}
