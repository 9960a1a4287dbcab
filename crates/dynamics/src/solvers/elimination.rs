//! The order in which a sparse system's chunks are eliminated, and the blocks that this fills.

use crate::problem::Problem;
use crate::real::Real;

/// Up to this many chunks are eliminated in their own order, with every block kept.
const DENSE: usize = 8;

#[derive(Default)]
pub struct Elimination {
    /// The chunks in order, and each chunk's place in that order.
    pub order: Vec<usize>,
    pub places: Vec<usize>,
    /// For each place in turn, the later places that have a block in its column, in order.
    pub rows: Vec<usize>,
    /// Where each column begins in `rows`, and where the last one ends.
    pub starts: Vec<usize>,
    /// For each chunk, a bit for each chunk that it is coupled to.
    neighbours: Vec<u64>,
    degrees: Vec<u32>,
}

impl Elimination {
    pub fn with_capacity(chunks: usize) -> Self {
        Self {
            order: Vec::with_capacity(chunks),
            places: Vec::with_capacity(chunks),
            rows: Vec::with_capacity(chunks * chunks.min(DENSE)),
            starts: Vec::with_capacity(chunks + 1),
            neighbours: Vec::with_capacity(chunks * chunks.div_ceil(64)),
            degrees: Vec::with_capacity(chunks),
        }
    }

    pub fn plan<T: Real>(&mut self, problem: &Problem<T>) {
        let count = problem.free.len();
        if count <= DENSE && count == self.order.len() {
            return;
        }
        self.order.clear();
        self.rows.clear();
        self.places.clear();
        self.places.extend(0..count);
        self.starts.clear();
        self.starts.push(0);
        if count > DENSE {
            return self.by_least_degree(problem);
        }
        for chunk in 0..count {
            self.order.push(chunk);
            self.rows.extend(chunk + 1..count);
            self.starts.push(self.rows.len());
        }
    }

    /// Always takes the chunk with the fewest neighbours, which then all become each other's
    /// (Tinney and Walker 1967).
    fn by_least_degree<T: Real>(&mut self, problem: &Problem<T>) {
        let Self { order, places, rows, starts, neighbours, degrees } = self;
        let (count, words) = (places.len(), places.len().div_ceil(64));
        neighbours.clear();
        neighbours.resize(count * words, 0);
        for block in &problem.blocks {
            let segments = problem.segments[block.segments.clone()].iter().step_by(block.rows());
            for (a, b) in segments.clone().flat_map(|a| segments.clone().map(move |b| (a, b))) {
                neighbours[a.chunk * words + b.chunk / 64] |= 1 << (b.chunk % 64);
            }
        }
        let degree = |bits: &[u64]| bits.iter().map(|word| word.count_ones()).sum::<u32>();
        degrees.clear();
        degrees.extend(neighbours.chunks(words).map(degree));
        while order.len() < count {
            let chunk = (0..count).min_by_key(|&own| degrees[own]).expect("a chunk");
            (places[chunk], degrees[chunk]) = (order.len(), u32::MAX);
            order.push(chunk);
            neighbours[chunk * words + chunk / 64] &= !(1 << (chunk % 64));
            let first = rows.len();
            for (word, mut bits) in neighbours[chunk * words..][..words].iter().copied().enumerate()
            {
                while bits != 0 {
                    rows.push(64 * word + bits.trailing_zeros() as usize);
                    bits &= bits - 1;
                }
            }
            for &other in &rows[first..] {
                for word in 0..words {
                    neighbours[other * words + word] |= neighbours[chunk * words + word];
                }
                neighbours[other * words + chunk / 64] &= !(1 << (chunk % 64));
                degrees[other] = degree(&neighbours[other * words..][..words]);
            }
            starts.push(rows.len());
        }
        rows.iter_mut().for_each(|row| *row = places[*row]);
        starts.windows(2).for_each(|column| rows[column[0]..column[1]].sort_unstable());
    }

    /// The number of the block between two places.
    #[inline(always)]
    pub fn block(&self, row: usize, column: usize) -> usize {
        let first = self.starts[column];
        first + self.rows[first..self.starts[column + 1]].partition_point(|&own| own < row)
    }
}
