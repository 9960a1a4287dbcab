//! Reads files of bounded size.

use std::io::Read;
use std::path::Path;

use realgap_model::{Error, Result};

/// The largest model file, in MiB.
const MAX_MODEL_MIB: u64 = 32;

/// The bytes of a file of at most `max_mib` MiB.
pub fn read_up_to(path: &Path, max_mib: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take((max_mib << 20) + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::in_file(path, cause))?;
    if bytes.len() as u64 > max_mib << 20 {
        return Err(Error::in_file(path, format!("larger than the limit of {max_mib} MiB")));
    }
    Ok(bytes)
}

/// The text of a URDF or an MJCF file.
pub fn read_model(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&read_up_to(path, MAX_MODEL_MIB)?).into())
}
