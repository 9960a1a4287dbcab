//! Code declares each parameter where it reads it, through a [`Binder`]. So no list of parameters
//! can name one that nothing uses.
//!
//! The first reading gives a [`Layout`]. Later ones look values up by [`ParameterId`], and build no
//! names or help texts.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::mem::discriminant;

use crate::{Cause, Error, Parameter, Prior, Result, Value, Values};

/// All of a real parameter's declaration but its name and its default.
#[derive(Clone, Copy, Debug)]
pub struct Spec<'a, Help> {
    bounds: [f64; 2],
    unit: &'a str,
    help: Help,
    fit: (Cause, Option<Prior>),
}

impl<'a, Help: Display> Spec<'a, Help> {
    /// A number within `bounds`.
    pub fn new(bounds: [f64; 2], unit: &'a str, help: Help) -> Self {
        Self { bounds, unit, help, fit: (Cause::Numerics, None) }
    }

    /// With what it can mend and its prior.
    pub fn fits(self, cause: Cause, prior: Prior) -> Self {
        Self { fit: (cause, Some(prior)), ..self }
    }
}

/// A parameter's place in a [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParameterId(usize);

/// The parameters that some code reads, in the order in which it reads them.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    parameters: Vec<Parameter>,
    ids: BTreeMap<String, ParameterId>,
    /// One for each reading. A parameter may be read twice.
    readings: Vec<ParameterId>,
}

/// The chosen value, if any, of each parameter of a [`Layout`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assignment(Vec<Option<Value>>);

fn check_kind(parameter: &Parameter, value: &Value) -> Result<()> {
    let is_same_kind = discriminant(value) == discriminant(&parameter.default);
    if is_same_kind { Ok(()) } else { parameter.check(value) }
}

impl Layout {
    /// The layout of `read`, whose order of reading must not depend on the values.
    pub fn of<R>(read: impl FnOnce(&mut Binder) -> R) -> Self {
        let mut layout = Self::default();
        for parameter in Binder::declared_by(read) {
            let next = ParameterId(layout.parameters.len());
            let id = *layout.ids.entry(parameter.name.clone()).or_insert(next);
            layout.readings.push(id);
            layout.parameters.extend((id == next).then_some(parameter));
        }
        layout
    }

    /// The parameter of this name, if there is one.
    pub fn id(&self, name: &str) -> Option<ParameterId> {
        self.ids.get(name).copied()
    }

    /// Looks up each name once. It skips other code's names, and refuses a value of the wrong kind.
    pub fn assign(&self, values: &Values) -> Result<Assignment> {
        let mut chosen = vec![None; self.parameters.len()];
        for (id, value) in values.iter().filter_map(|(name, value)| Some((self.id(name)?, value))) {
            check_kind(&self.parameters[id.0], value)?;
            chosen[id.0] = Some(value.clone());
        }
        Ok(Assignment(chosen))
    }

    /// A binder for the code that this is the layout of.
    pub fn binder<'a>(&'a self, assignment: &'a Assignment) -> Binder<'a> {
        Binder::over(Source::ById(self.readings.iter(), assignment))
    }
}

#[derive(Debug)]
enum Source<'a> {
    ByName(&'a Values),
    ById(std::slice::Iter<'a, ParameterId>, &'a Assignment),
}

/// Declares parameters and gives their chosen values, in one call each.
#[derive(Debug)]
pub struct Binder<'a> {
    source: Source<'a>,
    declared: Vec<Parameter>,
    mismatch: Option<Error>,
}

impl<'a> Binder<'a> {
    /// A binder over these chosen values.
    pub fn new(values: &'a Values) -> Self {
        Self::over(Source::ByName(values))
    }

    fn over(source: Source<'a>) -> Self {
        Self { source, declared: Vec::new(), mismatch: None }
    }

    /// What `read` makes of these values. Refuses a value of the wrong kind.
    pub fn read<R>(values: &Values, read: impl FnOnce(&mut Binder) -> R) -> Result<R> {
        let mut binder = Binder::new(values);
        let result = read(&mut binder);
        binder.mismatch.map_or(Ok(result), Err)
    }

