//! What a calibration is asked to do.

use std::sync::Arc;

use realgap_engines::Engine;
use realgap_gap::{Candidate, Selection, Study};
use realgap_model::{Result, Values};
use realgap_scenarios::{Align, Library, ParamsFile, Scenario};

use crate::{Effects, FitSpec};

/// A scenario's runs, divided into those that are fitted and those that judge the fit.
pub struct Split {
    /// `None` if the whole scenario is held out.
    pub(crate) fit: Option<Study>,
    /// `None` if there are too few runs to hold any out.
    pub(crate) held_out: Option<Study>,
}

impl Split {
    /// Loads a scenario's recordings.
    pub fn load(
        scenario: &Scenario,
        library: &Library,
        align: Option<Align>,
        seed: u64,
    ) -> Result<Self> {
        let [fit, held_out] =
            Study::load_each(scenario, library, align, [Selection::Fit, Selection::HeldOut], seed)?;
        let split = Self { fit, held_out };
        split.judge().require_recordings().map(|()| split)
    }

    /// The runs that a fit is scored on.
    pub fn judge(&self) -> &Study {
        self.held_out.as_ref().or(self.fit.as_ref()).expect("each run is in one or the other")
    }
}

/// What to calibrate.
pub struct Plan<'a> {
    /// The scenarios, which are fitted together.
    pub splits: &'a [Split],
    /// Each engine, with the values that it starts from.
    pub candidates: Vec<Candidate>,
    /// A fast engine, for fitting what moves the robot.
    pub guide: Arc<dyn Engine>,
    /// The values that count as nominal: the user's own choices, without any fit.
    pub nominal: Values,
    /// The file that the candidates' values are from, if any.
    pub start: Option<&'a ParamsFile>,
    /// Whether to refit with each scenario left out in turn, unless a whole one is held out.
    pub refit_left_out: bool,
    /// What to fit. If empty: the scenarios' own lists, each engine's contact settings, and any
    /// command that the recordings contradict and the scenario allows to be corrected.
    pub fit: Vec<FitSpec>,
    /// What the robot's model may grow by.
    pub effects: Effects,
    /// The most parameter sets that each engine may try. By default 1,600, or 12,000 if the model grows.
    pub budget: Option<usize>,
    /// The seed of the search.
    pub seed: u64,
}

impl Plan<'_> {
    pub(crate) fn budget(&self) -> Result<usize> {
        Ok(self.budget.unwrap_or(if self.chosen_effects()?.is_empty() { 1600 } else { 12_000 }))
    }
    /// The runs that are fitted, of each scenario that has any.
    pub(crate) fn studies(&self) -> impl Iterator<Item = &Study> {
        self.splits.iter().filter_map(|split| split.fit.as_ref())
    }
}
