//! Mass properties of a rigid body.

use nalgebra::{Matrix3, Rotation3};
use serde::Serialize;

use crate::{Pose, Rotation, Vector};

/// Mass, centre of mass and rotational inertia, in a body's frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Inertia {
    /// Mass in kg. Zero for a massless link.
    pub mass: f64,
    /// Centre of mass, in m.
    pub centre: Vector,
    /// Inertia tensor about the centre of mass, in kg·m².
    pub tensor: Matrix3<f64>,
}

impl Inertia {
    /// The same mass properties, expressed in another frame.
    pub fn transformed(&self, other_from_body: &Pose) -> Self {
        let rotation = other_from_body.rotation.to_rotation_matrix().into_inner();
        Self {
            mass: self.mass,
            centre: rotation * self.centre + other_from_body.translation.vector,
            tensor: rotation * self.tensor * rotation.transpose(),
        }
    }

    /// The same body at this many times the density.
    pub fn scaled(&self, factor: f64) -> Self {
        Self { mass: self.mass * factor, tensor: self.tensor * factor, ..*self }
    }

    /// The covariance of its mass about its centre, Σ = (½ tr I − I) / m, in m².
    pub fn spread(&self) -> Matrix3<f64> {
        (Matrix3::identity() * (0.5 * self.tensor.trace()) - self.tensor) / self.mass
    }

    /// With its mass moved about its centre by a linear map. A tensor that no body can have is first
    /// taken to the nearest possible one.
    pub fn deformed(&self, map: &Matrix3<f64>) -> Self {
        let mut eigen = self.spread().symmetric_eigen();
        let least = 1e-9 * eigen.eigenvalues.max();
        eigen.eigenvalues.apply(|own| *own = own.max(least));
        let moments = map * eigen.recompose() * map.transpose() * self.mass;
        Self { tensor: Matrix3::identity() * moments.trace() - moments, ..*self }
    }

    /// Two bodies welded together, by the parallel-axis theorem. Both are in the same frame.
    pub fn joined(&self, other: &Self) -> Self {
        let mass = self.mass + other.mass;
        let centre = if mass > 0.0 {
            (self.centre * self.mass + other.centre * other.mass) / mass
        } else {
            Vector::zeros()
        };
        let about_centre = |part: &Self| {
            let arm = part.centre - centre;
            let shift = Matrix3::identity() * arm.norm_squared() - arm * arm.transpose();
            part.tensor + shift * part.mass
        };
        Self { mass, centre, tensor: about_centre(self) + about_centre(other) }
    }

    /// Principal moments in kg·m², and `body_from_principal`.
    pub fn principal(&self) -> (Vector, Rotation) {
        let diagonal = self.tensor.diagonal();
        if self.tensor == Matrix3::from_diagonal(&diagonal) {
            return (diagonal, Rotation::identity());
        }
        let eigen = self.tensor.symmetric_eigen();
        let mut axes = eigen.eigenvectors;
        if axes.determinant() < 0.0 {
            axes.column_mut(2).neg_mut();
        }
        (eigen.eigenvalues, Rotation3::from_matrix_unchecked(axes).into())
    }
}
