//! Spatial vectors and inertias (Featherstone 2008), in world axes about the world's origin.

use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use crate::math::{Frame, Mat3, Vec3, vec3, vector_space};
use crate::real::Real;

/// A motion (angular velocity, velocity at the origin) or a force (moment about it, force).
#[derive(Clone, Copy)]
pub struct Spatial<T> {
    pub angular: Vec3<T>,
    pub linear: Vec3<T>,
}

vector_space!(Spatial { angular, linear });

impl<T: Real> Spatial<T> {
    #[inline(always)]
    pub fn translation(linear: Vec3<T>) -> Self {
        Self { angular: Vec3::repeat(linear.x.zero()), linear }
    }

    /// A turn about the line through `point` along `axis`.
    #[inline(always)]
    pub fn rotation(axis: Vec3<T>, point: Vec3<T>) -> Self {
        Self { angular: axis, linear: point.cross(axis) }
    }

    /// The power of a force on a motion.
    #[inline(always)]
    pub fn dot(&self, other: &Self) -> T {
        self.angular.dot(other.angular) + self.linear.dot(other.linear)
    }

    /// The velocity that this motion gives to a point.
    #[inline(always)]
    pub fn at(&self, point: Vec3<T>) -> Vec3<T> {
        self.linear + self.angular.cross(point)
    }

    /// The rate of change of a motion that is carried along by this one.
    #[inline(always)]
    pub fn cross_motion(&self, motion: &Self) -> Self {
        Self {
            angular: self.angular.cross(motion.angular),
            linear: self.angular.cross(motion.linear) + self.linear.cross(motion.angular),
        }
    }

    /// The rate of change of a momentum that is carried along by this motion.
    #[inline(always)]
    pub fn cross_force(&self, force: &Self) -> Self {
        Self {
            angular: self.angular.cross(force.angular) + self.linear.cross(force.linear),
            linear: self.angular.cross(force.linear),
        }
    }
}

/// Mass, its first moment, and the rotational inertia about the origin.
#[derive(Clone, Copy)]
pub struct SpatialInertia<T> {
    mass: T,
    moment: Vec3<T>,
    /// xx, yy, zz.
    diagonal: Vec3<T>,
    /// yz, xz, xy.
    products: Vec3<T>,
}

vector_space!(SpatialInertia { mass, moment, diagonal, products });

impl<T: Real> SpatialInertia<T> {
    /// A body with this mass, centre and central inertia tensor in its own frame.
    #[inline(always)]
    pub fn placed(world_from_body: &Frame<T>, mass: T, centre: Vec3<T>, tensor: &Mat3<T>) -> Self {
        // R I Rᵀ + m (|c|² 1 − c cᵀ)
        let rows = world_from_body.rotation.transposed();
        let turned = tensor.then(&rows);
        let c = world_from_body.place(centre);
        let moment = c * mass;
        let square = moment.times(c);
        Self {
            mass,
            moment,
            diagonal: vec3(rows.x.dot(turned.x), rows.y.dot(turned.y), rows.z.dot(turned.z))
                + vec3(square.y + square.z, square.x + square.z, square.x + square.y),
            products: vec3(rows.y.dot(turned.z), rows.x.dot(turned.z), rows.x.dot(turned.y))
                - vec3(moment.y * c.z, moment.x * c.z, moment.x * c.y),
        }
    }

    /// The momentum of a motion.
    #[inline(always)]
    pub fn apply(&self, motion: &Spatial<T>) -> Spatial<T> {
        let (w, p) = (motion.angular, self.products);
        let coupled = vec3(p.z * w.y + p.y * w.z, p.z * w.x + p.x * w.z, p.y * w.x + p.x * w.y);
        Spatial {
            angular: self.diagonal.times(w) + coupled + self.moment.cross(motion.linear),
            linear: motion.linear * self.mass - self.moment.cross(w),
        }
    }
}
