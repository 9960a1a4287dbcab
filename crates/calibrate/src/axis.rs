//! The search space. Each parameter is measured in standard deviations of its prior, so that one
//! step size suits a latency, a stiffness and an offset alike.

use std::str::FromStr;

use realgap_model::{Domain, Error, Parameter, Prior, Registry, Result, Values};
use realgap_scenarios::FitRange;
use serde::Serialize;

/// Within this many deviations of a bound, the search coordinate is bent back into the range.
const BEND: f64 = 0.05;

/// What to fit: `NAME`, `NAME=LOW:HIGH`, `NAME~MEAN,DEVIATION`, or both. A `*` in the name matches
/// any text.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FitSpec {
    pattern: String,
    bounds: Option<[f64; 2]>,
    prior: Option<[f64; 2]>,
}

impl FromStr for FitSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let malformed = || {
            Error::Input(format!(
                "`{text}` is not NAME[=LOW:HIGH][~MEAN,DEVIATION] with LOW below HIGH and a positive DEVIATION"
            ))
        };
        let split = |text: &'_ str, mark, between| -> Result<(String, Option<[f64; 2]>)> {
            let Some((head, pair)) = text.split_once(mark) else { return Ok((text.into(), None)) };
            let (a, b) = pair.split_once(between).ok_or_else(malformed)?;
            let number = |text: &str| {
                text.trim().parse().ok().filter(|x: &f64| x.is_finite()).ok_or_else(malformed)
            };
            Ok((head.into(), Some([number(a)?, number(b)?])))
        };
        let (head, prior) = split(text, '~', ',')?;
        let (pattern, bounds) = split(&head, '=', ':')?;
        if bounds.is_some_and(|[low, high]| low >= high)
            || prior.is_some_and(|[_, deviation]| deviation <= 0.0)
        {
            return Err(malformed());
        }
        Ok(Self { pattern: pattern.trim().into(), bounds, prior })
    }
}

impl FitSpec {
    /// One without bounds or a prior of its own.
    pub(crate) fn named(pattern: String) -> Self {
        Self { pattern, bounds: None, prior: None }
    }

    /// The name that it stands for, which may hold a `*`.
    pub fn name(&self) -> &str {
        &self.pattern
    }

    /// An axis for each real parameter of the registry that it names.
    pub fn axes(&self, registry: &Registry) -> Result<Vec<Axis>> {
        let escaped = Vec::from_iter(self.pattern.split('*').map(glob::Pattern::escape)).join("*");
        let pattern = glob::Pattern::new(&escaped)
            .map_err(|cause| Error::Input(format!("{}: {cause}", self.pattern)))?;
        let named = registry.iter().filter(|parameter| pattern.matches(&parameter.name));
        let real = named.filter(|parameter| {
            parameter.name == self.pattern || matches!(parameter.domain, Domain::Real(_))
        });
        real.map(|parameter| Axis::new(parameter, self.bounds, self.prior)).collect()
    }

    /// Refuses a name that matches nothing in the registry.
    pub fn check(&self, registry: &Registry) -> Result<()> {
        if self.axes(registry)?.is_empty() { registry.get(&self.pattern).map(drop) } else { Ok(()) }
    }
}

/// One parameter of a search.
#[derive(Clone, Debug, Serialize)]
pub struct Axis {
    /// The parameter; its default is its value before the fit.
    pub parameter: Parameter,
    logarithmic: bool,
    /// The prior's mean and deviation, of the value or of its logarithm.
    centre: f64,
    deviation: f64,
    bounds: [f64; 2],
}

