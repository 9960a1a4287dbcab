//! What a user can say about a file that the file does not say itself.

use std::collections::BTreeMap;
use std::f64::consts::{FRAC_PI_2, PI};
use std::fmt;
use std::str::FromStr;

use realgap_model::{Error, Result, Rotation, Vector};
use serde::{Deserialize, Serialize};

use crate::mapping::find_heading;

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
    /// A name for each column of a table, such as `time`, `wrist.x` or `wrist.qw`. Those that are
    /// empty, `_` or beyond the list are skipped. Or `NAME=HEADING` or `NAME=NUMBER` for each that is wanted.
    pub columns: Option<Vec<String>>,
    /// What the angles of a pose in a table are.
    pub euler: Option<Euler>,
    /// The unit of angles whose columns state none: Euler angles, and the positions and speeds of joints.
    pub angles: Option<AngleUnit>,
    /// The topics of a bag to read.
    pub topics: Option<Vec<String>>,
    /// Bodies to fit, each to three or more markers.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub rigid_bodies: BTreeMap<String, Vec<String>>,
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
                if self.columns.is_some()
                    && ![Format::Csv, Format::Trc].contains(&format)
                    && !format.holds_arrays() =>
            {
                Err(Error::Input(format!(
                    "`columns` describes a plain table, so it cannot go with format `{format}`"
                )))
            }
            _ => Ok(()),
        }
    }

    /// The heading that `columns` gives to each of a table's `width` columns, which is empty for one
    /// that is not wanted. `own` are the headings in the file.
    pub(crate) fn headings(
        columns: &[String],
        own: &[String],
        width: usize,
    ) -> Result<Vec<String>, String> {
        let mut headings = vec![String::new(); width];
        let too_many = || format!("`columns` has {} names for its {width} columns", columns.len());
        for (place, entry) in columns.iter().enumerate() {
            let (name, place) = match entry.split_once('=') {
                Some((name, wanted)) => {
                    let by_number = || {
                        wanted
                            .trim()
                            .parse::<usize>()
                            .ok()?
                            .checked_sub(1)
                            .filter(|&own| own < width)
                    };
                    let place = find_heading(own.iter().map(String::as_str), wanted.trim())
                        .or_else(by_number);
                    (name, place.ok_or_else(|| Error::unknown("column", wanted, own).to_string())?)
                }
                None => (&entry[..], place),
            };
            *headings.get_mut(place).ok_or_else(too_many)? =
                name.trim().trim_start_matches('_').into();
        }
        Ok(headings)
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
    /// A bag in MCAP files.
    Mcap = "mcap",
    /// A ROS 1 bag.
    Bag = "bag",
    /// A ROS 2 bag in SQLite files.
    Db3 = "db3",
    /// Markers in a C3D file.
    C3d = "c3d",
    /// Markers in a TRC file.
    Trc = "trc",
    /// A Parquet table.
    Parquet = "parquet",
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
        matches!(self, Self::Pt | Self::Npz | Self::Json | Self::Parquet)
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

words! {
    /// A unit of angle.
    AngleUnit, "unit of angle":
    /// Radians.
    Radians = "rad",
    /// Degrees.
    Degrees = "deg",
}

impl AngleUnit {
    /// Radians in one of this unit.
    pub fn radians(self) -> f64 {
        if self == Self::Degrees { PI / 180.0 } else { 1.0 }
    }
}

/// What the three angles of a pose are. They are named after their axes: roll is about x, pitch about y
/// and yaw about z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Euler {
    /// Turns about the body's own axes of these numbers, in this order.
    Intrinsic([usize; 3]),
    /// Axis times angle.
    RotationVector,
}

impl FromStr for Euler {
    type Err = Error;

    /// `intrinsic-zyx`, `extrinsic-xyz` and so on, `rpy`, or `rotation-vector`.
    fn from_str(word: &str) -> Result<Self> {
        let (word, mut known) =
            (word.to_lowercase(), vec![("rpy".to_owned(), Self::Intrinsic([2, 1, 0]))]);
        for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            // Turns about fixed axes are the same as about the body's own in the reverse order.
            let name = String::from(Self::Intrinsic(order));
            known.push((
                name.replace("intrinsic", "extrinsic"),
                Self::Intrinsic([order[2], order[1], order[0]]),
            ));
            known.push((name, Self::Intrinsic(order)));
        }
        known.push((Self::RotationVector.into(), Self::RotationVector));
        let found = known.iter().find(|own| own.0 == word).map(|own| own.1);
        found.ok_or_else(|| Error::Input(format!("unknown convention `{word}`; it takes rpy, rotation-vector, or a word such as intrinsic-zyx or extrinsic-xyz")))
    }
}

impl TryFrom<String> for Euler {
    type Error = Error;

    fn try_from(word: String) -> Result<Self> {
        word.parse()
    }
}

impl From<Euler> for String {
    fn from(euler: Euler) -> Self {
        match euler {
            Euler::Intrinsic(order) => {
                format!("intrinsic-{}", Self::from_iter(order.map(|own| ['x', 'y', 'z'][own])))
            }
            Euler::RotationVector => "rotation-vector".into(),
        }
    }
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
