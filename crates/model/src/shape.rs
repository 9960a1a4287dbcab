//! Convex collision shapes.

use std::f64::consts::PI;
use std::sync::Arc;

use nalgebra::Matrix3;
use parry3d_f64::mass_properties::MassProperties;
use parry3d_f64::math::Vector as ParryVector;
use parry3d_f64::transformation::try_convex_hull;
use serde::Serialize;

use crate::{Inertia, Vector};

/// A convex shape in its own frame. Lengths are in m.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Shape {
    /// The half-space z ≤ 0.
    Plane,
    /// A box about the origin.
    Box {
        /// Half the outer size along each axis, rounding included.
        half_extents: Vector,
        /// Radius of its edges and corners.
        rounding: f64,
    },
    /// A sphere about the origin.
    Sphere {
        /// Its radius.
        radius: f64,
    },
    /// All points within `radius` of a segment along z.
    Capsule {
        /// Half the segment's length.
        half_length: f64,
        /// Its radius.
        radius: f64,
    },
    /// A cylinder along z.
    Cylinder {
        /// Half its length.
        half_length: f64,
        /// Its radius.
        radius: f64,
    },
    /// A cone along z, with its tip at +`half_length` and its base at −`half_length`.
    Cone {
        /// Half its height.
        half_length: f64,
        /// The radius of its base.
        radius: f64,
    },
    /// An ellipsoid about the origin.
    Ellipsoid {
        /// Along x, y and z.
        radii: Vector,
    },
    /// The convex hull of a mesh.
    Hull(Arc<Hull>),
}

/// A convex polyhedron with a volume.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Hull {
    /// Its corners, in m.
    pub vertices: Vec<Vector>,
    /// Its faces, counter-clockwise from outside.
    pub triangles: Vec<[u32; 3]>,
}

impl Hull {
    /// The convex hull of `points`, or `None` if they span no volume.
    pub fn of(points: &[Vector]) -> Option<Self> {
        let (vertices, triangles) = try_convex_hull(&for_parry(points)).ok()?;
        let vertices = vertices.iter().map(|v| Vector::from(v.to_array())).collect();
        let hull = Self { vertices, triangles };
        (hull.volume() > 0.0).then_some(hull)
    }

    /// Its volume, in m³.
    pub fn volume(&self) -> f64 {
        self.mass_properties().mass()
    }

    /// The outward normal of each triangle that has an area, its distance from the origin, and its corners.
    pub fn planes(&self) -> impl Iterator<Item = (Vector, f64, [u32; 3])> {
        self.triangles.iter().filter_map(|triangle| {
            let [a, b, c] = triangle.map(|index| self.vertices[index as usize]);
            let normal = (b - a).cross(&(c - a)).try_normalize(0.0)?;
            Some((normal, normal.dot(&a), *triangle))
        })
    }

    /// Centre and radius of a sphere that holds it.
    pub fn bounding_sphere(&self) -> (Vector, f64) {
        let centre = self.vertices.iter().sum::<Vector>() / self.vertices.len() as f64;
        (centre, self.vertices.iter().map(|v| (v - centre).norm()).fold(0.0, f64::max))
    }

    /// The corners as parry and Rapier take them.
    pub fn parry_vertices(&self) -> Vec<ParryVector> {
        for_parry(&self.vertices)
    }

    fn mass_properties(&self) -> MassProperties {
        MassProperties::from_convex_polyhedron(1.0, &self.parry_vertices(), &self.triangles)
    }
}

fn for_parry(points: &[Vector]) -> Vec<ParryVector> {
    points.iter().map(|p| ParryVector::new(p.x, p.y, p.z)).collect()
}

impl Shape {
    /// Points whose convex hull, grown by the radius, is this shape. The rims of a cylinder or a cone and an
    /// ellipsoid's parallels get `rim_points` each, and a plane has no points.
    pub fn skeleton(&self, rim_points: usize) -> (Vec<Vector>, f64) {
        let signs = [-1.0, 1.0];
        match *self {
            Self::Plane => (Vec::new(), 0.0),
            Self::Sphere { radius } => (vec![Vector::zeros()], radius),
            Self::Capsule { half_length, radius } => {
                (signs.map(|sign| Vector::z() * sign * half_length).into(), radius)
            }
            Self::Box { half_extents, rounding } => {
                let corner = |k: usize| {
                    Vector::from_fn(|axis, _| {
                        signs[k >> axis & 1] * (half_extents[axis] - rounding)
                    })
                };
                ((0..8).map(corner).collect(), rounding)
            }
            Self::Cylinder { half_length, radius } => {
                let rims = (0..rim_points).flat_map(|k| {
                    let (sin, cos) = (k as f64 * 2.0 * PI / rim_points as f64).sin_cos();
                    signs.map(|sign| Vector::new(radius * cos, radius * sin, sign * half_length))
                });
                (rims.collect(), 0.0)
            }
            Self::Cone { half_length, radius } => {
                let mut points = Self::Cylinder { half_length, radius }.skeleton(rim_points).0;
                points.retain(|point| point.z < 0.0);
                points.push(Vector::z() * half_length);
                (points, 0.0)
            }
            Self::Ellipsoid { radii } => {
                let angle = |k: usize| (k as f64 * 2.0 * PI / rim_points as f64).sin_cos();
                let parallels = (0..=rim_points / 2).map(angle).flat_map(|(across, z)| {
                    (0..rim_points)
                        .map(angle)
                        .map(move |(y, x)| Vector::new(across * x, across * y, z))
                });
                (parallels.map(|point| point.component_mul(&radii)).collect(), 0.0)
            }
            Self::Hull(ref hull) => (hull.vertices.clone(), 0.0),
        }
    }

