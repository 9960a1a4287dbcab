//! What is known of a world's parameters: a range for each one that is uncertain.

use std::path::Path;
use std::str::FromStr;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use realgap_calibrate::{Axis, ParamsFile};
use realgap_model::{Error, Parameter, Prior, Registry, Result, Values};
use realgap_scenarios::{FlatValues, JointRanges, Library, parse_toml};
use serde::Deserialize;

/// A range for each uncertain parameter. A point has a coordinate for each, which is 0 at the
/// range's centre and ±1 at its ends. Values are folded back into a parameter's own bounds.
#[derive(Clone, Debug, Default)]
pub struct Ranges {
    axes: Vec<Axis>,
    /// Those that come from a fit, whose coordinates follow the others' and are mixed by its correlations.
    fitted: JointRanges,
    /// What else that fit chose.
    fixed: Values,
}

/// A uniform draw from ±1 has this many times less spread than a standard normal one.
const UNIFORM_TO_NORMAL: f64 = 1.732_050_807_568_877_2;

/// A range given by hand: `NAME=LOW:HIGH`.
#[derive(Clone, Debug, PartialEq)]
pub struct GivenRange {
    /// The parameter.
    pub name: String,
    /// Its lowest and highest value.
    pub ends: [f64; 2],
}

/// A table of a task file that lays ranges around calibrated values.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct RangesFile {
    calibration: Option<String>,
    plus_or_minus: FlatValues,
    times_or_over: FlatValues,
}

impl FromStr for GivenRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = text.split_once('=').and_then(|(name, ends)| {
            let (low, high) = ends.split_once(':')?;
            let ends = [low.trim().parse().ok()?, high.trim().parse().ok()?];
            (ends[0] < ends[1]).then(|| Self { name: name.trim().into(), ends })
        });
        parsed.ok_or_else(|| Error::Input("it needs NAME=LOW:HIGH, with LOW below HIGH".into()))
    }
}

impl Ranges {
    /// Sets a parameter's range to reach this far either side of its default.
    pub fn set_around(&mut self, parameter: &Parameter, reach: Prior) -> Result<()> {
        let axis = Axis::new(&Parameter { prior: Some(reach), ..parameter.clone() }, None, None)?;
        match self.axes.iter_mut().find(|known| known.parameter.name == parameter.name) {
            Some(known) => *known = axis,
            None => self.axes.push(axis),
        }
        Ok(())
    }

    /// Sets a parameter's range by its ends. That of `friction` replaces any of `friction.a.b`.
    pub fn set(&mut self, parameter: &Parameter, [low, high]: [f64; 2]) -> Result<()> {
        [low, high].into_iter().try_for_each(|end| parameter.check(&end.into()))?;
        let particular = format!("{}.", parameter.name);
        self.axes.retain(|axis| !axis.parameter.name.starts_with(&particular));
        let centred = Parameter { default: low.midpoint(high).into(), ..parameter.clone() };
        self.set_around(&centred, Prior::Normal((high - low) / 2.0))
    }

    /// Takes a fit's ranges in place of any others of the same parameters, and its other values too.
    /// Draws then have the fit's covariance. Parameters that are not `wanted` are left alone.
    pub fn set_from_fit(
        &mut self,
        fit: &ParamsFile,
        registry: &Registry,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<()> {
        self.fitted = fit.joint_ranges(registry, &wanted)?;
        self.fixed = fit.values.0.clone();
        self.fixed.retain(|name, _| registry.find(name).is_some() && wanted(name));
        registry.check(&self.fixed)?;
        self.axes
            .retain(|axis| self.fitted.ranges().iter().all(|own| own.name != axis.parameter.name));
        Ok(())
    }

    /// The point at the centre of every range.
    pub fn centre(&self) -> Vec<f64> {
        vec![0.0; self.axes.len() + self.fitted.ranges().len()]
    }

    /// The world at a point.
    pub fn world(&self, point: &[f64]) -> Values {
        let steps =
            Vec::from_iter(point[self.axes.len()..].iter().map(|own| UNIFORM_TO_NORMAL * own));
        let mut world = Axis::values(&self.axes, point, &self.fixed);
        world.extend(self.fitted.values(&steps));
        world
    }

    /// A world drawn uniformly from the ranges, moved to `centre` and stretched by `width`.
    pub fn draw_around(&self, centre: &[f64], width: f64, random: &mut ChaCha8Rng) -> Values {
        let point = centre.iter().map(|x| x + width * random.random_range(-1.0..1.0));
        self.world(&Vec::from_iter(point))
    }

    /// A world drawn uniformly from the ranges, stretched by `width`.
    pub fn draw(&self, width: f64, random: &mut ChaCha8Rng) -> Values {
        self.draw_around(&self.centre(), width, random)
    }
}

impl RangesFile {
    /// The parameter file that it names: `builtin:NAME`, or a path from `folder`.
    pub fn calibration(&self, folder: &Path, library: &Library) -> Result<ParamsFile> {
        let Some(name) = &self.calibration else { return Ok(ParamsFile::default()) };
        match name.strip_prefix("builtin:") {
            Some(name) => {
                let path = format!("fixtures/calibrated/{name}.toml");
                parse_toml(library.text(&path)?, Path::new(&path))
            }
            None => ParamsFile::load(&folder.join(name)),
        }
    }

    /// Its ranges, around the defaults of these parameters.
    pub fn around(&self, calibrated: Vec<Parameter>) -> Result<Ranges> {
        let (mut registry, mut ranges) = (Registry::default(), Ranges::default());
        registry.extend(calibrated);
        let tables = [
            (&self.plus_or_minus, 0.0, Prior::Normal as fn(f64) -> Prior),
            (&self.times_or_over, 1.0, Prior::LogNormal),
        ];
        for (table, least, spread) in tables {
            for (name, value) in &table.0 {
                let reach = value.number().filter(|&reach| reach > least).ok_or_else(|| {
                    Error::Input(format!(
                        "the range of {name} is {value}; it must be above {least}"
                    ))
                })?;
                let parameter = registry.get(name)?;
                parameter.check(&parameter.default)?;
                ranges.set_around(parameter, spread(reach))?;
            }
        }
        Ok(ranges)
    }
}
