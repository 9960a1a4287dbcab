//! The laws of a real joint that engines do not have. Each is written here once, and serves both
//! rollouts and inverse dynamics.
//!
//! Units are those of a revolute joint. For a prismatic one read m and N in place of rad and N·m.

/// A joint that is slower than this, in rad/s, is at rest.
const STILL: f64 = 1e-6;
/// Beyond this many Stribeck speeds, the Stribeck term is below a millionth of its size at rest.
const STRIBECK_REACH: f64 = 4.0;
/// In inverse dynamics, friction and the motor's effort depend on each other. They are solved for
/// in this many passes.
const FRICTION_PASSES: usize = 4;

/// Dry friction as a function of the joint's state. With x = q − reference,
///
/// ```text
/// F = coulomb + angle₀ sin x + angle₁ (1 − cos x) + drag v² + load_squared τₗ²
///   + motor |τₘ| + load |τₗ| + exp(−(v / stribeck_speed)²) (stribeck + stribeck_motor |τₘ| + stribeck_load |τₗ|)
/// ```
///
/// τₘ is the motor's effort, and τₗ the effort that the joint passes on to its link.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FrictionLaw {
    /// In N·m.
    pub angle: [f64; 2],
    /// In N·m·s²/rad².
    pub drag: f64,
    /// Without unit.
    pub motor: f64,
    /// Without unit.
    pub load: f64,
    /// In 1/(N·m).
    pub load_squared: f64,
    /// In N·m.
    pub stribeck: f64,
    /// Without unit.
    pub stribeck_motor: f64,
    /// Without unit.
    pub stribeck_load: f64,
    /// In rad/s.
    pub stribeck_speed: f64,
    /// Dry and viscous friction are 1 + this times as large forwards, and 1 − this backwards.
    pub asymmetry: f64,
    /// Dahl's model: after a reversal, friction builds up over this travel, in rad. At 0 it sticks.
    pub presliding: f64,
}

/// What lies between a rotor and its link.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Elasticity {
    /// The width of the free play, in rad.
    pub backlash: f64,
    /// The inverse of the stiffness beyond it, in rad/(N·m).
    pub compliance: f64,
    /// Of the oscillation of the rotor against the link.
    pub damping_ratio: f64,
    /// Whether the encoder reads the rotor, and not the link.
    pub is_read_at_motor: bool,
}

/// A DC motor's limit at its supply voltage: τ lies within stall_effort × (±1 − v / no_load_speed).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VoltageLimit {
    /// In N·m.
    pub stall_effort: f64,
    /// The speed at which the back-EMF equals the supply, in rad/s.
    pub no_load_speed: f64,
}

/// The effects of one joint. realgap applies them, and the joint's dry friction with them, as an
/// effort at each step. So they are the same in every engine.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct JointEffects {
    /// The body whose joint it is.
    pub body: usize,
    /// The position about which its friction is written, in rad.
    pub reference: f64,
    /// Added to the joint's own dry friction.
    pub friction: FrictionLaw,
    /// A constant effort, in N·m.
    pub bias: f64,
    /// Of a spring across the joint, in N·m/rad.
    pub cable_stiffness: f64,
    /// Where that is slack, in rad.
    pub cable_rest: f64,
    /// The efforts of sin nq and of cos nq, in N·m.
    pub ripple: [f64; 2],
    /// That n.
    pub ripple_order: f64,
    /// Besides the motor's effort limit.
    pub voltage_limit: Option<VoltageLimit>,
    /// A dead time of this joint's commands, after that of all joints, in s.
    pub latency: f64,
    /// A first-order lag of them, in s.
    pub lag: f64,
    /// `None` if rotor and link move as one.
    pub elasticity: Option<Elasticity>,
}

/// What a joint's friction depends on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Duty {
    pub position: f64,
    pub velocity: f64,
    pub motor_effort: f64,
    pub load: f64,
}

