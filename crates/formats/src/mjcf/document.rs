//! The elements of an MJCF file with its includes spliced in, each with its place.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use quick_xml::events::{BytesStart, Event};
use realgap_model::{Error, Result};

use crate::file::read_model;

/// The deepest nesting of elements, includes counted.
const MAX_DEPTH: usize = 500;

#[derive(Clone)]
pub struct Element {
    pub tag: String,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    pub file: Rc<Path>,
    line: usize,
    /// Of its `<` in the text of that file.
    pub offset: usize,
}

impl Element {
    pub fn get(&self, attribute: &str) -> Option<&str> {
        self.attributes.iter().find(|own| own.0 == attribute).map(|own| &own.1[..])
    }

    /// Its children with this tag.
    pub fn all<'a>(&'a self, tag: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.tag == tag)
    }

    /// What is in all its children with this tag.
    pub fn within<'a>(&'a self, tag: &'a str) -> impl Iterator<Item = &'a Self> {
        self.all(tag).flat_map(|section| &section.children)
    }

    /// Its name, or else its tag and its line.
    pub fn label(&self) -> String {
        self.get("name").map_or_else(|| format!("{}_{}", self.tag, self.line), String::from)
    }

    pub fn fault(&self, cause: impl Display) -> Error {
        let name = self.get("name").map_or(String::new(), |name| format!(" name=\"{name}\""));
        Error::at_line(&self.file, self.line, format!("<{}{name}>: {cause}", self.tag))
    }

    pub fn unsupported(&self, what: impl Display) -> Error {
        self.fault(format!("{what} is not supported"))
    }

    /// Refuses it for its tag.
    pub fn stray(&self) -> Error {
        self.unsupported("this element")
    }
}

/// Whether the first element of some XML is MJCF's.
pub fn is_mjcf(text: &str) -> bool {
    let mut reader = quick_xml::Reader::from_str(text);
    loop {
        match reader.read_event() {
            Ok(Event::Start(own) | Event::Empty(own)) => {
                return own.name().0.starts_with(b"mujoco");
            }
            Ok(Event::Eof) | Err(_) => return false,
            Ok(_) => {}
        }
    }
}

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

fn opened(
    start: &BytesStart,
    file: &Rc<Path>,
    line: usize,
    offset: usize,
) -> Result<Element, quick_xml::Error> {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let mut attributes = Vec::new();
    for attribute in start.attributes() {
        let attribute = attribute?;
        attributes.push((text(attribute.key.0), attribute.unescape_value()?.into_owned()));
    }
    Ok(Element {
        tag: text(start.name().0),
        attributes,
        children: Vec::new(),
        file: file.clone(),
        line,
        offset,
    })
}

impl Includes<'_> {
    fn parse(&mut self, text: &str, file: Rc<Path>, depth: usize) -> Result<Element> {
        self.files.push((file.to_path_buf(), text.into()));
        let (length, text) = (text.len(), text.trim_start_matches('\u{feff}'));
        let (mut reader, mut open) = (quick_xml::Reader::from_str(text), Vec::<Element>::new());
        let (mut line, mut counted) = (1, 0);
        loop {
            let position = reader.buffer_position() as usize;
            line +=
                text.as_bytes()[counted..position].iter().filter(|&&byte| byte == b'\n').count();
            counted = position;
            let offset = length - text.len() + position;
            let invalid = |cause: quick_xml::Error| {
                Error::at_line(&file, line, format!("not valid XML, or cut off: {cause}"))
            };
            let closed = match reader.read_event().map_err(invalid)? {
                Event::Start(_) if depth + open.len() >= MAX_DEPTH => {
                    return Err(Error::at_line(
                        &file,
                        line,
                        format!("nested deeper than the limit of {MAX_DEPTH}"),
                    ));
                }
                Event::Start(start) => {
                    open.push(opened(&start, &file, line, offset).map_err(invalid)?);
                    continue;
                }
                Event::Empty(start) => opened(&start, &file, line, offset).map_err(invalid)?,
                Event::End(_) => open.pop().expect("the reader matches each end with its start"),
                Event::Eof => {
                    let within = open.last().map_or("<mujoco>".into(), |own| {
                        format!("the end of <{}> of line {}", own.tag, own.line)
                    });
                    return Err(Error::at_line(
                        &file,
                        line,
                        format!("the file is cut off before {within}"),
                    ));
                }
                _ => continue,
            };
            let depth = depth + open.len();
            match open.last_mut() {
                None => return Ok(closed),
                Some(parent) if closed.tag == "include" => {
                    parent.children.extend(self.include(&closed, depth)?.children)
                }
                Some(parent) => parent.children.push(closed),
            }
        }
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
