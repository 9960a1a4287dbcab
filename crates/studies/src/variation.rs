//! The values that a sweep tries.

use std::str::FromStr;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use realgap_model::{Domain, Error, Registry, Result, Value, Values, require};
use realgap_scenarios::JointRanges;
use serde::Serialize;

/// The most combinations in a sweep.
const MAX_CELLS: usize = 1_000_000;

/// The name under which the number of a drawn world is varied.
const DRAW: &str = "draw";

/// How one parameter varies: `NAME=a,b,c`, or `NAME=LOW:HIGH[:COUNT][:log]`.
#[derive(Clone, Debug, Serialize)]
pub struct Variation {
    /// The parameter.
    pub name: String,
    spec: Spec,
}

#[derive(Clone, Debug, Serialize)]
enum Spec {
    List(Vec<Value>),
    Range { ends: [f64; 2], count: Option<usize>, log: bool, whole: bool },
}

impl FromStr for Variation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let malformed = || {
            Error::Input(format!("`{text}` is neither NAME=a,b,c nor NAME=LOW:HIGH[:COUNT][:log]"))
        };
        let (name, values) = text.split_once('=').ok_or_else(malformed)?;
        let (range, log) =
            values.strip_suffix(":log").map_or((values, false), |range| (range, true));
        let spec = match range.split(':').collect::<Vec<_>>()[..] {
            [list] if !log => Spec::List(list.split(',').map(Value::parse).collect()),
            [low, high, ref count @ ..] if count.len() <= 1 => Spec::Range {
                ends: [
                    low.parse().map_err(|_| malformed())?,
                    high.parse().map_err(|_| malformed())?,
                ],
                count: count
                    .first()
                    .map(|n| n.parse().ok().filter(|&n| n >= 2).ok_or_else(malformed))
                    .transpose()?,
                log,
                whole: false,
            },
            _ => return Err(malformed()),
        };
        if matches!(spec, Spec::Range { ends: [low, high], log: true, .. } if low.min(high) <= 0.0)
        {
            return Err(Error::Input(format!("`{text}`: a logarithmic range must be positive")));
        }
        Ok(Self { name: name.trim().into(), spec })
    }
}

impl Variation {
    fn count(&self) -> Option<usize> {
        match &self.spec {
            Spec::List(values) => Some(values.len()),
            Spec::Range { count, .. } => *count,
        }
    }

    /// The value at this place, from 0 up to but not including 1, in the list or range.
    fn at(&self, place: f64) -> Value {
        match self.spec {
            Spec::List(ref values) => values[(place * values.len() as f64) as usize].clone(),
            Spec::Range { ends: [low, high], count, log, whole } => {
                let along = count.map_or(place, |n| (place * n as f64).floor() / (n - 1) as f64);
                let value =
                    if log { low * (high / low).powf(along) } else { low + (high - low) * along };
                // Six digits keep labels short, and are the very value that is simulated.
                let value = format!("{value:.5e}").parse().unwrap_or(value);
                Value::Number(if whole {
                    value.round()
                } else {
                    value.clamp(low.min(high), low.max(high))
                })
            }
        }
    }
}

fn checked_count(count: usize) -> Result<usize> {
    require(
        (1..=MAX_CELLS).contains(&count),
        format!("a sweep takes 1 to {MAX_CELLS} combinations, and this has {count}"),
    )
    .map(|()| count)
}

/// Every combination that a sweep tries. Each is worked out from its number when asked for.
#[derive(Clone, Debug, Serialize)]
pub struct Cells {
    /// What varies.
    pub variations: Vec<Variation>,
    /// How many combinations there are.
    pub count: usize,
    /// The seed of a random sample; `None` for a grid.
    pub seed: Option<u64>,
    /// A fit's ranges, and the seed of the worlds that are drawn from them.
    #[serde(skip_serializing_if = "Option::is_none")]
    ranges: Option<(JointRanges, u64)>,
}

impl Cells {
    /// The full grid, or with `samples` that many random draws. Checks every name and value.
    pub fn new(
        mut variations: Vec<Variation>,
        samples: Option<usize>,
        seed: u64,
        registry: &Registry,
    ) -> Result<Self> {
        let (mut grid, mut names) = (1_usize, Vec::new());
        for variation in &mut variations {
            let parameter = registry.get(&variation.name)?;
            let name = &parameter.name;
            if names.contains(&name) {
                return Err(Error::Input(format!("{name} is varied twice")));
            }
            names.push(name);
            match &mut variation.spec {
                Spec::List(values) => values.iter().try_for_each(|value| parameter.check(value))?,
                Spec::Range { ends, whole, .. } => {
                    ends.iter().try_for_each(|&end| parameter.check(&end.into()))?;
                    *whole = matches!(parameter.domain, Domain::Whole(_));
                }
            }
            let uncounted = || {
                Error::Input(format!(
                    "give {name} a count, as LOW:HIGH:COUNT, or draw from it with --samples"
                ))
            };
            grid = grid.saturating_mul(variation.count().or(samples).ok_or_else(uncounted)?);
        }
        let count = checked_count(samples.unwrap_or(grid))?;
        Ok(Self { variations, count, seed: samples.map(|_| seed), ranges: None })
    }

    /// With each combination tried in so many worlds that are drawn from a fit's ranges. A world's
    /// number, from 1, is varied as `draw`.
    pub fn with_draws(mut self, ranges: JointRanges, draws: usize, seed: u64) -> Result<Self> {
        self.count = checked_count(self.count.saturating_mul(draws))?;
        let spec =
            Spec::Range { ends: [1.0, draws as f64], count: Some(draws), log: false, whole: true };
        self.variations.push(Variation { name: DRAW.into(), spec });
        Ok(Self { ranges: Some((ranges, seed)), ..self })
    }

    /// The values of the drawn world of this number, from 1. Empty if there are no ranges.
    pub fn drawn(&self, draw: usize) -> Values {
        let Some((ranges, seed)) = &self.ranges else { return Values::new() };
        let mut random = ChaCha8Rng::seed_from_u64(*seed);
        // Far from the streams of a random sample.
        random.set_stream(u64::MAX - draw as u64);
        ranges.values(&Vec::from_iter(
            ranges.ranges().iter().map(|_| random.sample::<f64, _>(StandardNormal)),
        ))
    }

    /// What is simulated for a combination's values: those, with a world in place of its number.
    pub fn simulated(&self, values: &Values) -> Values {
        let mut values = values.clone();
        let draw = self.ranges.as_ref().and_then(|_| values.remove(DRAW)?.number());
        values.extend(draw.into_iter().flat_map(|own| self.drawn(own as usize)));
        values
    }

    /// The values of one combination. In a grid, the last parameter changes fastest.
    pub fn values(&self, mut index: usize) -> Values {
        let mut random = self.seed.map(ChaCha8Rng::seed_from_u64);
        let draws = self.ranges.as_ref().and_then(|_| self.variations.last()?.count()).unwrap_or(1);
        random.iter_mut().for_each(|random| random.set_stream((index / draws) as u64));
        let choose = |variation: &Variation| {
            let is_draw = self.ranges.is_some() && variation.name == DRAW;
            let place = random.as_mut().filter(|_| !is_draw).map_or_else(
                || {
                    let count = variation.count().unwrap_or(1);
                    let step = index % count;
                    index /= count;
                    (step as f64 + 0.5) / count as f64
                },
                RngExt::random,
            );
            (variation.name.clone(), variation.at(place))
        };
        self.variations.iter().rev().map(choose).collect()
    }
}
