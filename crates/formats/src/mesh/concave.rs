//! What a concave mesh becomes: its hull, or convex pieces that are kept on disk for the next time.

use std::path::PathBuf;
use std::sync::Arc;

use parry3d_f64::math::Vector as ParryVector;
use parry3d_f64::transformation::vhacd::{VHACD, VHACDParameters};
use realgap_model::{Hull, Vector, checksum};

use super::triangles::Mesh;

/// Voxels along a mesh's longest side, and the most pieces.
const RESOLUTION: u32 = 64;
const MAX_PIECES: u32 = 32;
/// The share of the whole hull's volume by which a piece's hull may exceed the piece.
const CONCAVITY: f64 = 0.005;

/// What a mesh collides as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Concave {
    /// Its convex hull, which fills any hollow.
    #[default]
    Hull,
    /// Convex pieces, by V-HACD.
    Decompose,
}

impl Concave {
    /// `None` if the mesh spans no finite volume.
    pub(crate) fn hulls(self, mesh: &Mesh) -> Option<Vec<Arc<Hull>>> {
        let whole = mesh.hull()?;
        let is_whole = self == Self::Hull
            || mesh.triangles.is_empty()
            || mesh.inertia(true).mass > whole.volume() * (1.0 - CONCAVITY);
        let pieces = if is_whole { Vec::new() } else { cached_pieces(mesh) };
        let hulls = pieces
            .into_iter()
            .filter_map(|vertices| Mesh { vertices, triangles: Vec::new() }.hull());
        let hulls = Vec::from_iter(hulls.map(Arc::new));
        Some(if hulls.is_empty() { vec![Arc::new(whole)] } else { hulls })
    }
}

/// The corners of each piece. A cache that cannot be read or written only costs time.
fn cached_pieces(mesh: &Mesh) -> Vec<Vec<Vector>> {
    let folder = std::env::var_os("REALGAP_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("realgap")));
    let name =
        format!("{}.json", checksum::fingerprint(&(mesh, RESOLUTION, MAX_PIECES, CONCAVITY)));
    let path = folder.as_ref().map(|folder| folder.join(name));
    let stored =
        path.as_ref().and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
    stored.unwrap_or_else(|| {
        let pieces = decompose(mesh);
        if let (Some(folder), Some(path), Ok(text)) = (folder, path, serde_json::to_vec(&pieces)) {
            let _ = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(path, text));
        }
        pieces
    })
}

fn decompose(mesh: &Mesh) -> Vec<Vec<Vector>> {
    let points =
        Vec::from_iter(mesh.vertices.iter().map(|own| ParryVector::new(own.x, own.y, own.z)));
    let settings = VHACDParameters {
        resolution: RESOLUTION,
        max_convex_hulls: MAX_PIECES,
        concavity: CONCAVITY,
        ..Default::default()
    };
    let hulls = VHACD::decompose(&settings, &points, &mesh.triangles, true)
        .compute_exact_convex_hulls(&points, &mesh.triangles);
    hulls
        .into_iter()
        .map(|(corners, _)| corners.iter().map(|own| own.to_array().into()).collect())
        .collect()
}