impl Axis {
    /// An axis for a real parameter, if wanted within narrower bounds and with a normal prior of
    /// this mean and deviation. The search starts at the prior's mean.
    pub fn new(
        parameter: &Parameter,
        bounds: Option<[f64; 2]>,
        prior: Option<[f64; 2]>,
    ) -> Result<Self> {
        let (Domain::Real(widest), Some(now)) = (&parameter.domain, parameter.default.number())
        else {
            return Err(Error::Input(format!(
                "{} is not a real number, so it cannot be fitted; sweep it",
                parameter.name
            )));
        };
        let given = bounds.into_iter().flatten().chain(prior.map(|[mean, _]| mean));
        given.into_iter().try_for_each(|value| parameter.check(&value.into()))?;
        let [low, high] = bounds.unwrap_or(*widest);
        let spread = prior.map(|[_, deviation]| Prior::Normal(deviation)).or(parameter.prior);
        let start = prior.map_or(now, |[mean, _]| mean);
        let factor = match spread {
            Some(Prior::LogNormal(factor)) if start > 0.0 => Some(factor),
            Some(Prior::Magnitude(_)) if start > 0.0 => Some(2.5),
            _ => None,
        };
        // A limit that is switched off, or a value outside its bounds, says nothing of where to look.
        let lost = !(low..=high).contains(&start) || (factor.is_some() && start == widest[1]);
        let (logarithmic, centre, deviation) = match (factor, spread) {
            (Some(_), _) if lost && low > 0.0 => {
                (true, (low * high).sqrt().ln(), (high / low).ln().min(9.0) / 4.0)
            }
            _ if lost => (false, (low + high) / 2.0, (high - low) / 4.0),
            (Some(factor), _) => (true, start.ln(), factor.ln()),
            (_, Some(Prior::Normal(deviation) | Prior::Magnitude(deviation))) => {
                (false, start, deviation.min(high - low))
            }
            _ => (false, start, (high - low) / 4.0),
        };
        Ok(Self {
            parameter: parameter.clone(),
            logarithmic,
            centre,
            deviation,
            bounds: [low, high],
        })
    }

    /// An axis whose prior is `prior` about `centre`, whatever the parameter's own and its value are.
    pub(crate) fn about(parameter: &Parameter, centre: f64, prior: Prior) -> Result<Self> {
        let moved = Parameter { default: centre.into(), prior: Some(prior), ..parameter.clone() };
        Ok(Self { parameter: parameter.clone(), ..Self::new(&moved, None, None)? })
    }

    /// The bounds, in deviations from the prior's mean.
    pub(crate) fn range(&self) -> [f64; 2] {
        self.bounds.map(|bound| {
            (if self.logarithmic { bound.ln() } else { bound } - self.centre) / self.deviation
        })
    }

    /// The same of each axis.
    pub(crate) fn ranges(axes: &[Self]) -> Vec<[f64; 2]> {
        axes.iter().map(Self::range).collect()
    }

    /// Whether one of these is of the same parameter.
    pub(crate) fn is_among(&self, axes: &[Self]) -> bool {
        axes.iter().any(|own| own.parameter.name == self.parameter.name)
    }

    /// Where a search starts: at the prior's mean, or just inside a bound that it lies on.
    pub fn start(&self) -> f64 {
        self.inside_by(4.0 * BEND)
    }

    /// The point nearest to the prior's mean that is this many deviations from a bound.
    pub(crate) fn inside_by(&self, margin: f64) -> f64 {
        let [low, high] = self.range();
        let margin = margin.min((high - low) / 2.0);
        0_f64.clamp(low + margin, (high - margin).max(low + margin))
    }

    fn bend(&self) -> f64 {
        let [low, high] = self.range();
        BEND.min((high - low) / 4.0)
    }

    /// Bends any search coordinate into the range, smoothly, so that optimisers need no bounds.
    pub(crate) fn bent(&self, x: f64) -> f64 {
        let [low, high] = self.range();
        let bend = self.bend();
        let inside = |beyond_turn: f64| {
            let distance = beyond_turn.abs();
            if distance < 2.0 * bend { distance * distance / (4.0 * bend) } else { distance - bend }
        };
        let bent = match x {
            _ if x < low + bend => low + inside(x - (low - bend)),
            _ if x > high - bend => high - inside(x - (high + bend)),
            _ => x,
        };
        bent.clamp(low, high)
    }

