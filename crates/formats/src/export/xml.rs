//! A tree of XML elements, written with indentation.

use std::fmt::{self, Display};

use quick_xml::escape::escape;

#[derive(Clone)]
pub struct Element {
    tag: &'static str,
    attributes: Vec<(&'static str, String)>,
    text: Option<String>,
    children: Vec<Element>,
}

/// Numbers apart by spaces, each with the digits that read back exactly.
pub fn numbers<'a>(values: impl IntoIterator<Item = &'a f64>) -> String {
    values.into_iter().map(|value| format!("{value:?}")).collect::<Vec<_>>().join(" ")
}

pub fn element(tag: &'static str) -> Element {
    Element { tag, attributes: Vec::new(), text: None, children: Vec::new() }
}

/// With MJCF's attributes for a pose.
pub fn placed(element: Element, pose: &realgap_model::Pose) -> Element {
    let turn = &pose.rotation;
    element
        .numbers("pos", &pose.translation.vector)
        .numbers("quat", &[turn.w, turn.i, turn.j, turn.k])
}

impl Element {
    pub fn with(mut self, attribute: &'static str, value: impl Display) -> Self {
        self.attributes.push((attribute, value.to_string()));
        self
    }

    pub fn numbers<'a>(
        self,
        attribute: &'static str,
        values: impl IntoIterator<Item = &'a f64>,
    ) -> Self {
        self.with(attribute, numbers(values))
    }

    pub fn attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.attributes.iter().map(|(name, value)| (*name, &value[..]))
    }

    pub fn text(self, text: impl Display) -> Self {
        Self { text: Some(text.to_string()), ..self }
    }

    pub fn child(self, child: Self) -> Self {
        self.children([child])
    }

    pub fn children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    fn write(&self, f: &mut fmt::Formatter, indent: usize) -> fmt::Result {
        let tag = self.tag;
        write!(f, "{:indent$}<{tag}", "")?;
        for (attribute, value) in &self.attributes {
            write!(f, " {attribute}=\"{}\"", escape(value))?;
        }
        match &self.text {
            Some(text) => writeln!(f, ">{}</{tag}>", escape(text)),
            None if self.children.is_empty() => writeln!(f, "/>"),
            None => {
                writeln!(f, ">")?;
                self.children.iter().try_for_each(|child| child.write(f, indent + 2))?;
                writeln!(f, "{:indent$}</{tag}>", "")
            }
        }
    }
}

impl Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.write(f, 0)
    }
}
