//! Groups trees that touch, so that each group is solved alone and cost grows with their number.

/// Lists that share one array of links, so that filling them never allocates.
struct Lists {
    heads: Vec<Option<usize>>,
    next: Vec<Option<usize>>,
}

impl Lists {
    fn new(lists: usize, capacity: usize) -> Self {
        Self { heads: vec![None; lists], next: Vec::with_capacity(capacity) }
    }

    /// Files items `0..count`, each under the list that `list_of` gives.
    #[inline(always)]
    fn file(&mut self, count: usize, mut list_of: impl FnMut(usize) -> usize) {
        self.heads.fill(None);
        self.next.resize(count, None);
        for item in (0..count).rev() {
            self.next[item] = self.heads[list_of(item)].replace(item);
        }
    }

    #[inline(always)]
    fn items(&self, list: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(self.heads[list], |&item| self.next[item])
    }
}

/// The islands of one step. Each goes by the number of its first tree.
pub struct Islands {
    leaders: Vec<usize>,
    trees: Lists,
    contacts: Lists,
}

fn leader(leaders: &mut [usize], mut tree: usize) -> usize {
    while leaders[tree] != tree {
        leaders[tree] = leaders[leaders[tree]];
        tree = leaders[tree];
    }
    tree
}

impl Islands {
    pub fn new(trees: usize, most_contacts: usize) -> Self {
        Self {
            leaders: vec![0; trees],
            trees: Lists::new(trees, trees),
            contacts: Lists::new(trees, most_contacts),
        }
    }

    /// Joins the trees on either side of each contact. The world, `None`, joins nothing.
    #[inline(always)]
    pub fn find(&mut self, contacts: usize, sides: impl Fn(usize) -> [Option<usize>; 2]) {
        let leaders = &mut self.leaders[..];
        leaders.iter_mut().enumerate().for_each(|(tree, leader)| *leader = tree);
        for contact in 0..contacts {
            if let [Some(a), Some(b)] = sides(contact) {
                let (a, b) = (leader(leaders, a), leader(leaders, b));
                leaders[a.max(b)] = a.min(b);
            }
        }
        self.trees.file(leaders.len(), |tree| leader(leaders, tree));
        self.contacts.file(contacts, |contact| {
            let [a, b] = sides(contact);
            leader(leaders, b.or(a).expect("one side of a contact moves"))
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
    pub fn contacts(&self, island: usize) -> impl Iterator<Item = usize> + Clone {
        self.contacts.items(island)
    }
}