    /// The hull of its [`Self::skeleton`], for an engine or a format that lacks this shape.
    ///
    /// # Panics
    /// For a plane, a sphere or a capsule, whose skeletons span no volume.
    pub fn faceted(&self, rim_points: usize) -> Hull {
        Hull::of(&self.skeleton(rim_points).0).expect("a shape with a volume")
    }

    /// Its volume, in m³. Rounding is ignored, and a plane has none.
    pub fn volume(&self) -> f64 {
        let ball = 4.0 / 3.0 * PI;
        match *self {
            Self::Plane => 0.0,
            Self::Box { half_extents, .. } => 8.0 * half_extents.product(),
            Self::Sphere { radius } => ball * radius.powi(3),
            Self::Capsule { half_length, radius } => {
                (2.0 * PI * half_length + ball * radius) * radius * radius
            }
            Self::Cylinder { half_length, radius } => 2.0 * PI * half_length * radius * radius,
            Self::Cone { half_length, radius } => 2.0 / 3.0 * PI * half_length * radius * radius,
            Self::Ellipsoid { radii } => ball * radii.product(),
            Self::Hull(ref hull) => hull.volume(),
        }
    }
    /// The mass properties of this shape filled evenly with `mass` kg. Rounding is ignored.
    pub fn solid(&self, mass: f64) -> Inertia {
        let axial = |across: f64, along: f64| Vector::new(across, across, along);
        // Squared radii of gyration about x, y and z.
        let gyration = match *self {
            Self::Plane => Vector::zeros(),
            Self::Box { half_extents: half, .. } => {
                half.map(|h| (half.norm_squared() - h * h) / 3.0)
            }
            Self::Ellipsoid { radii } => radii.map(|r| (radii.norm_squared() - r * r) / 5.0),
            Self::Sphere { radius } => Vector::repeat(0.4 * radius * radius),
            Self::Cylinder { half_length: h, radius: r } => {
                axial(r * r / 4.0 + h * h / 3.0, r * r / 2.0)
            }
            Self::Cone { half_length: h, radius: r } => axial(0.15 * (r * r + h * h), 0.3 * r * r),
            Self::Capsule { half_length: h, radius: r } => {
                let (tube, caps) = (2.0 * PI * r * r * h, 4.0 / 3.0 * PI * r.powi(3));
                let of_tube = axial(r * r / 4.0 + h * h / 3.0, r * r / 2.0);
                let of_caps = axial(0.4 * r * r + h * h + 0.75 * h * r, 0.4 * r * r);
                (of_tube * tube + of_caps * caps) / (tube + caps)
            }
            Self::Hull(ref hull) => {
                let unit = hull.mass_properties();
                let tensor = Matrix3::from(unit.reconstruct_inertia_matrix().to_cols_array_2d());
                let centre = unit.local_com.to_array().into();
                return Inertia { mass, centre, tensor: tensor * (mass / unit.mass()) };
            }
        };
        let rise =
            if let Self::Cone { half_length, .. } = *self { -0.5 * half_length } else { 0.0 };
        Inertia {
            mass,
            centre: Vector::z() * rise,
            tensor: Matrix3::from_diagonal(&(gyration * mass)),
        }
    }

    /// Centre and radius of a sphere that holds the shape. A plane's radius is infinite.
    pub fn bounding_sphere(&self) -> (Vector, f64) {
        let radius = match self {
            Self::Plane => f64::INFINITY,
            Self::Box { half_extents, .. } => half_extents.norm(),
            Self::Sphere { radius } => *radius,
            Self::Ellipsoid { radii } => radii.max(),
            Self::Capsule { half_length, radius } => half_length + radius,
            Self::Cylinder { half_length, radius } | Self::Cone { half_length, radius } => {
                half_length.hypot(*radius)
            }
            Self::Hull(hull) => return hull.bounding_sphere(),
        };
        (Vector::zeros(), radius)
    }
}