    /// The parameters that `read` declares.
    pub fn declared_by<R>(read: impl FnOnce(&mut Binder) -> R) -> Vec<Parameter> {
        let defaults = Values::new();
        let mut binder = Binder::new(&defaults);
        read(&mut binder);
        binder.declared
    }

    /// The parameters declared so far, each with its chosen value as its default.
    pub fn into_declared(self) -> Vec<Parameter> {
        self.declared
    }

    /// The chosen value, or else the default. `declare` is called only if names are needed.
    fn bind(&mut self, default: Value, declare: impl FnOnce() -> Parameter) -> Value {
        let values = match &mut self.source {
            Source::ByName(values) => values,
            Source::ById(readings, assignment) => {
                let id = readings.next().expect("the code that the layout is of");
                return assignment.0[id.0].clone().unwrap_or(default);
            }
        };
        let mut parameter = declare();
        if let Some(chosen) = values.get(&parameter.name) {
            match check_kind(&parameter, chosen) {
                Ok(()) => parameter.default = chosen.clone(),
                Err(error) => self.mismatch = self.mismatch.take().or(Some(error)),
            }
        }
        self.declared.push_mut(parameter).default.clone()
    }

    /// The value of a parameter of any kind.
    pub fn value(&mut self, parameter: Parameter) -> Value {
        self.bind(parameter.default.clone(), || parameter)
    }

    /// The value of a real parameter. Its name and help are written out only if they are needed.
    pub fn number(&mut self, name: impl Display, default: f64, spec: Spec<impl Display>) -> f64 {
        let declare = || Parameter {
            cause: spec.fit.0,
            prior: spec.fit.1,
            ..Parameter::real(name.to_string(), default, spec.bounds, spec.unit)
                .help(spec.help.to_string())
        };
        self.bind(default.into(), declare).number().expect("a numeric parameter")
    }

    /// The value of a [`Parameter::real`].
    pub fn real(&mut self, parameter: Parameter) -> f64 {
        self.value(parameter).number().expect("a numeric parameter")
    }

    /// The value of a [`Parameter::whole`].
    pub fn whole(&mut self, parameter: Parameter) -> usize {
        self.real(parameter) as usize
    }

    /// The value of a [`Parameter::switch`].
    pub fn switch(&mut self, parameter: Parameter) -> bool {
        self.value(parameter) == Value::Switch(true)
    }

    /// Declares a choice among `options`, the first being the default, and gives the chosen one.
    pub fn choice<T: Clone>(&mut self, name: &str, options: &[(&str, T)], help: &str) -> T {
        let words: Vec<&str> = options.iter().map(|option| option.0).collect();
        let chosen = self.value(Parameter::choice(name, &words).help(help)).to_string();
        let found = options.iter().find(|option| option.0 == chosen);
        if found.is_none() {
            self.mismatch.get_or_insert_with(|| Error::unknown(name, &chosen, words));
        }
        found.unwrap_or(&options[0]).1.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frictions(binder: &mut Binder) -> [f64; 2] {
        let spec = Spec::new([0.0, 10.0], "", "μ");
        let of_all = binder.number("friction", 0.5, spec);
        [of_all, binder.number(format_args!("friction.{}", "a.b"), of_all, spec)]
    }

    #[test]
    fn ids_give_what_names_give() {
        let (layout, values) =
            (Layout::of(frictions), [("friction.a.b".into(), 0.2.into())].into());
        let assignment = layout.assign(&values).unwrap();
        assert_eq!(frictions(&mut layout.binder(&assignment)), [0.5, 0.2]);
        assert_eq!(Binder::read(&values, frictions), Ok([0.5, 0.2]));
    }

    #[test]
    fn a_value_of_the_wrong_kind_is_refused() {
        let values = [("friction".into(), Value::Switch(true))].into();
        assert!(Binder::read(&values, frictions).is_err());
        assert!(Layout::of(frictions).assign(&values).is_err());
    }
}
