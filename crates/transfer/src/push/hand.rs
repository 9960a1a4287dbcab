//! Moves a point of the robot about at one height. It knows only the nominal robot and the encoders.

use nalgebra::{Matrix3, Vector2};
use realgap_model::{Error, JointKind, JointState, Result, Vector};
use realgap_scenarios::Experiment;

/// The speed asked for each unit of error in height, in 1/s.
const HEIGHT_GAIN: f64 = 3.0;
/// The damping of the least-squares inverse, in m, which bounds joint speeds near a singularity.
const DAMPING: f64 = 0.01;

pub struct Hand {
    nominal: Experiment,
    body: usize,
    tip: Vector,
    height: f64,
    /// The motors that move the hand.
    carriers: Vec<usize>,
}

/// The tip at one tick, in the world frame.
pub struct Tip {
    pub position: Vector,
    /// Its velocity for a unit speed of each motor.
    jacobian: Vec<Vector>,
}

impl Hand {
    /// The point `tip` of the link `name`, to be held at the height where it starts.
    pub fn new(nominal: &Experiment, name: &str, tip: Vector) -> Result<Self> {
        let scene = &nominal.scene;
        let names = || scene.bodies.iter().map(|body| &body.name);
        let body = (names().position(|known| known == name))
            .ok_or_else(|| Error::unknown("link", name, names()))?;
        let chain = || std::iter::successors(Some(body), |&link| scene.bodies[link].parent);
        let carries = |&motor: &usize| chain().any(|link| link == scene.motors[motor].body);
        let carriers = Vec::from_iter((0..scene.motors.len()).filter(carries));
        if carriers.is_empty() {
            return Err(Error::Input(format!(
                "no joint of a [controller] moves the hand `{name}`"
            )));
        }
        let height =
            scene.motions(&nominal.start)[body].world_from_body.transform_point(&tip.into()).z;
        Ok(Self { nominal: nominal.clone(), body, tip, height, carriers })
    }

    /// Where the tip seems to be, given what the encoders read.
    pub fn locate(&self, readings: &[f64]) -> Tip {
        let (scene, mut state) = (&self.nominal.scene, self.nominal.start.clone());
        for (motor, &position) in scene.motors.iter().zip(readings) {
            state[motor.body] = JointState::Axis { position, velocity: 0.0 };
        }
        let motions = scene.motions(&state);
        let position = motions[self.body].world_from_body.transform_point(&self.tip.into()).coords;
        let mut jacobian = vec![Vector::zeros(); readings.len()];
        for &motor in &self.carriers {
            let link = scene.motors[motor].body;
            let world_from_link = motions[link].world_from_body;
            let lever = position - world_from_link.translation.vector;
            jacobian[motor] = match scene.bodies[link].joint.kind {
                JointKind::Revolute(axis) => (world_from_link * axis).cross(&lever),
                JointKind::Prismatic(axis) => world_from_link * axis,
                JointKind::Fixed | JointKind::Ball | JointKind::Free => Vector::zeros(),
            };
        }
        Tip { position, jacobian }
    }

    /// Joint speeds q̇ = Jᵀ (J Jᵀ + λ² I)⁻¹ v that give the tip this level velocity, in m/s.
    pub fn steer(&self, tip: &Tip, velocity: Vector2<f64>, commands: &mut [f64]) {
        let wanted = velocity.push(HEIGHT_GAIN * (self.height - tip.position.z));
        let gram: Matrix3<f64> =
            tip.jacobian.iter().map(|column| column * column.transpose()).sum();
        let damped = gram + Matrix3::identity() * DAMPING * DAMPING;
        let pull = damped.try_inverse().unwrap_or_default() * wanted;
        commands
            .iter_mut()
            .zip(&tip.jacobian)
            .for_each(|(speed, column)| *speed = column.dot(&pull));
    }
}
