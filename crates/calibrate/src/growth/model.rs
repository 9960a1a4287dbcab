//! One model of a search.

use realgap_gap::Study;
use realgap_model::Result;

use crate::Axis;
use crate::branches::Branches;
use crate::folds::{Forecast, Validation, Validator};
use crate::objective::Objective;
use crate::slopes::{Linearised, Smooth};

/// A fitted model, and how it does in cross-validation.
pub struct Model<'a> {
    pub objective: Objective<'a>,
    pub point: Vec<f64>,
    pub linearised: Linearised,
    pub validation: Validation,
    /// The same from its slopes, to set other forecasts against.
    pub forecast: Forecast,
}

impl<'a> Model<'a> {
    pub fn new(objective: Objective<'a>, point: Vec<f64>, branches: &Branches) -> Result<Self> {
        let linearised = Smooth { objective: &objective, branches }.linearise(&point)?;
        let validator = Validator::new(&objective, &linearised);
        let forecast = validator.validate(&point, &Axis::ranges(&objective.axes), None);
        let validation = validator.simulate(&forecast)?;
        Ok(Self { objective, point, linearised, validation, forecast })
    }

    pub fn studies(&self) -> Vec<&Study> {
        self.objective.parts.iter().map(|part| &*part.study).collect()
    }

    pub fn misfit(&self) -> f64 {
        self.objective.misfit(&self.linearised.here)
    }

    pub fn has(&self, axis: &Axis) -> bool {
        axis.is_among(&self.objective.axes)
    }
}
