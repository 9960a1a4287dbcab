//! Lays out a model's files as they lie to each other, so that its relative paths still hold.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use realgap_model::{Error, Result};

use super::ModelCopy;

/// Files with these endings are copied, and no others that a model may name.
const ASSETS: [&str; 10] = ["stl", "obj", "dae", "msh", "ply", "glb", "skn", "png", "jpg", "ktx"];
/// If they are larger than this together, in bytes, none is.
const MAX_ASSET_BYTES: u64 = 256 << 20;

/// Absolute, and without `..`.
fn normalised(path: &Path) -> Result<PathBuf> {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path).map_err(|cause| Error::in_file(path, cause))?.components()
    {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    Ok(plain)
}

pub fn mirror(texts: Vec<(PathBuf, String)>, mut assets: Vec<PathBuf>) -> Result<ModelCopy> {
    assets.retain(|path| {
        path.is_file()
            && ASSETS
                .iter()
                .any(|own| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(own)))
    });
    let assets: BTreeSet<_> = assets.iter().map(|path| normalised(path)).collect::<Result<_>>()?;
    let size: u64 = assets.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum();
    let mut files = Vec::new();
    for (path, text) in texts {
        files.push((normalised(&path)?, text.into_bytes()));
    }
    for path in assets.into_iter().filter(|_| size <= MAX_ASSET_BYTES) {
        let content = std::fs::read(&path).map_err(|cause| Error::in_file(&path, cause))?;
        files.push((path, content));
    }
    let mut folders = files[0].0.ancestors().skip(1);
    let top = folders
        .find(|folder| files.iter().all(|own| own.0.starts_with(folder)))
        .map_or(0, |own| own.iter().count());
    let within = |path: &Path| {
        Vec::from_iter(path.iter().skip(top).map(|part| part.to_string_lossy())).join("/")
    };
    Ok(ModelCopy {
        files: files.into_iter().map(|(path, content)| (within(&path), content)).collect(),
    })
}
