//! The files of an export, and the names in them.

use std::collections::BTreeSet;
use std::fmt::Write;

use realgap_model::{Hull, State};

use super::xml;

/// File systems allow 255 bytes in a name.
const MAX_STEM_LENGTH: usize = 100;

/// A cone is written as a hull of this many sides, which is within 0.03% of its radius.
pub const CONE_SIDES: usize = 128;

/// A model file, and the meshes that belong in the same folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Export {
    /// The XML.
    pub text: String,
    /// The file name that the XML uses for each convex hull, and its OBJ text.
    pub meshes: Vec<(String, String)>,
}

/// What a model file says besides its scene. Each list is empty, or has an entry for each body.
#[derive(Clone, Debug, Default)]
pub struct Operation {
    /// How it starts.
    pub start: State,
    /// The speed limit of each joint, in rad/s or m/s.
    pub max_speeds: Vec<Option<f64>>,
}

impl Operation {
    pub(super) fn max_speed(&self, body: usize) -> Option<f64> {
        self.max_speeds.get(body).copied().flatten()
    }
}

/// The meshes of an export so far.
pub struct Meshes {
    stem: String,
    pub files: Vec<(String, String)>,
}

impl Meshes {
    /// Meshes named after the start of a model's name, in characters that are safe in any path.
    pub fn named(model: &str) -> Self {
        let mut stem = model.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        stem.truncate(MAX_STEM_LENGTH);
        Self { stem, files: Vec::new() }
    }

    /// Adds a hull, and gives its file name.
    pub fn add(&mut self, hull: &Hull) -> String {
        let mut obj = String::new();
        for corner in &hull.vertices {
            let _ = writeln!(obj, "v {}", xml::numbers(corner));
        }
        for [a, b, c] in &hull.triangles {
            let _ = writeln!(obj, "f {} {} {}", a + 1, b + 1, c + 1);
        }
        let name = format!("{}_hull_{}.obj", self.stem, self.files.len());
        self.files.push((name.clone(), obj));
        name
    }
}

/// The names, with a number after any that is empty, repeated or `world`, which formats reserve.
pub fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut taken = BTreeSet::from([String::new(), "world".into()]);
    let claim = |(index, name): (usize, &String)| {
        let mut name = name.clone();
        while !taken.insert(name.clone()) {
            name = format!("{name}_{index}");
        }
        name
    };
    names.enumerate().map(claim).collect()
}
