//! A triangle mesh, its convex hull and its mass properties.

use nalgebra::Matrix3;
use realgap_model::{Hull, Inertia, Vector};

#[derive(Clone, Default, serde::Serialize)]
pub struct Mesh {
    pub vertices: Vec<Vector>,
    /// Empty if only its corners are known.
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    pub fn joined(parts: &[Self]) -> Self {
        let mut whole = Self::default();
        for part in parts {
            let offset = whole.vertices.len() as u32;
            whole
                .triangles
                .extend(part.triangles.iter().map(|own| own.map(|corner| corner + offset)));
            whole.vertices.extend(&part.vertices);
        }
        whole
    }

    /// Stretched along each axis. A mirrored mesh keeps its outside.
    pub fn scaled(mut self, scale: Vector) -> Self {
        self.vertices.iter_mut().for_each(|vertex| vertex.component_mul_assign(&scale));
        if scale.product() < 0.0 {
            self.triangles.iter_mut().for_each(|own| own.reverse());
        }
        self
    }

    /// `None` if it spans no finite volume.
    pub fn hull(&self) -> Option<Hull> {
        // A triangle list repeats each corner about six times.
        let mut points = self.vertices.clone();
        points.sort_by(|a, b| {
            a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)).then(a.z.total_cmp(&b.z))
        });
        points.dedup();
        let is_bounded = points.iter().flatten().all(|coordinate| coordinate.abs() < 1e9);
        (is_bounded && points.len() > 3).then(|| Hull::of(&points))?
    }

    /// At a density of 1, as the sum of the tetrahedra between each face and a point within. If it is
    /// not `exact`, each counts as positive, which also holds for a mesh with holes if that is convex.
    pub fn inertia(&self, exact: bool) -> Inertia {
        let faces = |apex: Vector| {
            self.triangles.iter().map(move |own| own.map(|k| self.vertices[k as usize] - apex))
        };
        let volume = |[a, b, c]: [Vector; 3]| {
            let signed = a.dot(&b.cross(&c)) / 6.0;
            if exact { signed } else { signed.abs() }
        };
        let centre = |apex: Vector, corners: f64, weight: &dyn Fn([Vector; 3]) -> f64| {
            let moment: Vector =
                faces(apex).map(|face| face.iter().sum::<Vector>() * weight(face)).sum();
            apex + moment / (corners * faces(apex).map(weight).sum::<f64>())
        };
        let of_surface = centre(Vector::zeros(), 3.0, &|[a, b, c]| (b - a).cross(&(c - a)).norm());
        let centre = centre(of_surface, 4.0, &volume);
        let second_moment = |face: [Vector; 3]| {
            let points = face.into_iter().chain([face.iter().sum()]);
            points.map(|point| point * point.transpose()).sum::<Matrix3<f64>>()
                * (volume(face) / 20.0)
        };
        let spread: Matrix3<f64> = faces(centre).map(second_moment).sum();
        Inertia {
            mass: faces(centre).map(volume).sum(),
            centre,
            tensor: Matrix3::identity() * spread.trace() - spread,
        }
    }
}
