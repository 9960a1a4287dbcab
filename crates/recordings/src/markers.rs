//! A rigid body that is fitted to three or more markers.
//!
//! Its origin is their mean. Its x axis runs from the first to the second, and the third lies towards
//! its +y. So the same markers give the same frame in every take.

use nalgebra::{Matrix3, Rotation3};
use realgap_model::{Error, Pose, Result, Rotation, Vector, require};

use crate::track::Track;
use crate::{Recording, TrackedBody};

/// Markers are in a line if their spread across it is less than this share of that along it.
const IN_LINE: f64 = 0.02;
/// A frame is left out if a marker is further from its place than this share of the body's size.
const MISFIT: f64 = 0.15;

fn mean(points: impl ExactSizeIterator<Item = Vector>) -> Vector {
    let count = points.len() as f64;
    points.sum::<Vector>() / count
}

/// The places of all markers in the body's frame, unless the first three are in a line.
fn own_places(seen: &[Vector]) -> Option<Vec<Vector>> {
    let (along, aside) = (seen[1] - seen[0], seen[2] - seen[0]);
    let x = along.try_normalize(0.0)?;
    let z = x.cross(&aside).try_normalize(IN_LINE * along.norm().max(aside.norm()))?;
    let (axes, centre) = (Matrix3::from_columns(&[x, z.cross(&x), z]), mean(seen.iter().copied()));
    Some(seen.iter().map(|own| axes.tr_mul(&(own - centre))).collect())
}

/// The pose that takes each place nearest to where it was seen (Kabsch 1976), unless they are in a line.
fn fit(pairs: &[(Vector, Vector)]) -> Option<Pose> {
    let (from, to) = (mean(pairs.iter().map(|own| own.0)), mean(pairs.iter().map(|own| own.1)));
    let covariance: Matrix3<f64> =
        pairs.iter().map(|(a, b)| (b - to) * (a - from).transpose()).sum();
    let parts = Some(covariance).filter(|own| own.sum().is_finite())?.try_svd(
        true,
        true,
        f64::EPSILON,
        200,
    )?;
    let (u, v_t) = (parts.u?, parts.v_t?);
    let proper = Matrix3::from_diagonal(&Vector::new(1.0, 1.0, (u * v_t).determinant().signum()));
    let rotation = Rotation::from(Rotation3::from_matrix_unchecked(u * proper * v_t));
    let is_spread = parts.singular_values[1] > IN_LINE * IN_LINE * parts.singular_values[0];
    is_spread.then(|| Pose::from_parts((to - rotation * from).into(), rotation))
}

/// The body of this name, with a pose in each frame in which three of its markers were seen.
pub fn rigid_body(recording: &Recording, name: &str, markers: &[String]) -> Result<TrackedBody> {
    require(markers.len() >= 3, "it needs three or more markers")?;
    let markers: Vec<_> =
        markers.iter().map(|own| recording.body(Some(own))).collect::<Result<_>>()?;
    let mut times =
        Vec::from_iter(markers.iter().flat_map(|own| own.trajectory.times.iter().copied()));
    times.sort_by(f64::total_cmp);
    times.dedup();
    let seen_at = |time: f64| {
        markers.iter().map(move |TrackedBody { trajectory, .. }| {
            let sample = trajectory.times.binary_search_by(|own| own.total_cmp(&time)).ok()?;
            Some(trajectory.poses[sample].translation.vector)
        })
    };
    // Its shape is the median of at most about a thousand frames, so a few swapped labels do no harm.
    let whole = Vec::from_iter(
        times.iter().copied().filter(|&time| seen_at(time).all(|own| own.is_some())),
    );
    let judged = whole.iter().step_by(whole.len().div_ceil(1000).max(1));
    let shapes = Vec::from_iter(
        judged.filter_map(|&time| own_places(&Vec::from_iter(seen_at(time).flatten()))),
    );
    require(!whole.is_empty(), "its markers are never all seen at once")?;
    require(
        2 * shapes.len() > whole.len().min(500),
        "its first three markers are in a line; name others first",
    )?;
    let median = |marker: usize, axis: usize| {
        let mut values = Vec::from_iter(shapes.iter().map(|own| own[marker][axis]));
        *values.select_nth_unstable_by(shapes.len() / 2, f64::total_cmp).1
    };
    let places = Vec::from_iter(
        (0..markers.len()).map(|marker| Vector::from_fn(|axis, _| median(marker, axis))),
    );
    let allowed = MISFIT * places.iter().map(Vector::norm).fold(0.0, f64::max);

    let (mut track, mut misfits) = (Track::named(name), 0);
    for &time in &times {
        let pairs = Vec::from_iter(
            places.iter().zip(seen_at(time)).filter_map(|(own, seen)| Some((*own, seen?))),
        );
        let mut pose = Some(&pairs[..]).filter(|own| own.len() >= 3).and_then(fit);
        let misses = |pose: &mut Pose| {
            pairs.iter().any(|(own, seen)| {
                (pose.transform_point(&(*own).into()).coords - seen).norm() > allowed
            })
        };
        misfits += usize::from(pose.take_if(misses).is_some());
        track.push(time, pose).map_err(Error::Input)?;
    }
    let mut body = track.finish().map_err(Error::Input)?;
    // Frames in which no marker was seen are dropouts too.
    body.frames = markers.iter().map(|own| own.frames).fold(body.frames, usize::max);
    body.missing = body.missing + (body.frames - times.len()) - misfits;
    body.left_out.extend([
        ("dropout".into(), body.missing),
        ("markers that do not fit the rigid body".into(), misfits),
    ]);
    body.left_out.retain(|_, count| *count > 0);
    Ok(body)
}
