//! Convex polygons in space, as seen along a normal.

use parry3d_f64::math::Vector;

/// A point this far outside an outline, in m, still counts as within it.
const SLACK: f64 = 1e-6;

/// Appends those of some points of a plane that make their outline, in order (Andrew 1979).
pub fn wrap(points: &mut [Vector], normal: Vector, outline: &mut Vec<Vector>) {
    // Along no edge of a regular shape, so that rounding cannot reorder the points of an edge.
    let along = Vector::new(0.8017, 0.5213, 0.2929).cross(normal).normalize_or(Vector::X);
    points.sort_unstable_by(|a, b| a.dot(along).total_cmp(&b.dot(along)));
    for _ in 0..2 {
        let first = outline.len();
        for &point in points.iter() {
            while let [.., a, b] = outline[first..]
                && (b - a).cross(point - b).dot(normal) <= SLACK * SLACK
            {
                outline.pop();
            }
            outline.push(point);
        }
        outline.pop();
        points.reverse();
    }
}

pub fn edges(corners: &[Vector]) -> impl Iterator<Item = (Vector, Vector)> {
    let next = |index: usize| corners[if index + 1 == corners.len() { 0 } else { index + 1 }];
    corners.iter().enumerate().map(move |(index, own)| (*own, next(index)))
}

/// Cuts a polygon, a line or a point down to what lies within `window` (Sutherland and Hodgman 1974).
pub fn clip(subject: &mut Vec<Vector>, window: &[Vector], normal: Vector, spare: &mut Vec<Vector>) {
    let area: f64 = edges(window).map(|(a, b)| (a - window[0]).cross(b - a).dot(normal)).sum();
    for (start, end) in edges(window) {
        let inward = normal.cross(end - start) * area.signum();
        let bound = start.dot(inward) - SLACK * inward.length();
        let depth = |point: Vector| point.dot(inward) - bound;
        if subject.iter().all(|point| depth(*point) >= 0.0) {
            continue;
        }
        if let [a, b] = &mut subject[..] {
            let (of_a, of_b) = (depth(*a), depth(*b));
            if of_a.max(of_b) < 0.0 {
                return subject.clear();
            }
            *(if of_a < 0.0 { a } else { b }) = a.lerp(*b, of_a / (of_a - of_b));
            continue;
        }
        spare.clear();
        for (a, b) in edges(subject) {
            let (of_a, of_b) = (depth(a), depth(b));
            if of_a >= 0.0 {
                spare.push(a);
            }
            if (of_a >= 0.0) != (of_b >= 0.0) {
                spare.push(a.lerp(b, of_a / (of_a - of_b)));
            }
        }
        std::mem::swap(subject, spare);
    }
}

/// The centre of a polygon's area and the mean distance of its area from there, or `None` if it has
/// no area.
pub fn mean_radius(corners: &[Vector]) -> Option<(Vector, f64)> {
    let area = |apex: Vector, (a, b): (Vector, Vector)| (a - apex).cross(b - apex).length();
    let first = *corners.first()?;
    let whole = edges(corners).map(|edge| area(first, edge)).sum::<f64>();
    let moments = edges(corners).map(|(a, b)| (first + a + b) / 3.0 * area(first, (a, b)));
    let centre = moments.sum::<Vector>() / whole;
    // Over a triangle it is two thirds of the mean along the far edge, here by the midpoint rule.
    let of_triangle = |(a, b): (Vector, Vector)| {
        let along = (0..8).map(|k| a.lerp(b, (f64::from(k) + 0.5) / 8.0).distance(centre));
        along.sum::<f64>() / 12.0 * area(centre, (a, b))
    };
    (whole > SLACK * SLACK).then(|| (centre, edges(corners).map(of_triangle).sum::<f64>() / whole))
}
