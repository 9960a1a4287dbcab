//! Trajectories as TUM files, and joints as logs.

use std::io::{self, BufWriter, Write};

use realgap_model::{Quantity, Trajectory};

/// To nine decimals.
fn rounded(value: f64) -> f64 {
    if value.abs() < 1e6 { (value * 1e9).round() / 1e9 + 0.0 } else { value }
}

/// Writes `time x y z qx qy qz qw` for each sample, to nine decimals.
pub fn write_tum(out: impl Write, trajectory: &Trajectory) -> io::Result<()> {
    let (mut out, mut digits) = (BufWriter::with_capacity(1 << 16, out), ryu::Buffer::new());

    out.write_all(b"# timestamp tx ty tz qx qy qz qw\n")?;
    for (time, pose) in trajectory.samples() {
        out.write_all(digits.format(rounded(time)).as_bytes())?;
        for &value in pose.translation.vector.iter().chain(&pose.rotation.coords) {
            out.write_all(b" ")?;
            out.write_all(digits.format(rounded(value)).as_bytes())?;
        }
        out.write_all(b"\n")?;
    }
    out.flush()
}

/// Writes a log that needs no options to be read. Each row has every joint's three quantities.
pub fn write_joint_log<'a>(
    out: impl Write,
    joints: &[String],
    quantities: &[Quantity],
    rows: impl Iterator<Item = (f64, &'a [[f64; 3]])>,
) -> io::Result<()> {
    write_joints(out, joints, ("", quantities), rows)
}

/// The same for commands of these quantities.
pub fn write_command_log<'a>(
    out: impl Write,
    joints: &[String],
    quantities: &[Quantity],
    rows: impl Iterator<Item = (f64, &'a [[f64; 3]])>,
) -> io::Result<()> {
    write_joints(out, joints, ("command.", quantities), rows)
}

fn write_joints<'a>(
    out: impl Write,
    joints: &[String],
    (kind, quantities): (&str, &[Quantity]),
    rows: impl Iterator<Item = (f64, &'a [[f64; 3]])>,
) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(out);
    let headings = joints.iter().flat_map(|joint| {
        // A spreadsheet would take a heading that starts like a formula for one.
        let guard = if joint.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        quantities.iter().map(move |quantity| format!("{guard}{joint}.{kind}{}", quantity.name()))
    });
    table.write_record(["time".to_owned()].into_iter().chain(headings))?;
    let mut digits = ryu::Buffer::new();
    for (time, readings) in rows {
        let values = readings
            .iter()
            .flat_map(|own| quantities.iter().map(|&quantity| own[quantity as usize]));
        [time]
            .into_iter()
            .chain(values)
            .try_for_each(|value| table.write_field(digits.format(rounded(value))))?;
        table.write_record(None::<&[u8]>)?;
    }
    table.flush()
}
