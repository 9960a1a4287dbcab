//! What a robot reads of its own joints.

/// How a joint's true position relates to what its controller reads and commands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoder {
    /// The true position when it reads 0, in rad or m.
    pub offset: f64,
    /// The true travel for each unit that it reads.
    pub scale: f64,
}

impl Encoder {
    /// One that reads the truth.
    pub const EXACT: Self = Self { offset: 0.0, scale: 1.0 };

    /// The true position at a reading.
    pub fn position(&self, reading: f64) -> f64 {
        self.offset + self.scale * reading
    }

    /// The reading at a true position.
    pub fn reading(&self, position: f64) -> f64 {
        (position - self.offset) / self.scale
    }
}

/// A revolute or prismatic joint that can be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JointSensor {
    /// The body whose joint it is.
    pub body: usize,
    /// Its encoder.
    pub encoder: Encoder,
    /// What its effort sensor reads without any effort, in N·m or N.
    pub effort_offset: f64,
}