impl JointEffects {
    /// The effort of the bias, the cable and the ripple at a position.
    pub(crate) fn disturbance(&self, position: f64) -> f64 {
        let mut effort = self.bias - self.cable_stiffness * (position - self.cable_rest);
        if self.ripple != [0.0; 2] {
            let (sin, cos) = (self.ripple_order * position).sin_cos();
            effort += self.ripple[0] * sin + self.ripple[1] * cos;
        }
        effort
    }

    /// F of the [`FrictionLaw`], which is never negative.
    fn friction_level(&self, coulomb: f64, duty: &Duty) -> f64 {
        let (law, motor, load) = (&self.friction, duty.motor_effort.abs(), duty.load.abs());
        let mut level = coulomb
            + law.drag * duty.velocity * duty.velocity
            + law.motor * motor
            + (law.load + law.load_squared * load) * load;
        if law.angle != [0.0; 2] {
            let (sin, cos) = (duty.position - self.reference).sin_cos();
            level += law.angle[0] * sin + law.angle[1] * (1.0 - cos);
        }
        let at_rest = law.stribeck + law.stribeck_motor * motor + law.stribeck_load * load;
        if at_rest != 0.0 && duty.velocity.abs() < STRIBECK_REACH * law.stribeck_speed {
            level += at_rest * (-(duty.velocity / law.stribeck_speed).powi(2)).exp();
        }
        level.max(0.0)
    }

    /// The least and the greatest effort of friction, which it exerts when the joint slides forwards
    /// and backwards. Of the viscous friction they hold only the asymmetric part.
    pub(crate) fn friction_range(&self, [coulomb, damping]: [f64; 2], duty: &Duty) -> [f64; 2] {
        let level = self.friction_level(coulomb, duty);
        let shift = self.friction.asymmetry * (level + damping * duty.velocity.abs());
        [-level - shift, level - shift]
    }

    /// Dahl's state z, from −1 to 1, after some travel: dz/dq = (1 − z sign v) / presliding.
    pub(crate) fn dahl_state(&self, state: f64, travel: f64) -> f64 {
        if travel == 0.0 {
            return state;
        }
        let end = travel.signum();
        end + (state - end) * (-travel.abs() / self.friction.presliding).exp()
    }

    /// The effort of friction that is at this share, from −1 to 1, of sliding forwards.
    pub(crate) fn friction_at([forwards, backwards]: [f64; 2], share: f64) -> f64 {
        0.5 * ((1.0 + share) * forwards + (1.0 - share) * backwards)
    }

    /// The share of [`Self::friction_at`] for a joint that slides or rests. Friction at rest counts as 0.
    pub(crate) fn direction(velocity: f64) -> f64 {
        if velocity.abs() > STILL { velocity.signum() } else { 0.0 }
    }

    /// What a motor must exert to make up for these effects. In `duty`, its effort is the one that
    /// it would need without them.
    pub(crate) fn extra_effort(&self, losses: [f64; 2], share: f64, duty: &Duty) -> f64 {
        let disturbance = self.disturbance(duty.position);
        let has_loop = self.friction.motor != 0.0 || self.friction.stribeck_motor != 0.0;
        (0..if has_loop { FRICTION_PASSES } else { 1 }).fold(0.0, |extra, _| {
            let duty = Duty { motor_effort: duty.motor_effort + extra, ..*duty };
            -disturbance - Self::friction_at(self.friction_range(losses, &duty), share)
        })
    }

    /// A motor's effort within its limits, at this velocity.
    pub(crate) fn limited(&self, effort: f64, max_effort: f64, velocity: f64) -> f64 {
        let within_supply = self.voltage_limit.map_or(effort, |limit| {
            let lost = limit.stall_effort * velocity / limit.no_load_speed;
            effort.min(limit.stall_effort - lost).max(-limit.stall_effort - lost)
        });
        within_supply.clamp(-max_effort, max_effort)
    }
}
