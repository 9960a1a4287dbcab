//! Changes attributes and adds elements in the text of an XML file, and leaves the rest as it is.

use std::ops::Range;

use quick_xml::events::Event;
use realgap_model::Value;

/// Numbers apart by spaces, to nine digits.
pub fn rounded<'a>(values: impl IntoIterator<Item = &'a f64>) -> String {
    let short = |value: &f64| {
        Value::from(format!("{value:.8e}").parse().unwrap_or(*value) + 0.0).to_string()
    };
    Vec::from_iter(values.into_iter().map(short)).join(" ")
}

/// An element is named by the offset of its `<` in the text, which must be well-formed.
pub struct Editor<'a> {
    text: &'a str,
    /// Each replaces a stretch of the text. They do not overlap.
    edits: Vec<(Range<usize>, String)>,
}

/// An element's start tag.
struct Tag<'a> {
    name: &'a str,
    /// Each one's name, where it begins with the space before it, and its value between the quotes.
    attributes: Vec<(&'a str, usize, Range<usize>)>,
    /// Where its last attribute ends, and where it ends itself.
    last: usize,
    end: usize,
    is_empty: bool,
}

impl<'a> Editor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, edits: Vec::new() }
    }

    fn tag(&self, at: usize) -> Tag<'a> {
        let mut reader = quick_xml::Reader::from_str(&self.text[at..]);
        let event = reader.read_event();
        let (Ok(Event::Start(start)) | Ok(Event::Empty(start))) = &event else {
            panic!("no element starts at {at}")
        };
        let name = &self.text[at + 1..][..start.name().0.len()];
        let (mut attributes, mut last) = (Vec::new(), at + 1 + name.len());
        for attribute in start.attributes().flatten() {
            let key = last
                + self.text[last..]
                    .find(|c: char| !c.is_whitespace())
                    .expect("an attribute follows");
            let value = key + self.text[key..].find(['"', '\'']).expect("a value follows") + 1;
            attributes.push((
                &self.text[key..][..attribute.key.0.len()],
                last,
                value..value + attribute.value.len(),
            ));
            last = value + attribute.value.len() + 1;
        }
        Tag {
            name,
            attributes,
            last,
            end: at + reader.buffer_position() as usize,
            is_empty: matches!(event, Ok(Event::Empty(_))),
        }
    }

    /// Gives an attribute this value, which needs no escaping.
    pub fn set(&mut self, at: usize, name: &str, value: &str) {
        let tag = self.tag(at);
        self.edits.push(match tag.attributes.into_iter().find(|own| own.0 == name) {
            Some((_, _, old)) => (old, value.into()),
            None => (tag.last..tag.last, format!(" {name}=\"{value}\"")),
        });
    }

    /// Removes those of these attributes that an element has.
    pub fn remove(&mut self, at: usize, names: &[&str]) {
        let found = self.tag(at).attributes.into_iter().filter(|own| names.contains(&own.0));
        self.edits.extend(found.map(|(_, start, value)| (start..value.end + 1, String::new())));
    }

    /// Gives an element a first child, indented like the next.
    pub fn add_child(&mut self, at: usize, child: &str) {
        let Tag { name, end, is_empty, .. } = self.tag(at);
        let rest = &self.text[end..];
        let space = &rest[..rest.len() - rest.trim_start().len()];
        // From the last line break on, with its carriage return if it has one.
        let indent = space
            .rfind('\n')
            .map_or(space, |at| &space[at - usize::from(space[..at].ends_with('\r'))..]);
        self.edits.push(if is_empty {
            (end - 2..end, format!(">{child}</{name}>"))
        } else {
            (end..end, format!("{indent}{child}"))
        });
    }

    pub fn finish(mut self) -> String {
        self.edits.sort_by_key(|own| (own.0.start, own.0.end));
        let (mut text, mut copied) = (String::new(), 0);
        for (range, new) in self.edits {
            text += &self.text[copied..range.start];
            text += &new;
            copied = range.end;
        }
        text + &self.text[copied..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_edited_changes() {
        let text = "<a>\r\n\t<!-- <b x='0'> -->\r\n\t<b x = '1>' y=\"2\"\r\n\t   z='3' />\r\n</a>";
        let (mut editor, b) = (Editor::new(text), text.rfind("<b").unwrap());
        editor.set(b, "x", "4");
        editor.remove(b, &["z", "absent"]);
        editor.set(b, "w", "5");
        editor.add_child(b, "<c/>");
        editor.add_child(0, "<d/>");
        let edited = "<a>\r\n\t<d/>\r\n\t<!-- <b x='0'> -->\r\n\t<b x = '4' y=\"2\" w=\"5\" ><c/></b>\r\n</a>";
        assert_eq!(editor.finish(), edited);
    }
}
