//! The points at which two solids touch, given the normal between them.
//!
//! Each shows the other a face. Seen along the normal the two overlap in a polygon or a line, whose
//! corners are the contacts. The deepest point is added if it is not among them, as on a tilted rim.

use std::f64::consts::FRAC_1_SQRT_2;

use parry3d_f64::math::Vector;

use super::facets::ROUGH_ANGLE;
use super::outline::{clip, edges, mean_radius};
use super::separation::{SETTLED, Separation, TOUCHING};
use super::solid::{Face, Form, Solid};

/// The most points of a patch: the furthest in each of eight directions, and the deepest.
pub const MOST_POINTS: usize = 9;
/// Points nearer to each other than this, in m, are one.
const SAME_POINT: f64 = 2e-5;
/// The deepest point is added if it is this much deeper than all others, in m.
const DEEPER: f64 = 1e-7;
/// As a share of the smaller solid's radius.
const BESIDE: f64 = 0.1;
/// A round side rests on a face's edge, and not on the face, once it has rolled over by this angle.
const ROLLED_OVER: f64 = 1e-3;

pub struct Patch {
    /// Each is on the second solid's surface, with its gap.
    pub points: Vec<(Vector, f64)>,
    pub normal: Vector,
    faces: [Face; 2],
    spare: Vec<Vector>,
}

impl Patch {
    /// With room for faces of this many corners.
    pub fn with_capacity(corners: usize) -> Self {
        Self {
            points: Vec::with_capacity(2 * corners),
            normal: Vector::Z,
            faces: [(); 2].map(|()| Face::with_capacity(2 * corners)),
            spare: Vec::with_capacity(2 * corners),
        }
    }

    /// Finds the points where the two faces overlap with a gap under `margin`.
    pub fn overlap(&mut self, solids: &[Solid; 2], separation: &Separation, margin: f64) {
        let (normal, [a, b]) = (separation.normal, solids);
        a.face(normal, separation.witnesses[0], &mut self.faces[0], &mut self.spare);
        b.face(-normal, separation.witnesses[1], &mut self.faces[1], &mut self.spare);
        self.normal = normal;
        self.points.clear();
        let is_plane = matches!(a.form, Form::Plane);
        if !is_plane {
            self.roll_onto_edge();
        }
        let squareness = self.faces.each_ref().map(|face| match face.corners.len() {
            1 | 2 => 0.0,
            _ => face.normal.dot(normal).abs(),
        });
        match self.faces.each_ref().map(|face| face.corners.len()) {
            [2, 2] => self.between_lines(),
            _ if is_plane => self.within_face(0),
            _ if squareness[0].max(squareness[1]) < ROLLED_OVER => {}
            _ => self.within_face(usize::from(squareness[1] > squareness[0])),
        }
        // What is level but for the roughness of a mesh touches all over, as the real part does.
        let roughness = 3.0 * (self.faces[0].roughness + self.faces[1].roughness);
        let (roundings, mut last) = (a.rounding + b.rounding, Vector::INFINITY);
        self.points.retain_mut(|(point, gap)| {
            *point -= normal * b.rounding;
            *gap = (*gap - roundings - roughness).max(separation.gap);
            let is_new = *gap < margin && point.distance_squared(last) > SAME_POINT * SAME_POINT;
            last = if is_new { *point } else { last };
            is_new
        });
        if let [(first, _), .., (last, _)] = self.points[..]
            && first.distance(last) < SAME_POINT
        {
            self.points.pop();
        }
        self.spare.clear();
        self.spare.extend(self.points.iter().map(|own| own.0));
        if self.points.len() >= MOST_POINTS {
            let rounder = usize::from(self.faces[1].corners.len() >= self.faces[0].corners.len());
            self.keep_extremes(&solids[usize::from(is_plane).max(rounder)]);
        }
    }

    /// The same with the deepest point, for a separation whose witnesses face each other.
    pub fn contact(&mut self, solids: &[Solid; 2], separation: &Separation, margin: f64) {
        if solids.iter().any(Solid::is_round) {
            self.normal = separation.normal;
            self.points.clear();
            self.spare.clear();
        } else {
            self.overlap(solids, separation, margin);
        }
        if self.points.iter().all(|(_, gap)| separation.gap < gap - DEEPER) {
            let deepest = separation.witnesses[1] - self.normal * solids[1].rounding;
            // It stands in for a rim's corner beside it, as two close points slow a solver down.
            let beside = BESIDE * solids[0].radius.min(solids[1].radius);
            if let Some(index) = self.points.iter().position(|own| own.0.distance(deepest) < beside)
            {
                self.points.remove(index);
            }
            self.points.push((deepest, separation.gap));
        }
    }

