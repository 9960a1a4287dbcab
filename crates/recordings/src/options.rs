//! What a user can say about a file that the file does not say itself.

use std::f64::consts::{FRAC_PI_2, PI};
use std::fmt;
use std::str::FromStr;

use realgap_model::{Error, Result, Rotation, Vector};
use serde::{Deserialize, Serialize};

/// How to read a recording. Whatever is `None` is taken from the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ReadOptions {
    /// The format, in place of the one that the content suggests.
    pub format: Option<Format>,
    /// The unit of positions.
    pub units: Option<LengthUnit>,
    /// The file's up axis. If given, poses are turned so that z is up.
    pub up: Option<UpAxis>,
    /// Frames a second. It overrides the file's times.
    pub rate: Option<f64>,
    /// A name for each column of a table, such as `time`, `wrist.x` or `wrist.qw`.
    pub columns: Option<Vec<String>>,
}

impl ReadOptions {
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(rate) = self.rate.filter(|&rate| !is_a_rate(rate)) {
            return Err(Error::Input(format!(
                "`rate` must be a positive number of Hz, not {rate}"
            )));
        }
        match self.format {
            Some(format)
                if self.columns.is_some() && format != Format::Csv && !format.holds_arrays() =>
            {
                Err(Error::Input(format!(
                    "`columns` describes a plain table, so it cannot go with format `{format}`"
                )))
            }
            _ => Ok(()),
        }
    }

    /// Metres in one unit of a file whose own unit is `stated` metres.
    pub(crate) fn metres(&self, stated: f64) -> f64 {
        self.units.map_or(stated, LengthUnit::metres)
    }
}

/// Whether frames can come at this many Hz.
pub(crate) fn is_a_rate(rate: f64) -> bool {
    (1e-9..1e12).contains(&rate)
}

/// An enum that is written as one word, in flags and in files alike.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident, $kind:literal: $($(#[$about:meta])* $variant:ident = $word:literal,)+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub enum $name {
            $($(#[$about])* #[serde(rename = $word)] $variant,)+
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(word: &str) -> Result<Self> {
                match word.to_lowercase().trim_start_matches('+') {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(Error::unknown($kind, word, [$($word),+])),
                }
            }
        }

        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(word: String) -> Result<Self> {
                word.parse()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.pad(match self { $(Self::$variant => $word,)+ })
            }
        }
    };
}

words! {
    /// A kind of recording.
    Format, "format":
    /// Qualisys QTM 6D TSV, with or without its header.
    Qualisys = "qualisys",
    /// OptiTrack Motive CSV.
    Motive = "motive",
    /// Vicon Tracker or Nexus CSV.
    Vicon = "vicon",
    /// Rows of `t x y z qx qy qz qw`.
    Tum = "tum",
    /// Rows of `nanoseconds, x, y, z, qw, qx, qy, qz`.
    Euroc = "euroc",
    /// Rows of a 3×4 matrix, without times.
    Kitti = "kitti",
    /// The output of `rostopic echo -p`.
    Rostopic = "rostopic",
    /// A ROS 2 bag.
    Mcap = "mcap",
    /// A table with named columns, whatever separates them.
    Csv = "csv",
    /// A PyTorch file of one tensor, or of named ones.
    Pt = "pt",
    /// NumPy's arrays: named ones in an NPZ file, or one in an NPY file.
    Npz = "npz",
    /// JSON with a list of rows, as in BAM's logs, or with a list for each column.
    Json = "json",
}

impl Format {
    /// Whether its content is arrays of numbers, which are read as the columns of one table.
    pub(crate) fn holds_arrays(self) -> bool {
        matches!(self, Self::Pt | Self::Npz | Self::Json)
    }
}

words! {
    /// A unit of length.
    LengthUnit, "length unit":
    /// Metres.
    Metres = "m",
    /// Centimetres.
    Centimetres = "cm",
    /// Millimetres.
    Millimetres = "mm",
    /// Inches.
    Inches = "in",
}

words! {
    /// The direction in a file that points away from the ground.
    UpAxis, "up axis":
    /// +x.
    X = "x",
    /// +y, as in Motive.
    Y = "y",
    /// +z.
    Z = "z",
    /// −x.
    MinusX = "-x",
    /// −y, as in a camera frame.
    MinusY = "-y",
    /// −z.
    MinusZ = "-z",
}

impl LengthUnit {
    /// Metres in one of this unit.
    pub fn metres(self) -> f64 {
        match self {
            Self::Metres => 1.0,
            Self::Centimetres => 1e-2,
            Self::Millimetres => 1e-3,
            Self::Inches => 0.0254,
        }
    }
}

impl UpAxis {
    /// The turn that takes this axis to +z. For y, (x, y, z) becomes (x, −z, y).
    pub(crate) fn upright_from_file(self) -> Rotation {
        Rotation::from_scaled_axis(match self {
            Self::X => Vector::y() * -FRAC_PI_2,
            Self::Y => Vector::x() * FRAC_PI_2,
            Self::Z => Vector::zeros(),
            Self::MinusX => Vector::y() * FRAC_PI_2,
            Self::MinusY => Vector::x() * -FRAC_PI_2,
            Self::MinusZ => Vector::x() * PI,
        })
    }
}
