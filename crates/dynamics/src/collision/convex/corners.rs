//! The corners of a hull, and a quick way to the furthest one in any direction.

use parry3d_f64::math::Vector;

/// So few corners are quicker to go through than to climb.
const FEW: usize = 16;
/// Directions are sorted into this many cells along each side of a cube's face.
const CELLS: usize = 4;

pub struct Corners {
    pub points: Vec<Vector>,
    /// The neighbours of each corner in turn, and where those of each begin.
    neighbours: Vec<u32>,
    firsts: Vec<u32>,
    /// For each neighbour, the triangle that has the edge to it.
    triangles: Vec<u32>,
    /// For each cell of directions, the furthest corner along its middle.
    starts: Vec<u32>,
}

/// The cell that a direction passes through.
fn cell(direction: Vector) -> usize {
    let (Vector { x, y, z }, size) = (direction, direction.abs());
    let (axis, along, [u, v]) = if size.x >= size.y.max(size.z) {
        (0, x, [y, z])
    } else if size.y >= size.z {
        (1, y, [z, x])
    } else {
        (2, z, [x, y])
    };
    let half = CELLS as f64 / 2.0;
    let scale = half / along.abs();
    let place = |part: f64| usize::from((part * scale + half) as u8).min(CELLS - 1);
    ((2 * axis + usize::from(along < 0.0)) * CELLS + place(u)) * CELLS + place(v)
}

fn middle(cell: usize) -> Vector {
    let (face, mut parts) = (cell / (CELLS * CELLS), [0.0; 3]);
    let along = |place: usize| (2 * (place % CELLS) + 1) as f64 / CELLS as f64 - 1.0;
    parts[face / 2] = if face % 2 == 0 { 1.0 } else { -1.0 };
    (parts[(face / 2 + 1) % 3], parts[(face / 2 + 2) % 3]) = (along(cell / CELLS), along(cell));
    Vector::from_array(parts)
}

impl Corners {
    /// The `triangles` must all wind the same way, so that each edge is listed once from each end.
    pub fn new(points: Vec<Vector>, triangles: impl Iterator<Item = [u32; 3]> + Clone) -> Self {
        let edges = triangles.flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]);
        let mut firsts = vec![0; points.len() + 1];
        edges.clone().for_each(|[from, _]| firsts[from as usize] += 1);
        for index in 1..firsts.len() {
            firsts[index] += firsts[index - 1];
        }
        let mut neighbours = vec![0; firsts[points.len()] as usize];
        let mut triangles = neighbours.clone();
        for ([from, to], edge) in edges.zip(0..) {
            firsts[from as usize] -= 1;
            neighbours[firsts[from as usize] as usize] = to;
            triangles[firsts[from as usize] as usize] = edge / 3;
        }
        let mut corners = Self { points, neighbours, firsts, triangles, starts: Vec::new() };
        if corners.points.len() > FEW {
            let mut start = 0;
            for (cell, towards) in (0..6 * CELLS * CELLS).map(middle).enumerate() {
                let is_new_face = cell % (CELLS * CELLS) == 0;
                start =
                    if is_new_face { corners.scan(towards) } else { corners.climb(start, towards) };
                corners.starts.push(start);
            }
        }
        corners
    }

    fn scan(&self, towards: Vector) -> u32 {
        let mut furthest = (f64::MIN, 0);
        for (point, index) in self.points.iter().zip(0..) {
            if point.dot(towards) > furthest.0 {
                furthest = (point.dot(towards), index);
            }
        }
        furthest.1
    }

    /// The number of the furthest corner.
    pub fn furthest(&self, towards: Vector) -> usize {
        let best = match &self.starts[..] {
            [] => self.scan(towards),
            starts => self.climb(starts[cell(towards)], towards),
        };
        best as usize
    }

    /// The numbers of the triangles that meet at a corner.
    pub fn triangles_at(&self, corner: usize) -> impl Iterator<Item = usize> {
        let edges = self.firsts[corner] as usize..self.firsts[corner + 1] as usize;
        self.triangles[edges].iter().map(|&own| own as usize)
    }

    /// On a convex shape, a corner that no neighbour outreaches is the furthest of all.
    fn climb(&self, start: u32, towards: Vector) -> u32 {
        let mut best = start as usize;
        let mut reach = self.points[best].dot(towards);
        loop {
            let here = best;
            for &next in
                &self.neighbours[self.firsts[here] as usize..self.firsts[here + 1] as usize]
            {
                let theirs = self.points[next as usize].dot(towards);
                if theirs > reach {
                    (best, reach) = (next as usize, theirs);
                }
            }
            if best == here {
                return best as u32;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use realgap_model::Hull;

    use super::*;

    #[test]
    fn a_climb_ends_as_far_out_as_a_scan_on_round_flat_and_gridded_hulls() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
        let mut draw = || Vector::from_array([(); 3].map(|()| random.random_range(-1.0..1.0)));
        let shapes: [fn(Vector) -> Vector; 4] = [
            Vector::normalize,
            |own| own.normalize() * Vector::new(5.0, 1.0, 0.01),
            |own| own.with_z(0.0).normalize().with_z(own.z.signum()),
            |own| (own.normalize() * 6.0).round().clamp(Vector::splat(-4.0), Vector::splat(4.0)),
        ];
        for shape in shapes {
            let points = Vec::from_iter((0..500).map(|_| shape(draw()).to_array().into()));
            let hull = Hull::of(&points).unwrap();
            let corners = Corners::new(hull.parry_vertices(), hull.triangles.iter().copied());
            assert!(!corners.starts.is_empty());
            let axes = Vector::AXES.into_iter().flat_map(|axis| [axis, -axis]);
            for towards in axes.chain((0..2000).map(|_| draw())) {
                let furthest = corners.points[corners.scan(towards) as usize];
                assert!(
                    (furthest - corners.points[corners.furthest(towards)]).dot(towards) < 1e-12
                );
            }
        }
    }
}
