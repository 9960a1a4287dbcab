//! The G of one block on one tree, while it is being worked out.

use super::dampers::Dampers;
use crate::math::Vec3;
use crate::mechanism::Chunk;
use crate::problem::Segment;
use crate::real::Real;

/// Zero between blocks. A block keeps only the chunks that it has touched.
pub struct Columns<T> {
    /// x, y and z, for the velocities of the tree.
    pub rows: [Vec<Chunk<T>>; 3],
    touched: Vec<bool>,
}

impl<T: Real> Columns<T> {
    pub fn new(zero: T, chunks: usize) -> Self {
        Self { rows: [(); 3].map(|()| vec![[zero; 6]; chunks]), touched: vec![false; chunks] }
    }

    #[inline(always)]
    pub fn add(&mut self, dof: usize, column: Vec3<T>) {
        self.rows[0].as_flattened_mut()[dof] += column.x;
        self.rows[1].as_flattened_mut()[dof] += column.y;
        self.add_z(dof, column.z);
    }

    #[inline(always)]
    pub fn add_z(&mut self, dof: usize, entry: T) {
        self.rows[2].as_flattened_mut()[dof] += entry;
        self.touched[dof / 6] = true;
    }

    #[inline(always)]
    pub fn clear(&mut self, zero: T) {
        self.rows.iter_mut().for_each(|row| row.fill([zero; 6]));
        self.touched.fill(false);
    }

    /// Applies the dampers of a tree to the rows from `first_row` on. The others must be zero.
    #[inline(always)]
    pub fn damp(&mut self, dampers: &Dampers<T>, tree: usize, first_row: usize) {
        let chunks = dampers.chunks(tree);
        if chunks > 0 {
            self.touched[..chunks].fill(true);
            for row in &mut self.rows[first_row..] {
                dampers.forward(tree, &mut row[..chunks]);
            }
        }
    }

    /// Moves them to the end of `segments`, for a tree whose chunks begin at `first`.
    #[inline(always)]
    pub fn hand_over(&mut self, first: usize, segments: &mut Vec<Segment<T>>) {
        let [x, y, z] = &mut self.rows;
        let chunks = x.iter_mut().zip(y).zip(z).zip(&mut self.touched);
        for (chunk, (((x, y), z), touched)) in (first..).zip(chunks) {
            if std::mem::take(touched) {
                segments.push(Segment { chunk, rows: [*x, *y, *z] });
                [*x, *y, *z] = [[z[0].zero(); 6]; 3];
            }
        }
    }
}
