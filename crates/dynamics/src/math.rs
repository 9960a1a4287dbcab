//! Vectors, matrices and frames over a [`Real`]. nalgebra cannot hold lanes chosen at run time,
//! because it makes constants out of nothing; it does all the set-up and these do the stepping.

use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use nalgebra::{Matrix3, Rotation3};
use realgap_model::{Pose, Vector};

use crate::real::Real;

#[derive(Clone, Copy)]
pub struct Vec3<T> {
    pub x: T,
    pub y: T,
    pub z: T,
}

/// A 3×3 matrix, by columns.
#[derive(Clone, Copy)]
pub struct Mat3<T> {
    pub x: Vec3<T>,
    pub y: Vec3<T>,
    pub z: Vec3<T>,
}

/// A rigid transform.
#[derive(Clone, Copy)]
pub struct Frame<T> {
    pub rotation: Mat3<T>,
    pub origin: Vec3<T>,
}

/// A column of a matrix with one row or with three: a number, or a [`Vec3`].
pub trait Column<T>:
    Copy + Add<Output = Self> + AddAssign + SubAssign + Mul<T, Output = Self>
{
}

impl<T, V: Copy + Add<Output = V> + AddAssign + SubAssign + Mul<T, Output = V>> Column<T> for V {}

/// Gives a struct the arithmetic of a vector space, field by field.
macro_rules! vector_space {
    ($name:ident { $($field:ident),+ }) => {
        impl<T: Real> Add for $name<T> {
            type Output = Self;
            #[inline(always)]
            fn add(self, other: Self) -> Self {
                Self { $($field: self.$field + other.$field),+ }
            }
        }
        impl<T: Real> Sub for $name<T> {
            type Output = Self;
            #[inline(always)]
            fn sub(self, other: Self) -> Self {
                Self { $($field: self.$field - other.$field),+ }
            }
        }
        impl<T: Real> Mul<T> for $name<T> {
            type Output = Self;
            #[inline(always)]
            fn mul(self, factor: T) -> Self {
                Self { $($field: self.$field * factor),+ }
            }
        }
        impl<T: Real> Neg for $name<T> {
            type Output = Self;
            #[inline(always)]
            fn neg(self) -> Self {
                Self { $($field: -self.$field),+ }
            }
        }
        impl<T: Real> AddAssign for $name<T> {
            #[inline(always)]
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }
        impl<T: Real> SubAssign for $name<T> {
            #[inline(always)]
            fn sub_assign(&mut self, other: Self) {
                *self = *self - other;
            }
        }
    };
}
pub(crate) use vector_space;

vector_space!(Vec3 { x, y, z });
vector_space!(Mat3 { x, y, z });

#[inline(always)]
pub fn vec3<T>(x: T, y: T, z: T) -> Vec3<T> {
    Vec3 { x, y, z }
}

impl<T: Real> Vec3<T> {
    #[inline(always)]
    pub fn repeat(value: T) -> Self {
        vec3(value, value, value)
    }

    #[inline(always)]
    pub fn from_slice(values: &[T]) -> Self {
        vec3(values[0], values[1], values[2])
    }

    #[inline(always)]
    pub fn array(self) -> [T; 3] {
        [self.x, self.y, self.z]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> T {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn cross(self, b: Self) -> Self {
        let a = self;
        vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)
    }

    /// The product, axis by axis.
    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        vec3(self.x * other.x, self.y * other.y, self.z * other.z)
    }

    #[inline(always)]
    pub fn norm(self) -> T {
        self.dot(self).sqrt()
    }

    /// Length in the x–y plane, which for a contact is the tangent plane.
    #[inline(always)]
    pub fn tangential(self) -> T {
        (self.x * self.x + self.y * self.y).sqrt()
    }

    /// The 1-norm: a bound on the length that needs no square root.
    #[inline(always)]
    pub fn taxicab(self) -> T {
        self.x.abs() + self.y.abs() + self.z.abs()
    }

    #[inline(always)]
    pub fn select(mask: T::Mask, a: Self, b: Self) -> Self {
        vec3(T::select(mask, a.x, b.x), T::select(mask, a.y, b.y), T::select(mask, a.z, b.z))
    }

    #[inline(always)]
    pub fn only(self, mask: T::Mask) -> Self {
        vec3(self.x.only(mask), self.y.only(mask), self.z.only(mask))
    }

    /// The nearest point of the box with these half extents.
    #[inline(always)]
    pub fn within(self, half: Self) -> Self {
        let Self { x, y, z } = self;
        vec3(x.clamp(-half.x, half.x), y.clamp(-half.y, half.y), z.clamp(-half.z, half.z))
    }

    pub fn gather<I>(zero: T, items: &[I], vector: impl Fn(&I) -> Vector) -> Self {
        Self::from_slice(&[0, 1, 2].map(|axis| zero.gather(items, |item| vector(item)[axis])))
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vector {
        Vector::new(self.x.lanes()[lane], self.y.lanes()[lane], self.z.lanes()[lane])
    }

    pub fn set_lane(&mut self, lane: usize, [x, y, z]: [f64; 3]) {
        (self.x.lanes_mut()[lane], self.y.lanes_mut()[lane], self.z.lanes_mut()[lane]) = (x, y, z);
    }
}

impl<T: Real> Mat3<T> {
    #[inline(always)]
    pub fn diagonal(Vec3 { x, y, z }: Vec3<T>) -> Self {
        let o = x.zero();
        Self { x: vec3(x, o, o), y: vec3(o, y, o), z: vec3(o, o, z) }
    }

