//! MuJoCo's law of soft constraints, as a model file gives it for contacts and limits.

use serde::Serialize;

/// The range within which an impedance is kept.
const IMPEDANCE: [f64; 2] = [1e-4, 0.9999];

/// How a constraint gives under load.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Softness {
    /// A time constant in s and a damping ratio; or, if negative, a stiffness and a damping.
    pub solref: [f64; 2],
    /// The impedance at first touch and at full depth, that depth, and the midpoint and the power of
    /// the curve between them.
    pub solimp: [f64; 5],
    /// The inverse of the mass that the constraint moves in the model's default pose.
    pub mobility: f64,
}

impl Default for Softness {
    fn default() -> Self {
        Self { solref: [0.02, 1.0], solimp: [0.9, 0.95, 0.001, 0.5, 2.0], mobility: 0.0 }
    }
}

/// A soft constraint over one step: its impulse is (target − its final velocity) / compliance.
#[derive(Clone, Copy, Debug)]
pub struct Response {
    /// In m/s or rad/s.
    pub target: f64,
    /// In the unit of an inverse mass.
    pub compliance: f64,
    /// The share of its velocity that it aims to keep.
    pub kept: f64,
}

impl Softness {
    fn impedance(&self, depth: f64) -> f64 {
        let [touch, full, width, middle, power] = self.solimp;
        let [touch, full, middle] =
            [touch, full, middle].map(|own| own.clamp(IMPEDANCE[0], IMPEDANCE[1]));
        let (x, power) = (depth / width.max(1e-15), power.max(1.0));
        let rise = |x: f64, knee: f64| knee * (x / knee).powf(power);
        let share = if x >= 1.0 {
            1.0
        } else if x <= middle {
            rise(x, middle)
        } else {
            1.0 - rise(1.0 - x, 1.0 - middle)
        };
        touch + (full - touch) * share
    }

    /// The law for a step of `dt` s that begins at this gap, negative, and this parting velocity.
    pub fn response(&self, gap: f64, velocity: f64, dt: f64) -> Response {
        let (full, impedance) =
            (self.solimp[1].clamp(IMPEDANCE[0], IMPEDANCE[1]), self.impedance(gap.abs()));
        let [stiffness, damping] = match self.solref {
            [time, ratio] if time > 0.0 => {
                let time = time.max(2.0 * dt);
                [(time * ratio).powi(-2), 2.0 / time]
            }
            direct => direct.map(|own| -own),
        };
        let kept = 1.0 - damping / full * dt;
        Response {
            target: kept * velocity - stiffness / (full * full) * impedance * gap * dt,
            compliance: ((1.0 - impedance) / impedance * self.mobility).max(1e-15),
            kept,
        }
    }

    /// That of a contact between two shapes, of which this one has the given share.
    pub fn mixed(&self, other: &Self, share: f64) -> Self {
        let mix = |a: f64, b: f64| share * a + (1.0 - share) * b;
        let has_times = self.solref[0].min(other.solref[0]) > 0.0;
        let solref = |k: usize| {
            if has_times {
                mix(self.solref[k], other.solref[k])
            } else {
                self.solref[k].min(other.solref[k])
            }
        };
        Self {
            solref: std::array::from_fn(solref),
            solimp: std::array::from_fn(|k| mix(self.solimp[k], other.solimp[k])),
            mobility: self.mobility + other.mobility,
        }
    }
}
