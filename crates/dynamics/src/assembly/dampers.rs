//! Dampers between the joints of a tree: those of its tendons, and the very stiff ones that close its loops.
//!
//! One with the gradient j and the gain k adds k j jᵀ to the effective mass. With g = √k L⁻¹ j, that
//! multiplies L by the root of 1 + g gᵀ, whose inverse is 1 − α g gᵀ. So they are exact, and leave
//! nothing for a solver to do.
//!
//! Each is applied to all rows before the next is, so that the processor can work on several at once.

use std::ops::Range;

use crate::mechanism::Chunk;
use crate::problem::{Problem, Sums, add_multiple, dot};
use crate::real::Real;

struct Damper<T> {
    gain: T,
    /// The change of its velocity that it aims at.
    change: T,
    /// α.
    share: T,
}

#[derive(Clone, Default)]
struct OfTree {
    dampers: Range<usize>,
    /// Where the first one's g begins, and how long each is.
    first: usize,
    chunks: usize,
}

pub struct Dampers<T> {
    all: Vec<Damper<T>>,
    /// The g of each.
    directions: Vec<Chunk<T>>,
    of_tree: Vec<OfTree>,
}

impl<T: Real> Dampers<T> {
    pub fn with_capacity(trees: usize, dampers: usize, chunks: usize) -> Self {
        Self {
            all: Vec::with_capacity(dampers),
            directions: Vec::with_capacity(dampers * chunks),
            of_tree: vec![OfTree::default(); trees],
        }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.all.clear();
        self.directions.clear();
    }

    /// Begins the list of a tree of this many chunks.
    #[inline(always)]
    pub fn open(&mut self, tree: usize, chunks: usize) {
        let dampers = self.all.len()..self.all.len();
        self.of_tree[tree] = OfTree { dampers, first: self.directions.len(), chunks };
    }

    #[inline(always)]
    pub fn any_on(&self, tree: usize) -> bool {
        !self.of_tree[tree].dampers.is_empty()
    }

    /// Adds one to the tree that was opened last. `row` is L⁻¹ j of the bare tree.
    #[inline(always)]
    pub fn add(&mut self, tree: usize, row: impl Iterator<Item = Chunk<T>>, gain: T, change: T) {
        self.directions.extend(row);
        self.all.push(Damper { gain, change, share: gain });
        self.of_tree[tree].dampers.end += 1;
    }

    /// Applies a tree's dampers to each other, to its u*, and to the G of every block. A block on that
    /// tree must have a segment for each of its chunks, in order from `first_chunk`.
    #[inline(always)]
    pub fn forward(&mut self, tree: usize, first_chunk: usize, problem: &mut Problem<T>) {
        let OfTree { dampers, first, chunks } = self.of_tree[tree].clone();
        let mut later = &mut self.directions[first..][..chunks * dampers.len()];
        let free = &mut problem.free[first_chunk..][..chunks];
        for damper in &mut self.all[dampers] {
            let direction;
            (direction, later) = later.split_at_mut(chunks);
            let root = damper.gain.sqrt();
            direction.as_flattened_mut().iter_mut().for_each(|part| *part = *part * root);
            let square = dot(direction, direction) + 1.0;
            damper.share = (square + square.sqrt()).recip();
            for other in later.chunks_exact_mut(chunks) {
                damper.apply(direction, other, |own| own);
            }
            damper.apply(direction, free, |own| own);
            for (own, direction) in free.iter_mut().zip(&*direction) {
                add_multiple(own, direction, root * damper.change / square.sqrt());
            }
            for block in &problem.blocks {
                let segments = &mut problem.segments[block.segments.clone()];
                let Some(start) = segments.iter().position(|own| own.chunk == first_chunk) else {
                    continue;
                };
                if block.rows() == 1 {
                    damper.apply(direction, &mut segments[start..], |own| &mut own.row);
                    continue;
                }
                for axis in 0..3 {
                    let own = segments[start..].as_chunks_mut::<3>().0;
                    damper.apply(direction, own, |own| &mut own[axis].row);
                }
            }
        }
    }

    /// Their part of x ← L⁻ᵀ x.
    #[inline(always)]
    pub fn backward(&self, tree: usize, x: &mut [Chunk<T>]) {
        let OfTree { dampers, first, chunks } = self.of_tree[tree].clone();
        for (number, damper) in self.all[dampers].iter().enumerate().rev() {
            damper.apply(&self.directions[first + number * chunks..][..chunks], x, |own| own);
        }
    }
}

impl<T: Real> Damper<T> {
    /// x ← (1 − α g gᵀ) x, where each item holds a `chunk` of x.
    #[inline(always)]
    fn apply<X>(&self, g: &[Chunk<T>], x: &mut [X], chunk: impl Fn(&mut X) -> &mut Chunk<T>) {
        let mut sum = Sums::new(self.share.zero());
        for (own, g) in x.iter_mut().zip(g) {
            sum.add(chunk(own), g);
        }
        let factor = -sum.total() * self.share;
        for (own, g) in x.iter_mut().zip(g) {
            add_multiple(chunk(own), g, factor);
        }
    }
}
