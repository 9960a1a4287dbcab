//! Between the scene's nalgebra types in f64 and Rapier's glam types in its own precision.
#![allow(clippy::unnecessary_cast, reason = "`Real` is f64 in one of the two builds")]

use nalgebra::Quaternion;
use realgap_model as model;

use super::rapier::prelude::{Pose, Real, Rotation, Vector};

pub fn real(number: f64) -> Real {
    number as Real
}

pub fn model_real(number: Real) -> f64 {
    number as f64
}

pub fn vector(vector: &model::Vector) -> Vector {
    Vector::new(real(vector.x), real(vector.y), real(vector.z))
}

pub fn model_vector(vector: Vector) -> model::Vector {
    vector.to_array().map(model_real).into()
}

pub fn rotation(rotation: &model::Rotation) -> Rotation {
    Rotation::from_array(<[f64; 4]>::from(rotation.coords).map(real))
}

pub fn pose(pose: &model::Pose) -> Pose {
    Pose::from_parts(vector(&pose.translation.vector), rotation(&pose.rotation))
}

pub fn model_pose(pose: &Pose) -> model::Pose {
    let quaternion = Quaternion::from(pose.rotation.to_array().map(model_real));
    model::Pose::from_parts(
        model_vector(pose.translation).into(),
        model::Rotation::new_normalize(quaternion),
    )
}
