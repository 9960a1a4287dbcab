//! A synthetic arm of two links in an upright plane. It is simulated here from its textbook equations,
//! at a fine step, so that its logs owe nothing to the code under test.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::common::Lab;

/// The nominal model. Both links hang down at 0.
pub const URDF: &str = r#"<?xml version="1.0"?>
<!-- A test arm -->
<robot name="arm">
  <link name="base"/>
  <link name="upper">
    <visual><geometry><mesh filename="../meshes/upper.stl"/></geometry></visual>
    <inertial>
      <origin xyz="0 0 -0.15"/>
      <mass value="1.5"/> <!-- weighed -->
      <inertia ixx="0.012" iyy="0.012" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <link name="lower">
    <inertial><origin xyz="0 0 -0.12"/><mass value="1"/>
      <inertia ixx="0.006" iyy="0.006" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="shoulder" type="revolute">
    <parent link="base"/><child link="upper"/><axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" effort="30" velocity="5"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper"/><child link="lower"/><origin xyz="0 0 -0.3"/><axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" effort="30" velocity="5"/>
    <dynamics damping="0.05" friction="0.1"/>
  </joint>
</robot>
"#;

pub const KP: f64 = 30.0;
pub const KD: f64 = 1.0;
/// Each joint's true losses.
pub const ARMATURE: f64 = 0.02;
pub const DAMPING: f64 = 0.15;
pub const FRICTION: f64 = 0.3;
pub const RATE: f64 = 200.0;
const SUBSTEPS: usize = 100;

/// Each joint's target at each row.
pub type Targets = Vec<[f64; 2]>;

/// A lab with the arm's model, and `s.toml` with these keys in its `[reference]`.
pub fn lab(reference: &str) -> Lab {
    let lab = Lab::new();
    lab.write("robot/urdf/arm.urdf", URDF);
    lab.write("robot/meshes/upper.stl", "solid upper\nendsolid upper\n");
    let parameters = format!("[parameters]\ncontroller.kp = {KP}\ncontroller.kd = {KD}");
    let start = "[robot]\nmodel = 'robot/urdf/arm.urdf'\n[controller]\nlaw = 'pd'";
    lab.write("s.toml", format!("{start}\n{parameters}\n[reference]\nfiles = 'logs/*.csv'\nstart_at_rest = true\n{reference}"));
    lab
}

/// Three sines for each joint, which start smoothly from 0.
pub fn random_targets(seconds: f64, seed: u64) -> Targets {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut sine = |hertz: f64, size: f64| {
        (
            TAU * hertz * random.random_range(0.7..1.3),
            size * random.random_range(0.6..1.0),
            random.random_range(0.0..TAU),
        )
    };
    let sines = [(); 2].map(|()| [sine(0.2, 1.0), sine(0.6, 0.3), sine(1.5, 0.1)]);
    let at = |time: f64| {
        let rise = 1.0 - (-2.0 * time * time).exp();
        sines.map(|own| {
            rise * own
                .iter()
                .map(|(rate, size, phase)| size * (rate * time + phase).sin())
                .sum::<f64>()
        })
    };
    (0..=(seconds * RATE) as usize).map(|row| at(row as f64 / RATE)).collect()
}

