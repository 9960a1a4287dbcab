//! Groups trees that touch, so that each group is solved alone and cost grows with their number.

/// Lists that share one array of links, so that filling them never allocates.
pub struct Lists {
    heads: Vec<Option<usize>>,
    next: Vec<Option<usize>>,
}

impl Lists {
    pub fn new(lists: usize, capacity: usize) -> Self {
        Self { heads: vec![None; lists], next: Vec::with_capacity(capacity) }
    }

    /// Files items `0..count`, each under the list that `list_of` gives.
    #[inline(always)]
    pub fn file(&mut self, count: usize, mut list_of: impl FnMut(usize) -> usize) {
        self.heads.fill(None);
        self.next.resize(count, None);
        for item in (0..count).rev() {
            self.next[item] = self.heads[list_of(item)].replace(item);
        }
    }

    #[inline(always)]
    pub fn items(&self, list: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(self.heads[list], |&item| self.next[item])
    }
}

/// The islands of one step. Each goes by the number of its first tree.
pub struct Islands {
    leaders: Vec<usize>,
    trees: Lists,
    manifolds: Lists,
}

fn leader(leaders: &mut [usize], mut tree: usize) -> usize {
    while leaders[tree] != tree {
        leaders[tree] = leaders[leaders[tree]];
        tree = leaders[tree];
    }
    tree
}

impl Islands {
    pub fn new(trees: usize, most_manifolds: usize) -> Self {
        Self {
            leaders: vec![0; trees],
            trees: Lists::new(trees, trees),
            manifolds: Lists::new(trees, most_manifolds),
        }
    }

    /// Joins the trees on either side of each manifold. The world, `None`, joins nothing.
    #[inline(always)]
    pub fn find(&mut self, manifolds: usize, sides: impl Fn(usize) -> [Option<usize>; 2]) {
        let leaders = &mut self.leaders[..];
        leaders.iter_mut().enumerate().for_each(|(tree, leader)| *leader = tree);
        for manifold in 0..manifolds {
            if let [Some(a), Some(b)] = sides(manifold) {
                let (a, b) = (leader(leaders, a), leader(leaders, b));
                leaders[a.max(b)] = a.min(b);
            }
        }
        self.trees.file(leaders.len(), |tree| leader(leaders, tree));
        self.manifolds.file(manifolds, |manifold| {
            let [a, b] = sides(manifold);
            leader(leaders, b.or(a).expect("one side of a manifold moves"))
        });
    }

    #[inline(always)]
    pub fn exists(&self, island: usize) -> bool {
        self.trees.heads[island].is_some()
    }

    #[inline(always)]
    pub fn trees(&self, island: usize) -> impl Iterator<Item = usize> + Clone {
        self.trees.items(island)
    }

    #[inline(always)]
    pub fn manifolds(&self, island: usize) -> impl Iterator<Item = usize> + Clone {
        self.manifolds.items(island)
    }
}
