//! Named parameters, their values and their priors.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Chosen values by dotted name. A parameter that is absent has its default.
pub type Values = BTreeMap<String, Value>;

/// `base` with `chosen` on top. A choice of `friction` also replaces any `friction.a.b` in `base`.
pub fn overridden(base: &Values, chosen: &Values) -> Values {
    let replaced =
        |name: &str| name.match_indices('.').any(|(dot, _)| chosen.contains_key(&name[..dot]));
    let kept = base.iter().filter(|(name, _)| !replaced(name));
    kept.chain(chosen).map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// The value of a parameter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a number, true, false or a quoted choice")]
pub enum Value {
    /// A real or whole number.
    Number(f64),
    /// A switch.
    Switch(bool),
    /// One of a list of words.
    Choice(String),
}

/// The values that a parameter may take.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Domain {
    /// Any number from the first to the second.
    Real([f64; 2]),
    /// Any whole number from the first to the second.
    Whole([f64; 2]),
    /// True or false.
    Switch,
    /// One of these words.
    Choice(Vec<String>),
}

/// One standard deviation of what we believe of a parameter before any fit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Prior {
    /// Plus or minus this much.
    Normal(f64),
    /// Times or divided by this factor. The parameter must be positive.
    LogNormal(f64),
    /// Times or divided by 2.5 if the parameter is positive. If it is 0, plus this much.
    Magnitude(f64),
}

/// The kind of modelling error that a parameter can mend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// The robot was given another command than the protocol says.
    Command,
    /// Latency and clock rate.
    Timing,
    /// Where the base, the joints' zeros, the markers and the cameras are.
    Frames,
    /// Gains, lag and limits of the drives.
    Actuator,
    /// Masses, sizes and gravity.
    Bodies,
    /// Friction, restitution and compliance.
    Contact,
    /// The step size and how hard the solver works.
    Numerics,
}

/// The declaration of one parameter.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Parameter {
    /// Dotted name, such as `actuator.latency`.
    pub name: String,
    /// Its unit; empty if it has none.
    pub unit: String,
    /// One line on what it does.
    pub help: String,
    /// Its value when nobody chooses one.
    pub default: Value,
    /// The values it may take.
    pub domain: Domain,
    /// What it can mend.
    pub cause: Cause,
    /// Its prior. Without one, a fit uses a quarter of its range.
    pub prior: Option<Prior>,
}

impl Value {
    /// Reads a value as typed on a command line.
    pub fn parse(text: &str) -> Self {
        let text = text.trim();
        (text.parse().map(Self::Number))
            .or_else(|_| text.parse().map(Self::Switch))
            .unwrap_or_else(|_| Self::Choice(text.to_owned()))
    }

    /// The number, if it is one.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number),
            _ => None,
        }
    }
}

impl Prior {
    /// Its number: a deviation or a factor.
    pub fn width(self) -> f64 {
        let (Self::Normal(width) | Self::LogNormal(width) | Self::Magnitude(width)) = self;
        width
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(x) if *x != 0.0 && !(1e-4..1e6).contains(&x.abs()) => write!(f, "{x:e}"),
            Self::Number(x) => x.fmt(f),
            Self::Switch(on) => on.fmt(f),
            Self::Choice(word) => word.fmt(f),
        }
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let range =
            |[low, high]: [f64; 2]| format!("{} to {}", Value::from(low), Value::from(high));
        f.write_str(&match self {
            Self::Real(bounds) => range(*bounds),
            Self::Whole(bounds) => format!("whole numbers {}", range(*bounds)),
            Self::Switch => "true or false".into(),
            Self::Choice(words) => words.join(", "),
        })
    }
}

impl Parameter {
    fn new(name: impl Into<String>, default: Value, domain: Domain) -> Self {
        let (name, unit, help) = (name.into(), String::new(), String::new());
        Self { name, unit, help, default, domain, cause: Cause::Numerics, prior: None }
    }

    /// A real number within `bounds`.
    pub fn real(name: impl Into<String>, default: f64, bounds: [f64; 2], unit: &str) -> Self {
        Self { unit: unit.into(), ..Self::new(name, default.into(), Domain::Real(bounds)) }
    }

    /// A whole number within `bounds`.
    pub fn whole(name: impl Into<String>, default: u32, bounds: [u32; 2]) -> Self {
        Self::new(name, f64::from(default).into(), Domain::Whole(bounds.map(f64::from)))
    }

    /// True or false.
    pub fn switch(name: impl Into<String>, default: bool) -> Self {
        Self::new(name, Value::Switch(default), Domain::Switch)
    }

    /// One of `words`; the first is the default.
    pub fn choice(name: impl Into<String>, words: &[&str]) -> Self {
        let words: Vec<String> = words.iter().map(|&word| word.into()).collect();
        Self::new(name, Value::Choice(words[0].clone()), Domain::Choice(words))
    }

    /// With its line of help.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }

    /// With what it can mend and its prior.
    pub fn fits(self, cause: Cause, prior: Prior) -> Self {
        Self { cause, prior: Some(prior), ..self }
    }

    /// Refuses a value outside the domain.
    pub fn check(&self, value: &Value) -> Result<()> {
        let allowed = match (&self.domain, value) {
            (Domain::Real([low, high]), Value::Number(x)) => (low..=high).contains(&x),
            (Domain::Whole([low, high]), Value::Number(x)) => {
                (low..=high).contains(&x) && x.fract() == 0.0
            }
            (Domain::Switch, Value::Switch(_)) => true,
            (Domain::Choice(words), Value::Choice(word)) if !words.contains(word) => {
                return Err(Error::unknown(&self.name, word, words));
            }
            (Domain::Choice(_), Value::Choice(_)) => true,
            (_, Value::Choice(word)) if !matches!(Value::parse(word), Value::Choice(_)) => {
                let name = &self.name;
                return Err(Error::Input(format!(
                    "{name} is the quoted text \"{word}\"; write it without quotes"
                )));
            }
            _ => false,
        };
        let Self { name, domain, unit, .. } = self;
        let refusal = || format!("{name} cannot be {value}; it takes {domain} {unit}");
        allowed.then_some(()).ok_or_else(|| Error::Input(refusal().trim_end().into()))
    }
}

/// The parameters of some scenarios and engines, in the order declared.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    parameters: Vec<Parameter>,
    index: BTreeMap<String, usize>,
}

impl Registry {
    /// Adds a parameter, unless its name is taken.
    pub fn declare(&mut self, parameter: Parameter) {
        if !self.index.contains_key(&parameter.name) {
            self.index.insert(parameter.name.clone(), self.parameters.len());
            self.parameters.push(parameter);
        }
    }

    /// All parameters.
    pub fn iter(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter()
    }

    /// The parameter of this name, if any.
    pub fn find(&self, name: &str) -> Option<&Parameter> {
        self.index.get(name).map(|&index| &self.parameters[index])
    }

    /// The parameter of this name, or an error that offers the nearest.
    pub fn get(&self, name: &str) -> Result<&Parameter> {
        self.find(name).ok_or_else(|| Error::unknown("parameter", name, self.index.keys()))
    }

    /// Refuses unknown names and values outside their domain.
    pub fn check(&self, values: &Values) -> Result<()> {
        values.iter().try_for_each(|(name, value)| self.get(name)?.check(value))
    }
}

impl Extend<Parameter> for Registry {
    fn extend<I: IntoIterator<Item = Parameter>>(&mut self, parameters: I) {
        parameters.into_iter().for_each(|parameter| self.declare(parameter));
    }
}
