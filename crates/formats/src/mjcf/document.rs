//! The elements of an MJCF file with its includes spliced in, each with its place.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use realgap_model::Result;

use crate::file::read_model;
use crate::xml::{self, Element};

/// The root of the model in `text`, which came from `path`.
pub fn parse(text: &str, path: &Path) -> Result<Element> {
    Ok(parse_with_files(text, path)?.0)
}

/// The same, with the path and the text of that file and of each that it includes.
pub fn parse_with_files(text: &str, path: &Path) -> Result<(Element, Vec<(PathBuf, String)>)> {
    let (folder, seen) =
        (path.parent().unwrap_or(Path::new("")), BTreeSet::from_iter(path.canonicalize()));
    let mut includes = Includes { folder, seen, files: Vec::new() };
    Ok((includes.parse(text, path.into(), 0)?, includes.files))
}

struct Includes<'a> {
    /// That of the main file.
    folder: &'a Path,
    seen: BTreeSet<PathBuf>,
    files: Vec<(PathBuf, String)>,
}

impl Includes<'_> {
    fn parse(&mut self, text: &str, file: Rc<Path>, depth: usize) -> Result<Element> {
        self.files.push((file.to_path_buf(), text.into()));
        xml::parse_within(text, file, depth, &mut |element, depth| match &element.tag[..] {
            "include" => Ok(self.include(&element, depth)?.children),
            _ => Ok(vec![element]),
        })
    }

    fn include(&mut self, element: &Element, depth: usize) -> Result<Element> {
        let name = element.get("file").ok_or_else(|| element.fault("it needs a `file`"))?;
        let path = find(name, self.folder, element)
            .ok_or_else(|| element.fault(format!("`{name}` is missing")))?;
        if !self.seen.insert(path.canonicalize().map_err(|cause| element.fault(cause))?) {
            return Err(element.fault(format!("`{name}` is included twice, or in a cycle")));
        }
        self.parse(&read_model(&path)?, path.into(), depth + 10)
    }
}

/// A file in the main file's `folder`, or else beside the file that names it.
pub fn find(name: impl AsRef<Path>, folder: &Path, element: &Element) -> Option<PathBuf> {
    let folders = [Some(folder), element.file.parent()].into_iter().flatten();
    folders.map(|folder| folder.join(&name)).find(|path| path.is_file())
}
