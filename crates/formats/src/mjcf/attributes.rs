//! An element's attributes, with those that its default class gives it.

use std::collections::HashMap;

use realgap_model::{Error, Result, Softness, Vector};

use crate::xml::Element;

/// Attributes that only name, group or draw an element.
const HARMLESS: &str = "name class group user rgba material width castshadow";
const ACTUATORS: &str = "general motor position velocity intvelocity damper cylinder muscle adhesion dcmotor pid orientation";

/// Whether a word is in a list of them that spaces separate.
pub fn is_among(word: &str, words: &str) -> bool {
    words.split_whitespace().any(|own| own == word)
}

/// The elements of each default class and of those above it, the outermost first.
pub struct Classes<'a>(HashMap<&'a str, Vec<&'a Element>>);

impl<'a> Classes<'a> {
    pub fn new(root: &'a Element) -> Result<Self> {
        let mut classes = Self(HashMap::from([("main", Vec::new())]));
        root.all("default").try_for_each(|own| classes.add(own, "main", "main"))?;
        Ok(classes)
    }

    fn add(&mut self, class: &'a Element, name: &'a str, parent: &str) -> Result<()> {
        let own = class.children.iter().filter(|child| child.tag != "default");
        self.0.insert(name, self.0[parent].iter().copied().chain(own).collect());
        for inner in class.all("default") {
            match inner.get("class") {
                Some(own) if !self.0.contains_key(own) => self.add(inner, own, name)?,
                _ => return Err(inner.fault("it needs a `class` that no other has")),
            }
        }
        Ok(())
    }

    /// The class that an element's attribute names, or else the `inherited` one.
    pub fn named(
        &self,
        element: &'a Element,
        attribute: &str,
        inherited: &'a str,
    ) -> Result<&'a str> {
        let name = element.get(attribute).unwrap_or(inherited);
        if self.0.contains_key(name) {
            return Ok(name);
        }
        let mut known = Vec::from_iter(self.0.keys());
        known.sort();
        Err(element.fault(Error::unknown("class", name, known)))
    }

    /// An element with the defaults of its `kind`, such as `geom` or `actuator`.
    pub fn apply(
        &self,
        element: &'a Element,
        kind: &str,
        inherited: &'a str,
    ) -> Result<Attributes<'a>> {
        let defaults = self.0[self.named(element, "class", inherited)?].iter().copied();
        let is_of_kind = |own: &&Element| {
            own.tag == kind || (kind == "actuator" && is_among(&own.tag, ACTUATORS))
        };
        Ok(Attributes(defaults.filter(is_of_kind).chain([element]).collect()))
    }
}

/// Elements of which each overrides those before it.
#[derive(Default)]
pub struct Attributes<'a>(pub Vec<&'a Element>);

impl<'a> Attributes<'a> {
    pub fn of(element: &'a Element) -> Self {
        Self(vec![element])
    }

    /// The element that an attribute's value comes from, or else the last.
    pub fn source(&self, name: &str) -> &'a Element {
        self.0.iter().rfind(|own| own.get(name).is_some()).or(self.0.last()).expect("an element")
    }

    pub fn text(&self, name: &str) -> Option<&'a str> {
        self.0.iter().rev().find_map(|own| own.get(name))
    }

    pub fn required(&self, name: &str) -> Result<&'a str> {
        self.text(name).ok_or_else(|| self.source(name).fault(format!("it needs `{name}`")))
    }

    /// One of some words, of which the first is the default.
    pub fn word(&self, name: &str, words: &[&'a str]) -> Result<&'a str> {
        let word = self.text(name).unwrap_or(words[0]);
        if words.contains(&word) {
            Ok(word)
        } else {
            Err(self.source(name).unsupported(format!("{name}=\"{word}\"")))
        }
    }

    pub fn switch(&self, name: &str, default: bool) -> Result<bool> {
        Ok(self.word(name, &if default { ["true", "false"] } else { ["false", "true"] })? == "true")
    }

    /// All numbers of an attribute's last value.
    pub fn list(&self, name: &str) -> Result<Vec<f64>> {
        let number = |word: &str| {
            let fault = || {
                self.source(name)
                    .fault(format!("{name} holds `{word}`, which is not a finite number"))
            };
            word.parse().ok().filter(|own: &f64| own.is_finite()).ok_or_else(fault)
        };
        self.text(name).unwrap_or_default().split_whitespace().map(number).collect()
    }

    /// Numbers of which an element may give only the first few.
    pub fn leading<const N: usize>(&self, name: &str, mut numbers: [f64; N]) -> Result<[f64; N]> {
        for element in &self.0 {
            let given = Self::of(element).list(name)?;
            if given.iter().skip(N).any(|extra| *extra != 0.0) {
                return Err(element.unsupported(format!("{name} with more than {N} numbers")));
            }
            numbers.iter_mut().zip(given).for_each(|(slot, own)| *slot = own);
        }
        Ok(numbers)
    }

    /// Numbers of which an element must give all, if any.
    pub fn exact<const N: usize>(&self, name: &str) -> Result<Option<[f64; N]>> {
        let given = self.list(name)?;
        let fault = |_| {
            self.source(name).fault(format!("{name} needs {N} numbers, and has {}", given.len()))
        };
        (!given.is_empty()).then(|| <[f64; N]>::try_from(&given[..]).map_err(fault)).transpose()
    }

    pub fn number(&self, name: &str, default: f64) -> Result<f64> {
        Ok(self.leading(name, [default])?[0])
    }

    /// A number that must not be negative.
    pub fn amount(&self, name: &str, default: f64) -> Result<f64> {
        let number = self.number(name, default)?;
        if number < 0.0 {
            Err(self.source(name).fault(format!("{name} must not be negative")))
        } else {
            Ok(number)
        }
    }

    pub fn vector(&self, name: &str, default: Vector) -> Result<Vector> {
        Ok(self.exact::<3>(name)?.map_or(default, Vector::from))
    }

    /// From `solref` and `solimp` with this suffix. Its mobility is still to be found.
    pub fn softness(&self, suffix: &str) -> Result<Softness> {
        let usual = Softness::default();
        let solref = self.leading(&format!("solref{suffix}"), usual.solref)?;
        Ok(Softness {
            solref,
            solimp: self.leading(&format!("solimp{suffix}"), usual.solimp)?,
            ..usual
        })
    }

    /// A range, if its switch is on; or by default, if it is given.
    pub fn range(&self, name: &str, switch: &str) -> Result<Option<[f64; 2]>> {
        let [low, high] = self.exact(name)?.unwrap_or_default();
        match self.word(switch, &["auto", "true", "false"])? {
            "true" if low >= high => {
                Err(self.source(name).fault(format!("{name} must go from low to high")))
            }
            "false" => Ok(None),
            _ => Ok((low < high).then_some([low, high])),
        }
    }

    /// Refuses any attribute that is not among the `known` words, unless it is off or 0.
    pub fn only(self, known: &str) -> Result<Self> {
        for (name, _) in self.0.iter().flat_map(|own| &own.attributes) {
            let value = self.text(name).unwrap_or_default();
            let is_off = value
                .split_whitespace()
                .all(|word| is_among(word, "false none") || word.parse() == Ok(0.0));
            if !(is_off || is_among(name, known) || is_among(name, HARMLESS)) {
                return Err(self.source(name).unsupported(format!("{name}=\"{value}\"")));
            }
        }
        Ok(self)
    }
}
