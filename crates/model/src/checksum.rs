//! SHA-256 checksums, in lower-case hexadecimal.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use serde::Serialize;
use sha2::{Digest, Sha256};

fn in_hex(hash: Sha256) -> String {
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The checksum of some bytes.
pub fn of_bytes(bytes: impl AsRef<[u8]>) -> String {
    in_hex(Sha256::new_with_prefix(bytes))
}

/// The checksum of a file of any size.
pub fn of_file(path: &Path) -> io::Result<String> {
    let (mut file, mut hash) =
        (BufReader::with_capacity(1 << 16, File::open(path)?), Sha256::new());
    while let block @ [_, ..] = file.fill_buf()? {
        let length = block.len();
        hash.update(block);
        file.consume(length);
    }
    Ok(in_hex(hash))
}

/// The first 16 digits of the checksum of a value's JSON, which is the same on every machine.
pub fn fingerprint(value: &impl Serialize) -> String {
    let mut digits = of_bytes(serde_json::to_vec(value).expect("maps have text for keys"));
    digits.truncate(16);
    digits
}
