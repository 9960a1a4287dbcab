//! Random shapes and poses.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use realgap_model::{Hull, Pose, Rotation, Shape, Vector};

pub struct Dice(ChaCha8Rng);

/// How far a turned shape reaches from its origin along a unit direction.
pub fn reach(shape: &Shape, turn: Rotation, direction: Vector) -> f64 {
    let towards = turn.inverse() * direction;
    let (across, along) = (towards.xy().norm(), towards.z);
    match *shape {
        Shape::Cylinder { half_length, radius } => radius * across + half_length * along.abs(),
        Shape::Cone { half_length, radius } => {
            (radius * across - half_length * along).max(half_length * along)
        }
        Shape::Ellipsoid { radii } => radii.component_mul(&towards).norm(),
        _ => {
            let (points, radius) = shape.skeleton(0);
            radius + points.iter().map(|point| point.dot(&towards)).fold(f64::MIN, f64::max)
        }
    }
}

/// The pose of a turned shape whose lowest point is at the height of `spot`.
pub fn standing(shape: &Shape, turn: Rotation, spot: Vector) -> Pose {
    Pose::from_parts((spot + Vector::z() * reach(shape, turn, -Vector::z())).into(), turn)
}

pub fn block(half_extents: Vector) -> Shape {
    Shape::Box { half_extents, rounding: 0.0 }
}

/// Lays z along the floor.
pub fn lying() -> Rotation {
    Rotation::from_scaled_axis(Vector::x() * FRAC_PI_2)
}

/// A can with flat sides, the first of which faces along y. Its numbers are rounded as in a mesh file.
pub fn prism(sides: usize, radius: f64, half_length: f64) -> Shape {
    let corners = (0..sides).flat_map(|k| {
        let (x, y) = ((k as f64 + 0.5) * TAU / sides as f64).sin_cos();
        [-half_length, half_length].map(|z| Vector::new(radius * x, radius * y, z))
    });
    let rounded = corners.map(|corner| corner.map(|own| f64::from(own as f32)));
    Shape::Hull(Arc::new(Hull::of(&Vec::from_iter(rounded)).unwrap()))
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0.random_range(low..high)
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.random_range(0..count)
    }

    pub fn vector(&mut self, low: f64, high: f64) -> Vector {
        Vector::from_fn(|_, _| self.between(low, high))
    }

    pub fn spot(&mut self, within: f64) -> Vector {
        self.vector(-within, within).xy().push(0.0)
    }

    pub fn turn(&mut self) -> Rotation {
        Rotation::from_scaled_axis(self.vector(-PI, PI))
    }

    pub fn yaw(&mut self) -> Rotation {
        Rotation::from_scaled_axis(Vector::z() * self.between(-PI, PI))
    }

    /// In kg.
    pub fn mass(&mut self) -> f64 {
        self.between(0.05, 1.0)
    }

    /// A box, a cylinder or a many-sided can, with flat ends and at least this radius.
    pub fn flat_ended(&mut self, radius: f64, half_length: f64) -> Shape {
        match self.below(3) {
            0 => block(Vector::new(radius, radius * self.between(1.0, 1.3), half_length)),
            1 => Shape::Cylinder { half_length, radius },
            _ => prism(2 * (3 + self.below(30)), radius, half_length),
        }
    }

    /// A shape of any kind, 3 to 12 cm across, and a turn in which it is stable on a floor.
    pub fn settled(&mut self) -> (Shape, Rotation) {
        let half = self.vector(0.015, 0.06);
        let (radius, half_length, upright) = (half.x, half.z, Rotation::identity());
        let (shape, turn) = match self.below(11) {
            0 => (block(half), upright),
            1 => (Shape::Box { half_extents: half, rounding: 0.3 * half.min() }, upright),
            2 => (Shape::Sphere { radius }, self.turn()),
            3 => (Shape::Capsule { half_length, radius }, lying()),
            4 => (Shape::Cylinder { half_length, radius }, upright),
            5 => (Shape::Cylinder { half_length, radius }, lying()),
            6 => (Shape::Cone { half_length, radius }, upright),
            7 => {
                // On its side. A flatter cone would fall back onto its base.
                let half_length = half_length.max(radius);
                let tilt = FRAC_PI_2 + radius.atan2(2.0 * half_length);
                (
                    Shape::Cone { half_length, radius },
                    Rotation::from_scaled_axis(Vector::x() * tilt),
                )
            }
            8 => (Shape::Ellipsoid { radii: half.xy().push(0.9 * half.min()) }, upright),
            9 => (prism(2 * (2 + self.below(31)), radius, half_length), upright),
            _ => (prism(2 * (2 + self.below(31)), radius, half_length), lying()),
        };
        (shape, self.yaw() * turn)
    }

    /// Any of those, or the hull of some random points.
    pub fn shape(&mut self) -> Shape {
        if self.below(6) > 0 {
            return self.settled().0;
        }
        let points = Vec::from_iter((0..12 + self.below(40)).map(|_| self.vector(-0.04, 0.04)));
        Shape::Hull(Arc::new(Hull::of(&points).unwrap()))
    }

    /// A flat box, 8 mm thick, with two corners of each face up to 0.04 mm low as in a scanned mesh.
    pub fn rough_pad(&mut self) -> Shape {
        let mut corners = block(self.vector(0.01, 0.03).xy().push(0.004)).skeleton(0).0;
        let low = self.between(0.99, 1.0);
        corners.iter_mut().filter(|own| own.x * own.y > 0.0).for_each(|own| own.z *= low);
        Shape::Hull(Arc::new(Hull::of(&corners).unwrap()))
    }

    /// A level top at z = 0, of any kind, that reaches at least 0.4 m from the origin.
    pub fn table(&mut self) -> (Shape, Pose) {
        let radius = self.between(0.5, 1.0);
        match self.below(4) {
            0 => (Shape::Plane, Pose::identity()),
            _ => (
                self.flat_ended(radius, 0.02),
                Pose::from_parts((Vector::z() * -0.02).into(), self.yaw()),
            ),
        }
    }
}
