//! A hull's flat faces, which are made of its triangles.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use parry3d_f64::math::Vector;
use realgap_model::Hull;

use super::corners::Corners;
use super::outline::wrap;
use super::solid::Face;

/// Corners of a hull within this share of its radius of one plane make one face. Mesh files round
/// their numbers, so the triangles of a flat face are seldom in one plane.
const FLATNESS: f64 = 2e-4;
/// So do triangles within this angle of each other, in rad, and this share of the radius of one
/// plane. A mesh that was scanned or thinned out has such rough faces where the real part is flat.
pub const ROUGH_ANGLE: f64 = 0.015;
const ROUGH_DEPTH: f64 = 5e-3;
/// Facets whose normals differ by less than this share an outline.
const SAME_NORMAL: f64 = 1e-5;
/// How many faces are remembered.
const REMEMBERED: usize = 16;

/// A triangle of a hull.
struct Facet {
    normal: Vector,
    /// Of its plane from the origin.
    offset: f64,
    corners: [u32; 3],
    /// The first that has its normal.
    first: usize,
}

/// A hull's triangles, once it has touched anything.
struct Known {
    facets: Vec<Facet>,
    /// For each normal, the first facet that has it.
    firsts: HashMap<[i32; 3], usize>,
    /// The faces that were last asked for, since finding one takes a pass over the whole hull: the
    /// number of a facet, where the outline of its face is, and how rough that is.
    faces: Vec<(usize, Range<usize>, f64)>,
    outlines: Vec<Vector>,
}

pub struct Facets {
    pub corners: Corners,
    hull: Arc<Hull>,
    known: RefCell<Known>,
}

impl Known {
    fn learn(&mut self, hull: &Hull) {
        let mut planes = hull.planes().peekable();
        for (number, &corners) in hull.triangles.iter().enumerate() {
            // A triangle with no area has no plane, and no point is near it.
            let plane = planes.next_if(|own| own.2 == corners);
            let (normal, offset) = plane
                .map_or((Vector::ZERO, f64::INFINITY), |(normal, offset, _)| {
                    (Vector::from_array(normal.into()), offset)
                });
            let key = (normal / SAME_NORMAL).round().to_array().map(|part| part as i32);
            let first = *self.firsts.entry(key).or_insert(number);
            self.facets.push(Facet { normal, offset, corners, first });
        }
    }
}

impl Facets {
    pub fn new(hull: &Arc<Hull>) -> Self {
        let corners = Corners::new(hull.parry_vertices(), hull.triangles.iter().copied());
        let known = Known {
            facets: Vec::with_capacity(hull.triangles.len()),
            firsts: HashMap::with_capacity(hull.triangles.len()),
            faces: Vec::with_capacity(REMEMBERED),
            outlines: Vec::with_capacity(corners.points.len() + 4 * REMEMBERED),
        };
        Self { corners, hull: hull.clone(), known: RefCell::new(known) }
    }

    /// The most corners that are looked at for one face.
    pub fn most_corners(&self) -> usize {
        self.corners.points.len() + 3 * self.hull.triangles.len()
    }

    /// Sets `face` to the facet at `near` that looks most `towards`, with all of the hull that lies in its plane.
    pub fn face(
        &self,
        radius: f64,
        [towards, near]: [Vector; 2],
        face: &mut Face,
        spare: &mut Vec<Vector>,
    ) {
        let known = &mut *self.known.borrow_mut();
        if known.facets.is_empty() {
            known.learn(&self.hull);
        }
        let all = &known.facets;
        let is_near = |own: &Facet| own.normal.dot(near) > own.offset - FLATNESS * radius;
        let fit = |number: usize| {
            let own = &all[number];
            (own.normal.dot(towards) + if is_near(own) { 2.0 } else { 0.0 }, number)
        };
        let better = |a: (f64, usize), b: (f64, usize)| if b.0 > a.0 { b } else { a };
        // It is nearly always at the furthest corner.
        let likely = self.corners.triangles_at(self.corners.furthest(towards));
        let mut best = likely.map(fit).fold(fit(0), better).1;
        if !is_near(&all[best]) {
            best = (0..all.len()).map(fit).fold(fit(0), better).1;
        }
        (face.centre, face.normal) = (all[best].normal * all[best].offset, all[best].normal);
        let best = all[best].first;
        let facet = &all[best];
        if let Some((_, outline, roughness)) = known.faces.iter().find(|own| own.0 == best) {
            face.corners.extend_from_slice(&known.outlines[outline.clone()]);
            face.roughness = *roughness;
            return;
        }
        face.roughness = self.in_plane_of(facet, all, radius, spare);
        wrap(spare, facet.normal, &mut face.corners);
        let has_room = known.outlines.len() + face.corners.len() <= known.outlines.capacity();
        if known.faces.len() == REMEMBERED || !has_room {
            known.faces.clear();
            known.outlines.clear();
        }
        let first = known.outlines.len();
        known.outlines.extend_from_slice(&face.corners);
        known.faces.push((best, first..known.outlines.len(), face.roughness));
    }

    /// Lists the corners that count as in a facet's plane, and gives how far they are from it.
    fn in_plane_of(
        &self,
        facet: &Facet,
        all: &[Facet],
        radius: f64,
        level: &mut Vec<Vector>,
    ) -> f64 {
        let (points, flat) = (&self.corners.points, FLATNESS * radius);
        let depth = |corner: &Vector| facet.offset - corner.dot(facet.normal);
        let is_alike =
            |own: &&Facet| own.normal.dot(facet.normal) > 1.0 - ROUGH_ANGLE * ROUGH_ANGLE / 2.0;
        let rough =
            all.iter().filter(is_alike).flat_map(|own| own.corners).map(|own| points[own as usize]);
        level.clear();
        level.extend(points.iter().filter(|own| depth(own) < flat));
        level.extend(rough.filter(|own| (flat..ROUGH_DEPTH * radius).contains(&depth(own))));
        level.iter().map(depth).fold(0.0, f64::max)
    }
}