    /// The value this many deviations from the prior's mean, cut off at the bounds.
    pub(crate) fn at(&self, deviations: f64) -> f64 {
        let (scaled, [low, high]) = (self.centre + self.deviation * deviations, self.range());
        match deviations {
            _ if deviations <= low => self.bounds[0],
            _ if deviations >= high => self.bounds[1],
            _ => if self.logarithmic { scaled.exp() } else { scaled }
                .clamp(self.bounds[0], self.bounds[1]),
        }
    }

    /// How many deviations from the prior's mean the value before the fit is.
    pub(crate) fn before(&self) -> f64 {
        let value = self.parameter.default.number().unwrap_or_default();
        (if self.logarithmic { value.ln() } else { value } - self.centre) / self.deviation
    }

    /// How much the value changes for each deviation, near this many of them.
    pub(crate) fn slope(&self, deviations: f64) -> f64 {
        self.deviation * if self.logarithmic { self.at(deviations) } else { 1.0 }
    }

    /// The range to draw from, if a fit ended at so many deviations give or take `spread`.
    pub(crate) fn fit_range(
        &self,
        deviations: f64,
        spread: f64,
        correlations: Vec<f64>,
    ) -> FitRange {
        let Self { logarithmic, bounds, .. } = *self;
        let (name, value) = (self.parameter.name.clone(), self.at(deviations));
        FitRange {
            name,
            value,
            deviation: self.deviation * spread,
            logarithmic,
            bounds,
            correlations,
        }
    }

    /// The value at a search coordinate.
    pub fn value(&self, x: f64) -> f64 {
        self.at(self.bent(x))
    }

    /// This far either side of so many deviations, within the range.
    pub(crate) fn around(&self, deviations: f64, step: f64) -> [f64; 2] {
        let [low, high] = self.range();
        [-step, step].map(|step| (deviations + step).clamp(low, high))
    }

    pub(crate) fn began_on_bound(&self) -> bool {
        self.bounds.iter().any(|&bound| self.parameter.default.number() == Some(bound))
    }

    /// The bound that so many deviations are close to, if any.
    pub(crate) fn nearby_bound(&self, deviations: f64) -> Option<f64> {
        let mut bounds = self.range().into_iter().zip(self.bounds);
        bounds.find(|(own, _)| (deviations - own).abs() < BEND).map(|(_, value)| value)
    }

    /// `base`, with each axis at its search coordinate.
    pub fn values(axes: &[Self], point: &[f64], base: &Values) -> Values {
        Self::values_at(axes, &Self::all_bent(axes, point), base)
    }

    /// The deviations from the priors' means that some search coordinates stand for.
    pub(crate) fn all_bent(axes: &[Self], point: &[f64]) -> Vec<f64> {
        axes.iter().zip(point).map(|(axis, &x)| axis.bent(x)).collect()
    }

    /// `base`, with each axis so many deviations from its prior's mean.
    pub(crate) fn values_at(axes: &[Self], point: &[f64], base: &Values) -> Values {
        let mut values = base.clone();
        axes.iter().zip(point).for_each(|(axis, &own)| axis.set(&mut values, own));
        values
    }

    /// Gives it its value at so many deviations.
    pub(crate) fn set(&self, values: &mut Values, deviations: f64) {
        values.insert(self.parameter.name.clone(), self.at(deviations).into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_search_coordinate_gives_a_value_within_bounds_and_can_reach_them() {
        let parameter = Parameter::real("lag", 0.0, [0.0, 10.0], "s");
        let axis = Axis::new(&parameter, Some([0.0, 0.2]), Some([0.1, 0.05])).unwrap();
        let values: Vec<_> = (-2000..2000).map(|k| axis.value(f64::from(k) * 0.01)).collect();
        assert!(values.iter().all(|value| (0.0..=0.2).contains(value)));
        assert!(values.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.000_501));
        assert!(axis.value(-2.0 - BEND) < 1e-12 && axis.nearby_bound(-2.0) == Some(0.0));
        assert_eq!(axis.value(axis.start()), 0.1);
    }
}
