//! Trajectories as TUM files.

use std::io::{self, BufWriter, Write};

use realgap_model::Trajectory;

/// Writes `time x y z qx qy qz qw` for each sample, with just enough digits to read back exactly.
pub fn write_tum(out: impl Write, trajectory: &Trajectory) -> io::Result<()> {
    let (mut out, mut digits) = (BufWriter::with_capacity(1 << 16, out), ryu::Buffer::new());
    out.write_all(b"# timestamp tx ty tz qx qy qz qw\n")?;
    for (time, pose) in trajectory.samples() {
        out.write_all(digits.format(time).as_bytes())?;
        for &value in pose.translation.vector.iter().chain(&pose.rotation.coords) {
            out.write_all(b" ")?;
            out.write_all(digits.format(value).as_bytes())?;
        }
        out.write_all(b"\n")?;
    }
    out.flush()
}
