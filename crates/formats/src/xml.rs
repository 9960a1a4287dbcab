//! The elements of a model file, each with its place.
//!
//! Simulators read such files with TinyXML, so real ones are often not well-formed: a blank line before the
//! declaration, dashes in a comment, a prefix that was never declared. quick-xml takes all of those.

use std::fmt::Display;
use std::path::Path;
use std::rc::Rc;

use quick_xml::events::{BytesStart, Event};
use realgap_model::{Error, Result};

/// The deepest nesting of elements, includes counted.
const MAX_DEPTH: usize = 500;

#[derive(Clone)]
pub struct Element {
    pub tag: String,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    pub file: Rc<Path>,
    pub line: usize,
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

    /// The first of those.
    pub fn first<'a>(&'a self, tag: &'a str) -> Option<&'a Self> {
        self.all(tag).next()
    }

    /// It and all that is within it.
    pub fn tree(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children.iter().flat_map(Self::tree)).collect()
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

/// The tag of the first element of some XML.
pub fn root_tag(text: &str) -> Option<String> {
    let mut reader = quick_xml::Reader::from_str(text);
    loop {
        match reader.read_event().ok()? {
            Event::Start(own) | Event::Empty(own) => {
                return Some(String::from_utf8_lossy(own.name().0).into());
            }
            Event::Eof => return None,
            _ => {}
        }
    }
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

/// The root of the text of a file.
pub fn parse(text: &str, path: &Path) -> Result<Element> {
    parse_within(text, path.into(), 0, &mut |element, _| Ok(vec![element]))
}

/// The same of a file that is `depth` elements deep in another. `splice` gives what takes the place of
/// each element, which it is told the depth of.
pub fn parse_within(
    text: &str,
    file: Rc<Path>,
    depth: usize,
    splice: &mut dyn FnMut(Element, usize) -> Result<Vec<Element>>,
) -> Result<Element> {
    let (length, text) = (text.len(), text.trim_start_matches('\u{feff}'));
    let (mut reader, mut open) = (quick_xml::Reader::from_str(text), Vec::<Element>::new());
    let (mut line, mut counted) = (1, 0);
    loop {
        let position = reader.buffer_position() as usize;
        line += text.as_bytes()[counted..position].iter().filter(|&&byte| byte == b'\n').count();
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
                let within = open.last().map_or("its first element".into(), |own| {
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
            Some(parent) => parent.children.extend(splice(closed, depth)?),
        }
    }
}
