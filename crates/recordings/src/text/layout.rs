//! Where in a row the time and each pose are.

use nalgebra::{Matrix3, Rotation3};
use realgap_model::{Pose, Rotation, Vector};

use super::clock::Clock;

use crate::track::rotation_of;

/// What a format's header says about its rows.
#[derive(Default)]
pub struct Layout {
    /// The line that the rows start on.
    pub first_line: usize,
    /// Words that end the rows, if one is in a row's first cell.
    pub ends_at: &'static [&'static str],
    /// The fewest cells in a row, and the column from which a row must be empty.
    pub widths: [usize; 2],
    pub clock: Option<Clock>,
    /// The column of frame numbers, and the number of the frame at time zero.
    pub frame: Option<(usize, f64)>,
    /// The stated frames a second.
    pub rate: Option<f64>,
    /// The stated count of frames. A file may hold fewer.
    pub stated_frames: Option<usize>,
    /// A column that names the body of each row. There is then one entry in `bodies`.
    pub label: Option<usize>,
    /// Whether topics fill different rows, so that a body's empty cells are no dropout.
    pub is_sparse: bool,
    pub bodies: Vec<BodyColumns>,
}

/// The columns of one body.
pub struct BodyColumns {
    pub name: String,
    pub position: [usize; 3],
    /// Metres in one unit of position.
    pub metres: f64,
    pub orientation: Orientation,
}

/// The columns of `world_from_body`'s rotation. An `f64` is the radians in one unit of angle.
pub enum Orientation {
    Absent,
    /// w, x, y, z.
    Quaternion([usize; 4]),
    /// Row by row.
    Matrix([usize; 9]),
    /// Axis times angle.
    RotationVector([usize; 3], f64),
    /// Intrinsic turns about these three axes, in order.
    Euler([usize; 3], f64, [Vector; 3]),
}

/// `N` columns side by side.
pub fn consecutive<const N: usize>(first: usize) -> [usize; N] {
    std::array::from_fn(|offset| first + offset)
}

impl BodyColumns {
    /// The pose in a row that gives the number in each column, with `metres` in one unit of position; `None` for a dropout.
    pub fn pose(
        &self,
        row: &impl Fn(usize) -> Result<f64, String>,
        metres: f64,
    ) -> Result<Option<Pose>, String> {
        let position = numbers(row, self.position)?.map(|position| Vector::from(position) * metres);
        let rotation = match self.orientation {
            Orientation::Absent => Some(Rotation::identity()),
            Orientation::Quaternion(columns) => {
                numbers(row, columns)?.map(rotation_of).transpose()?
            }
            Orientation::Matrix(columns) => {
                numbers(row, columns)?.map_or(Ok(None), nearest_rotation)?
            }
            Orientation::RotationVector(columns, radians) => numbers(row, columns)?
                .map(|turn| Rotation::from_scaled_axis(Vector::from(turn) * radians)),
            Orientation::Euler(columns, radians, axes) => numbers(row, columns)?.map(|angles| {
                let [first, second, third] =
                    [0, 1, 2].map(|n| Rotation::from_scaled_axis(axes[n] * angles[n] * radians));
                first * second * third
            }),
        };
        if rotation.is_some_and(|rotation| rotation.w.is_nan()) {
            return Err("an angle is too large".into());
        }
        Ok(position
            .zip(rotation)
            .map(|(position, rotation)| Pose::from_parts(position.into(), rotation)))
    }
}

/// The numbers in these columns, or `None` if none has one. A tracker loses them all together, so
/// the lack of only some is damage.
fn numbers<const N: usize>(
    row: &impl Fn(usize) -> Result<f64, String>,
    columns: [usize; N],
) -> Result<Option<[f64; N]>, String> {
    let mut values = [0.0; N];
    for (value, column) in values.iter_mut().zip(columns) {
        *value = row(column)?;
    }
    match values.iter().position(|value| value.is_nan()) {
        None => Ok(Some(values)),
        Some(_) if values.iter().all(|value| value.is_nan()) => Ok(None),
        Some(at) => Err(format!(
            "column {} is empty or NaN, though the rest of its pose is there",
            columns[at] + 1
        )),
    }
}

/// The rotation nearest to a rounded matrix. All zeros is a dropout.
fn nearest_rotation(rows: [f64; 9]) -> Result<Option<Rotation>, String> {
    if rows == [0.0; 9] {
        return Ok(None);
    }
    let matrix = Matrix3::from_row_slice(&rows);
    let excess = matrix.tr_mul(&matrix) - Matrix3::identity();
    if !(excess.norm_squared() < 0.01 && matrix.determinant() > 0.0) {
        return Err("the matrix is not a rotation".into());
    }
    // One Newton step of the polar decomposition, M − M (MᵀM − I) / 2, squares the error.
    let nearest = Rotation3::from_matrix_unchecked(matrix - matrix * excess * 0.5);
    Ok(Some(Rotation::new_normalize(Rotation::from(nearest).into_inner())))
}