/// The arm with some effects, by the names that `calibrate` has for them.
pub struct Arm<'a>(pub &'a [&'a str]);

#[derive(Clone, Copy, Default)]
struct Joint {
    position: f64,
    velocity: f64,
    rotor: [f64; 2],
    lagged: f64,
    dahl: f64,
    load: f64,
}

impl Arm<'_> {
    /// `size` if it has the effect, and else 0.
    fn with(&self, effect: &str, size: f64) -> f64 {
        if self.0.contains(&effect) { size } else { 0.0 }
    }

    /// The mass matrix without rotors, and the bias.
    fn dynamics(&self, [first, second]: &[Joint; 2]) -> ([[f64; 2]; 2], [f64; 2]) {
        let scale = 1.0 + self.with("link-mass", 0.25);
        let (mass, arm) = (scale, 0.12 + self.with("link-mass", 0.02));
        let (own, coupling) = (0.006 * scale + mass * arm * arm, mass * 0.3 * arm);
        let (sin, cos) = second.position.sin_cos();
        let across = own + coupling * cos;
        let whole = 0.012 + 1.5 * 0.15 * 0.15 + mass * 0.09 + own + 2.0 * coupling * cos;
        let weight = 9.81 * mass * arm * (first.position + second.position).sin();
        let bias = [
            9.81 * (1.5 * 0.15 + mass * 0.3) * first.position.sin() + weight
                - coupling * sin * second.velocity * (2.0 * first.velocity + second.velocity),
            weight + coupling * sin * first.velocity.powi(2),
        ];
        ([[whole, across], [across, own]], bias)
    }

    /// The motor's effort, and that of all else on a rotor in this state.
    fn efforts(
        &self,
        joint: &mut Joint,
        target: f64,
        [position, velocity]: [f64; 2],
        dt: f64,
    ) -> [f64; 2] {
        joint.lagged += (target - joint.lagged) * (dt / self.with("lag", 0.04)).min(1.0);
        let mut motor = (1.0 - self.with("torque-gain", 0.2))
            * (KP * (joint.lagged - joint.position) - KD * joint.velocity);
        if self.0.contains(&"voltage-limit") {
            motor = motor.clamp(-7.0 * (1.0 + velocity / 4.0), 7.0 * (1.0 - velocity / 4.0));
        }
        let level = FRICTION
            + self.with("stribeck", 0.3) * (-(velocity / 0.3).powi(2)).exp()
            + self.with("load-friction", 0.12) * joint.load.abs()
            + self.with("angle-friction", 0.2) * position.sin()
            + self.with("drag", 0.08) * velocity * velocity;
        joint.dahl += (velocity - joint.dahl * velocity.abs()) * dt / 0.03;
        let direction =
            if self.0.contains(&"dahl") { joint.dahl } else { (velocity / 0.002).tanh() };
        let friction = (level * direction + DAMPING * velocity)
            * (1.0 + self.with("direction-friction", 0.4) * velocity.signum());
        [
            motor,
            self.with("bias", 0.3) + self.with("ripple", 0.2) * (14.0 * position + 1.0).sin()
                - self.with("cable", 0.8) * position
                - friction,
        ]
    }

    /// Each joint's position and its motor's effort at each row.
    pub fn simulate(&self, targets: &Targets) -> Vec<[[f64; 2]; 2]> {
        let (dt, mut joints, mut rows) =
            (1.0 / RATE / SUBSTEPS as f64, [Joint::default(); 2], Vec::new());
        let (play, stiffness) =
            (self.with("backlash", 0.01), 5000.0 - self.with("elasticity", 4850.0));
        let is_split = play > 0.0 || self.0.contains(&"elasticity");
        for step in 0..targets.len() * SUBSTEPS {
            let target =
                targets[step.saturating_sub((self.with("delay", 0.015) / dt) as usize) / SUBSTEPS];
            let ((mut mass, bias), mut motors) = (self.dynamics(&joints), [0.0; 2]);
            let net = [0, 1].map(|k| {
                let joint = &mut joints[k];
                let at = if is_split { joint.rotor } else { [joint.position, joint.velocity] };
                let [motor, rest] = self.efforts(joint, target[k], at, dt);
                (motors[k], joint.load) = (motor, motor + rest);
                if is_split {
                    let twist = at[0] - joint.position;
                    let beyond = twist - twist.clamp(-play, play);
                    joint.load = if beyond == 0.0 {
                        0.0
                    } else {
                        stiffness * beyond
                            + 0.025
                                * stiffness.sqrt()
                                * (at[1] - joint.velocity)
                                * if play > 0.0 { 5.0 } else { 1.0 }
                    };
                    joint.rotor[1] += dt * (motor + rest - joint.load) / ARMATURE;
                    joint.rotor[0] += dt * joint.rotor[1];
                } else {
                    mass[k][k] += ARMATURE;
                }
                joint.load - bias[k]
            });
            rows.extend(
                step.is_multiple_of(SUBSTEPS)
                    .then(|| [0, 1].map(|k| [joints[k].position, motors[k]])),
            );
            let determinant = mass[0][0] * mass[1][1] - mass[0][1] * mass[1][0];
            for (k, joint) in joints.iter_mut().enumerate() {
                let acceleration =
                    (mass[1 - k][1 - k] * net[k] - mass[0][1] * net[1 - k]) / determinant;
                joint.load -= if is_split { 0.0 } else { ARMATURE * acceleration };
                joint.velocity += dt * acceleration;
                joint.position += dt * joint.velocity;
            }
        }
        rows
    }

    /// A log of its positions, with this much noise in rad.
    pub fn log(&self, targets: &Targets, noise: f64, seed: u64) -> String {
        let mut random = ChaCha8Rng::seed_from_u64(seed + 1000);
        let line = |(row, (joints, [first, second])): (usize, ([[f64; 2]; 2], &[f64; 2]))| {
            let [shoulder, elbow] =
                joints.map(|own| own[0] + noise * random.sample::<f64, _>(StandardNormal));
            format!("{},{shoulder},{elbow},{first},{second}\n", row as f64 / RATE)
        };
        let lines = String::from_iter(
            self.simulate(targets).into_iter().zip(targets).enumerate().map(line),
        );
        format!(
            "time,shoulder.position,elbow.position,shoulder.command.position,elbow.command.position\n{lines}"
        )
    }

    /// A lab with two logs of 6 s to fit, and one that is held out.
    pub fn logged(&self, seed: u64) -> Lab {
        let lab = lab("hold_out = ['2']");
        for run in 0..3 {
            lab.write(
                &format!("logs/{run}.csv"),
                self.log(&random_targets(6.0, 3 * seed + run), 5e-4, 3 * seed + run),
            );
        }
        lab
    }
}
