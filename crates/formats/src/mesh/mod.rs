//! Mesh files as convex hulls.

mod collada;
mod concave;
mod triangles;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::file::read_up_to;
use collada::MAX_TRIANGLES;
pub use concave::Concave;
use realgap_model::{Error, Hull, Result, Vector};
pub use triangles::Mesh;

/// The largest mesh file, in MiB.
const MAX_MESH_MIB: u64 = 256;

/// The convex hulls of an STL, OBJ or DAE file, stretched by `scale` along each axis: one for each
/// solid, object, group or placed geometry. If one of these is flat, the file describes faces
/// rather than parts, and gives a single hull.
pub fn load_hulls(path: &Path, scale: Vector, concave: Concave) -> Result<Vec<Arc<Hull>>> {
    hulls_of(&read_parts(path)?, scale, concave, path)
}

/// The meshes of one URDF. Each file is read once.
pub struct Meshes {
    folder: PathBuf,
    files: HashMap<PathBuf, Result<Vec<Mesh>>>,
    concave: Concave,
    hulls: HashMap<(PathBuf, [u64; 3]), Vec<Arc<Hull>>>,
}

impl Meshes {
    /// The meshes that the URDF at `urdf` can name.
    pub fn beside(urdf: &Path, concave: Concave) -> Self {
        let urdf = std::path::absolute(urdf).unwrap_or_else(|_| urdf.into());
        let folder = urdf.parent().unwrap_or(&urdf);
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
        Self { folder, concave, files: HashMap::new(), hulls: HashMap::new() }
    }

    /// The hulls of a `<mesh>`.
    pub fn hulls(&mut self, filename: &str, scale: Vector) -> Result<Vec<Arc<Hull>>> {
        let path = self.find(filename).ok_or_else(|| {
            Error::Input(format!(
                "`{filename}` is missing; looked from {} upwards",
                self.folder.display()
            ))
        })?;
        let key = (path.clone(), scale.map(f64::to_bits).into());
        if let Some(hulls) = self.hulls.get(&key) {
            return Ok(hulls.clone());
        }
        let parts = self.files.entry(path.clone()).or_insert_with(|| read_parts(&path));
        let hulls = hulls_of(parts.as_ref().map_err(Error::clone)?, scale, self.concave, &path)?;
        self.hulls.insert(key, hulls.clone());
        Ok(hulls)
    }

    /// A package is a folder of its name in the URDF's folder or one above it, or in
    /// `$ROS_PACKAGE_PATH`; failing that, one of the URDF's own folders under another name.
    fn find(&self, filename: &str) -> Option<PathBuf> {
        let filename = filename.trim().replace('\\', "/");
        let above = || self.folder.ancestors().map(Path::to_path_buf);
        let candidates: Vec<PathBuf> = match filename.split_once("://") {
            Some(("package" | "model", in_package)) => {
                let listed = std::env::var_os("ROS_PACKAGE_PATH").unwrap_or_default();
                let named = above()
                    .chain(std::env::split_paths(&listed))
                    .map(|folder| folder.join(in_package));
                let within = in_package.split_once('/').map_or(in_package, |(_, within)| within);
                named.chain(above().map(|folder| folder.join(within))).collect()
            }
            Some((_, plain)) => vec![self.folder.join(plain)],
            None => above().take(2).map(|folder| folder.join(&filename)).collect(),
        };
        candidates.into_iter().find(|path| path.is_file())
    }
}

fn hulls_of(
    parts: &[Mesh],
    scale: Vector,
    concave: Concave,
    path: &Path,
) -> Result<Vec<Arc<Hull>>> {
    if concave == Concave::Decompose && parts.iter().any(|part| part.triangles.is_empty()) {
        return Err(Error::in_file(path, "only an STL or OBJ file can be decomposed"));
    }
    let hulls = |part: Mesh| concave.hulls(&part.scaled(scale));
    let each: Option<Vec<_>> = parts.iter().cloned().map(hulls).collect();
    each.map(|all| all.concat())
        .filter(|hulls| !hulls.is_empty())
        .or_else(|| hulls(Mesh::joined(parts)))
        .ok_or_else(|| Error::in_file(path, "the mesh encloses no finite volume"))
}

/// Each part of a mesh file.
pub fn read_parts(path: &Path) -> Result<Vec<Mesh>> {
    let bytes = read_up_to(path, MAX_MESH_MIB)?;
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("dae") => collada::parts(&String::from_utf8_lossy(&bytes)).map(|parts| {
            parts.into_iter().map(|vertices| Mesh { vertices, triangles: Vec::new() }).collect()
        }),
        Some("obj") => obj_parts(&String::from_utf8_lossy(&bytes)),
        Some("stl") => stl_parts(bytes),
        _ => Err("a mesh must be an STL, OBJ or DAE file".into()),
    }
    .map_err(|cause| Error::in_file(path, cause))
}

fn obj_parts(text: &str) -> Result<Vec<Mesh>, String> {
    let options = tobj::LoadOptions {
        triangulate: true,
        ignore_points: true,
        ignore_lines: true,
        ..Default::default()
    };
    let (models, _) =
        tobj::load_obj_buf(&mut text.as_bytes(), &options, |_| Ok(Default::default()))
            .map_err(|cause| format!("not a valid OBJ file: {cause}"))?;
    parts(
        models
            .iter()
            .map(|model| (model.mesh.indices.as_chunks().0, model.mesh.positions.as_chunks().0)),
    )
}

fn stl_parts(mut bytes: Vec<u8>) -> Result<Vec<Mesh>, String> {
    // CAD tools start binary files with `solid` too, so go by the length that one must have.
    let count =
        bytes.get(80..).and_then(<[u8]>::first_chunk).map(|count| u32::from_le_bytes(*count));
    if count.is_some_and(|count| bytes.len() as u64 >= 84 + 50 * u64::from(count)) {
        bytes[..80].fill(0);
    } else if bytes.contains(&0) {
        return Err("the file is cut off before its last triangle".into());
    }
    let scene = mesh_loader::stl::from_slice(&bytes).map_err(|cause| cause.to_string())?;
    parts(scene.meshes.iter().map(|mesh| (&mesh.faces[..], &mesh.vertices[..])))
}

/// The meshes that have a face, each given as its triangles and its vertices.
fn parts<'a>(
    meshes: impl Iterator<Item = (&'a [[u32; 3]], &'a [[f32; 3]])> + Clone,
) -> Result<Vec<Mesh>, String> {
    if meshes.clone().map(|(triangles, _)| triangles.len()).sum::<usize>() > MAX_TRIANGLES {
        return Err(format!("more than the limit of {MAX_TRIANGLES} triangles"));
    }
    let filled = meshes.filter(|&(triangles, _)| !triangles.is_empty());
    Ok(filled
        .map(|(triangles, vertices)| Mesh {
            vertices: vertices.iter().map(|v| v.map(f64::from).into()).collect(),
            triangles: triangles.into(),
        })
        .collect())
}