    /// a bᵀ.
    #[inline(always)]
    pub fn outer(a: Vec3<T>, b: Vec3<T>) -> Self {
        Self { x: a * b.x, y: a * b.y, z: a * b.z }
    }

    /// The rotation of the unit quaternion w, x, y, z.
    #[inline(always)]
    pub fn from_quaternion(quaternion: &[T]) -> Self {
        let (w, v) = (quaternion[0], Vec3::from_slice(&quaternion[1..4]));
        let twice = v + v;
        let (square, spin) = (twice.times(v), twice * w);
        let (xy, xz, yz) = (twice.x * v.y, twice.x * v.z, twice.y * v.z);
        Self {
            x: vec3(-(square.y + square.z) + 1.0, xy + spin.z, xz - spin.y),
            y: vec3(xy - spin.z, -(square.x + square.z) + 1.0, yz + spin.x),
            z: vec3(xz + spin.y, yz - spin.x, -(square.x + square.y) + 1.0),
        }
    }

    /// A rotation whose z axis is the unit vector `n` (Duff et al. 2017). For +z it is the identity.
    #[inline(always)]
    pub fn around(n: Vec3<T>) -> Self {
        let sign = n.z.sign();
        let a = -(sign + n.z).recip();
        let b = n.x * n.y * a;
        Self {
            x: vec3(sign * n.x * n.x * a + 1.0, sign * b, -sign * n.x),
            y: vec3(b, sign + n.y * n.y * a, -n.y),
            z: n,
        }
    }

    #[inline(always)]
    pub fn columns(&self) -> [Vec3<T>; 3] {
        [self.x, self.y, self.z]
    }

    #[inline(always)]
    pub fn apply(&self, v: Vec3<T>) -> Vec3<T> {
        self.x * v.x + self.y * v.y + self.z * v.z
    }

    /// The transpose times `v`: for a rotation, the inverse.
    #[inline(always)]
    pub fn undo(&self, v: Vec3<T>) -> Vec3<T> {
        vec3(self.x.dot(v), self.y.dot(v), self.z.dot(v))
    }

    #[inline(always)]
    pub fn then(&self, inner: &Self) -> Self {
        Self { x: self.apply(inner.x), y: self.apply(inner.y), z: self.apply(inner.z) }
    }

    #[inline(always)]
    pub fn transposed(&self) -> Self {
        let Self { x, y, z } = *self;
        Self { x: vec3(x.x, y.x, z.x), y: vec3(x.y, y.y, z.y), z: vec3(x.z, y.z, z.z) }
    }

    pub fn gather<I>(zero: T, items: &[I], matrix: impl Fn(&I) -> Matrix3<f64>) -> Self {
        let column = |axis| Vec3::gather(zero, items, |item| matrix(item).column(axis).into());
        Self { x: column(0), y: column(1), z: column(2) }
    }
}

impl<T: Real> Frame<T> {
    #[inline(always)]
    pub fn place(&self, point: Vec3<T>) -> Vec3<T> {
        self.origin + self.rotation.apply(point)
    }

    #[inline(always)]
    pub fn then(&self, inner: &Self) -> Self {
        Self { rotation: self.rotation.then(&inner.rotation), origin: self.place(inner.origin) }
    }

    /// Another frame, as seen from this one.
    #[inline(always)]
    pub fn undo(&self, other: &Self) -> Self {
        Self {
            rotation: self.rotation.transposed().then(&other.rotation),
            origin: self.rotation.undo(other.origin - self.origin),
        }
    }

    /// A bound on how differently two frames place any point within `reach` of the origin.
    #[inline(always)]
    pub fn distance(&self, other: &Self, reach: T) -> T {
        let Mat3 { x, y, z } = self.rotation - other.rotation;
        (self.origin - other.origin).norm()
            + ((x.dot(x) + y.dot(y) + z.dot(z)) * 0.5).sqrt() * reach
    }

    pub fn gather<I>(zero: T, items: &[I], pose: impl Fn(&I) -> Pose) -> Self {
        let poses: Vec<_> = items.iter().map(pose).collect();
        let rotations: Vec<_> = poses.iter().map(|p| p.rotation.to_rotation_matrix()).collect();
        Self {
            rotation: Mat3::gather(zero, &rotations, |rotation| rotation.into_inner()),
            origin: Vec3::gather(zero, &poses, |pose| pose.translation.vector),
        }
    }

    pub fn lane(&self, lane: usize) -> Pose {
        let Mat3 { x, y, z } = &self.rotation;
        let matrix = Matrix3::from_columns(&[x.lane(lane), y.lane(lane), z.lane(lane)]);
        let rotation = Rotation3::from_matrix_unchecked(matrix).into();
        Pose::from_parts(self.origin.lane(lane).into(), rotation)
    }
}
