//! Spatial vectors and inertias (Featherstone 2008), in world axes about the world's origin.

use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use crate::math::{Column, Frame, Mat3, Vec3, vec3, vector_space};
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
    pub fn repeat(value: T) -> Self {
        Self { angular: Vec3::repeat(value), linear: Vec3::repeat(value) }
    }

    #[inline(always)]
    pub fn array(self) -> [T; 6] {
        let Self { angular: a, linear: b } = self;
        [a.x, a.y, a.z, b.x, b.y, b.z]
    }

    /// The power on this motion of one force or of three, each given as its moment and then its force.
    #[inline(always)]
    pub fn power<V: Column<T>>(&self, f: &[V; 6]) -> V {
        let Self { angular: a, linear: b } = *self;
        (f[0] * a.x + f[1] * a.y + f[2] * a.z) + (f[3] * b.x + f[4] * b.y + f[5] * b.z)
    }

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

/// Three forces side by side: each part of their moments about the origin, and then of themselves.
pub type Forces<T> = [Vec3<T>; 6];

/// Forces with the columns of these matrices as their moments and as themselves.
#[inline(always)]
pub fn forces<T: Real>(moments: &Mat3<T>, directions: &Mat3<T>) -> Forces<T> {
    let (a, b) = (moments.transposed(), directions.transposed());
    [a.x, a.y, a.z, b.x, b.y, b.z]
}

/// Unit forces along three axes, through one point.
#[inline(always)]
pub fn forces_at<T: Real>(point: Vec3<T>, axes: &Mat3<T>) -> Forces<T> {
    forces(&Mat3 { x: point.cross(axes.x), y: point.cross(axes.y), z: point.cross(axes.z) }, axes)
}

#[derive(Clone, Copy)]
struct Symmetric<T> {
    /// xx, yy, zz.
    diagonal: Vec3<T>,
    /// yz, xz, xy.
    products: Vec3<T>,
}

vector_space!(Symmetric { diagonal, products });

impl<T: Real> Symmetric<T> {
    /// a bᵀ, for parallel a and b.
    #[inline(always)]
    fn outer(a: Vec3<T>, b: Vec3<T>) -> Self {
        Self { diagonal: a.times(b), products: vec3(a.y * b.z, a.x * b.z, a.x * b.y) }
    }

    #[inline(always)]
    fn apply(&self, w: Vec3<T>) -> Vec3<T> {
        let p = self.products;
        self.diagonal.times(w)
            + vec3(p.z * w.y + p.y * w.z, p.z * w.x + p.x * w.z, p.y * w.x + p.x * w.y)
    }
}

/// Mass, its first moment, and the rotational inertia about the origin.
#[derive(Clone, Copy)]
pub struct SpatialInertia<T> {
    mass: T,
    moment: Vec3<T>,
    turning: Symmetric<T>,
}

/// The inertia of a link on which others hang by free joints: any symmetric 6×6 matrix.
#[derive(Clone, Copy)]
pub struct ArticulatedInertia<T> {
    turning: Symmetric<T>,
    /// Gives the moment from the linear motion.
    coupling: Mat3<T>,
    moving: Symmetric<T>,
}

vector_space!(ArticulatedInertia { turning, coupling, moving });

impl<T: Real> ArticulatedInertia<T> {
    #[inline(always)]
    pub fn zero(zero: T) -> Self {
        Self::outer(&Spatial::repeat(zero), &Spatial::repeat(zero))
    }

    /// a bᵀ, for parallel a and b.
    #[inline(always)]
    pub fn outer(a: &Spatial<T>, b: &Spatial<T>) -> Self {
        Self {
            turning: Symmetric::outer(a.angular, b.angular),
            coupling: Mat3::outer(a.angular, b.linear),
            moving: Symmetric::outer(a.linear, b.linear),
        }
    }

    /// The momentum of a motion.
    #[inline(always)]
    pub fn apply(&self, motion: &Spatial<T>) -> Spatial<T> {
        Spatial {
            angular: self.turning.apply(motion.angular) + self.coupling.apply(motion.linear),
            linear: self.coupling.undo(motion.angular) + self.moving.apply(motion.linear),
        }
    }
}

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
        let turning = Symmetric {
            diagonal: vec3(rows.x.dot(turned.x), rows.y.dot(turned.y), rows.z.dot(turned.z))
                + vec3(square.y + square.z, square.x + square.z, square.x + square.y),
            products: vec3(rows.y.dot(turned.z), rows.x.dot(turned.z), rows.x.dot(turned.y))
                - vec3(moment.y * c.z, moment.x * c.z, moment.x * c.y),
        };
        Self { mass, moment, turning }
    }

    #[inline(always)]
    pub fn articulated(&self) -> ArticulatedInertia<T> {
        let (zero, Vec3 { x, y, z }) = (self.mass.zero(), self.moment);
        ArticulatedInertia {
            turning: self.turning,
            coupling: Mat3 { x: vec3(zero, z, -y), y: vec3(-z, zero, x), z: vec3(y, -x, zero) },
            moving: Symmetric { diagonal: Vec3::repeat(self.mass), products: Vec3::repeat(zero) },
        }
    }

    /// The momentum of a motion.
    #[inline(always)]
    pub fn apply(&self, motion: &Spatial<T>) -> Spatial<T> {
        let w = motion.angular;
        Spatial {
            angular: self.turning.apply(w) + self.moment.cross(motion.linear),
            linear: motion.linear * self.mass - self.moment.cross(w),
        }
    }
}