    /// Finds the points with no search, if the `last` normal was that of a flat face and still is. It
    /// is if one of them is as near as the solids come along it. Gives their separation.
    pub fn on_face(
        &mut self,
        solids: &[Solid; 2],
        last: Vector,
        margin: f64,
    ) -> Option<Separation> {
        if solids.iter().any(|own| own.is_round() || matches!(own.form, Form::Plane)) {
            return None;
        }
        let normal =
            [(&solids[0], 1.0), (&solids[1], -1.0)].into_iter().find_map(|(own, sign)| {
                let face = &mut self.faces[0];
                own.face(last * sign, own.support(last * sign), face, &mut self.spare);
                (face.corners.len() > 2 && face.normal.dot(last) * sign > SETTLED)
                    .then(|| face.normal * sign)
            })?;
        let separation = Separation::along(solids, normal);
        self.overlap(solids, &separation, margin);
        self.points.iter().any(|own| own.1 < separation.gap + TOUCHING).then_some(separation)
    }

    /// The lever of friction under an even pressure, as a share of that at the points.
    pub fn even_lever(&self) -> f64 {
        let Some((centre, radius)) = mean_radius(&self.spare) else { return 0.5 };
        let levers = self.points.iter().map(|own| own.0.distance(centre));
        (radius * self.points.len() as f64 / levers.sum::<f64>()).min(1.0)
    }

    /// Where a line meets a polygon that slopes away to one side of it, keeps the polygon's top edge.
    fn roll_onto_edge(&mut self) {
        for (line, up) in [(1, self.normal), (0, -self.normal)] {
            let [start, end] = self.faces[line].corners[..] else { continue };
            let face = &mut self.faces[1 - line];
            let sideways = up.cross(end - start).normalize_or_zero();
            let slope = if face.roughness > DEEPER { ROUGH_ANGLE } else { ROLLED_OVER };
            if face.corners.len() > 2 && face.normal.dot(sideways).abs() > slope {
                let height = |(a, b): &(Vector, Vector)| a.dot(up).min(b.dot(up));
                let top = edges(&face.corners).max_by(|a, b| height(a).total_cmp(&height(b)));
                face.corners.clear();
                face.corners.extend(top.into_iter().flat_map(<[Vector; 2]>::from));
            }
        }
    }

    /// The ends of the stretch that two lines share. One that is e to the side of the other is
    /// e² / 2R further from it, where R is the sum of their bends.
    fn between_lines(&mut self) {
        let [[a, a_end], [b, b_end]] = self.faces.each_ref().map(|f| [f.corners[0], f.corners[1]]);
        let along_a = |point: Vector| (point - a).dot(a_end - a) / a.distance_squared(a_end);
        let (from, to) = (along_a(b), along_a(b_end));
        if from.max(to) < 0.0 || from.min(to) > 1.0 || (to - from).abs() < 1e-9 {
            return;
        }
        for share in [from, to].map(|own| own.clamp(0.0, 1.0)) {
            let point = b.lerp(b_end, (share - from) / (to - from));
            let across = point - a.lerp(a_end, share);
            let (rise, bend) = (across.dot(self.normal), self.faces[0].bend + self.faces[1].bend);
            let aside = (across - self.normal * rise).length_squared();
            self.points.push((point, rise + aside / (2.0 * bend)));
        }
    }

    /// The corners of the other face, cut down to the polygon or the plane of this number.
    fn within_face(&mut self, number: usize) {
        let [first, second] = &mut self.faces;
        let (window, subject) = if number == 0 { (first, second) } else { (second, first) };
        clip(&mut subject.corners, &window.corners, self.normal, &mut self.spare);
        let slope = window.normal / window.normal.dot(self.normal);
        self.points.extend(subject.corners.iter().map(|&corner| {
            let rise = (corner - window.centre).dot(slope);
            if number == 0 { (corner, rise) } else { (corner - self.normal * rise, -rise) }
        }));
    }

    /// Keeps the furthest point in each of eight directions that turn with a solid.
    fn keep_extremes(&mut self, solid: &Solid) {
        // Along no edge of a regular shape, so that two points do not tie.
        let skew = solid.rotation * Vector::new(0.5347, 0.8123, 0.2329);
        let u = skew.cross(self.normal).normalize_or(self.normal.any_orthonormal_vector());
        let v = self.normal.cross(u);
        let axes = [u, (u + v) * FRAC_1_SQRT_2, v, (v - u) * FRAC_1_SQRT_2];
        let furthest = [axes, axes.map(|axis| -axis)].map(|half| {
            half.map(|axis| {
                let reaches = self.points.iter().map(|own| own.0.dot(axis)).enumerate();
                reaches.max_by(|a, b| a.1.total_cmp(&b.1)).map(|own| own.0)
            })
        });
        let mut numbers = 0..;
        self.points.retain(|_| furthest.as_flattened().contains(&numbers.next()));
    }
}
