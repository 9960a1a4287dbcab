//! The orientation of a body whose columns are three angles.

use realgap_model::Vector;

use super::layout::Orientation;
use super::named::SEPARATORS;
use crate::units::{self, Dimension, plain};
use crate::{AngleUnit, Euler, ReadOptions};

/// What the angle about each axis is called, after its body's name.
const NAMES: [[&str; 4]; 3] = [
    ["roll", "rx", "eulerx", "anglex"],
    ["pitch", "ry", "eulery", "angley"],
    ["yaw", "rz", "eulerz", "anglez"],
];

/// The body and the number of a column of UR's RTDE, such as `actual_TCP_pose_3`. The first three are a
/// position, and the others a rotation vector.
pub fn of_tool(heading: &str) -> Option<(&str, usize)> {
    let (stem, number) = heading
        .to_ascii_lowercase()
        .rsplit_once("tcp_pose_")
        .map(|own| (own.0.len(), own.1.parse()))?;
    Some((&heading[..stem + "tcp".len()], number.ok()?))
}

/// That of the body of this name, from the `known` columns or else those headed as its angles. They are
/// ignored unless `euler` says what they are.
pub fn orientation(
    body: &str,
    headings: &[String],
    known: Option<[usize; 3]>,
    options: &ReadOptions,
) -> Result<Orientation, String> {
    let names = Vec::from_iter(headings.iter().map(|own| units::split_heading(own).0));
    let three = |find: &dyn Fn(usize) -> Option<usize>| Some([find(0)?, find(1)?, find(2)?]);
    let of_vector = |axis| names.iter().position(|own| of_tool(own) == Some((body, 3 + axis)));
    if (0..3).any(|axis| of_vector(axis).is_some()) {
        let columns = three(&of_vector).ok_or(format!("`{body}` needs all of pose_3 to pose_5"))?;
        return Ok(Orientation::RotationVector(columns, 1.0));
    }
    let Some(euler) = options.euler else { return Ok(Orientation::Absent) };
    let own_name = plain(body.trim_end_matches(SEPARATORS));
    let is_angle = |axis: usize, heading: &str| {
        let heading = plain(heading);
        let rest = heading.strip_prefix(&own_name).unwrap_or_default();
        let bare = ["orientation", "rotation", "rot"].iter().find_map(|own| rest.strip_prefix(own));
        NAMES[axis].contains(&bare.unwrap_or(rest))
    };
    let columns = known.or(three(&|axis| names.iter().position(|own| is_angle(axis, own))));
    let columns = columns.ok_or(
        "`euler` needs the columns roll, pitch and yaw, or rx, ry and rz; name them with `columns`",
    )?;
    let [x, y, z] =
        columns.map(|own| match (units::split_heading(&headings[own]).1, options.angles) {
            (Some(unit), _) => units::size(unit, &[Dimension::Angle]),
            (None, given) => given
                .map(AngleUnit::radians)
                .ok_or(format!("`{}` states no unit; give `angles` as deg or rad", headings[own])),
        });
    let radians = x?;
    if [y?, z?] != [radians; 2] {
        return Err("the three angles have different units".into());
    }
    Ok(match euler {
        Euler::RotationVector => Orientation::RotationVector(columns, radians),
        Euler::Intrinsic(order) => Orientation::Euler(
            order.map(|own| columns[own]),
            radians,
            order.map(|own| Vector::ith(own, 1.0)),
        ),
    })
}
