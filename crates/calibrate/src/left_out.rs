//! Cross-validation over scenarios: how a fit does on a motion that it has never seen.

use realgap_gap::{Candidate, ErrorFigure};
use realgap_model::{Result, Values};
use realgap_results::LeftOut;

use crate::diagnosis::mean_errors;
use crate::fit::Fitter;
use crate::settling::Suspect;
use crate::terms::has_loose_channel;
use crate::{Plan, Split};

/// With more scenarios than this, they are left out in this many groups.
const MAX_FOLDS: usize = 5;

impl Plan<'_> {
    /// Each scenario's error after a fit to others alone.
    ///
    /// Each refit starts from the nominal values, since any others may know the left-out motion.
    pub(crate) fn leave_out<'a>(
        &'a self,
        fitter: &Fitter<'a>,
        candidate: &Candidate,
        suspects: &[Suspect],
    ) -> Result<Vec<LeftOut>> {
        let count = self.splits.len();
        let has_unseen_motion = self.splits.iter().any(|split| split.fit.is_none());
        if !self.refit_left_out || count < 2 || has_unseen_motion {
            return Ok(Vec::new());
        }
        let nominal = Candidate::nominal(candidate.engine.clone(), self.nominal.clone());
        let axes = self.axes(&nominal, suspects, &mut Vec::new())?;
        let (folds, mut left_out) = (count.min(MAX_FOLDS), vec![Vec::new(); count]);
        for fold in 0..folds {
            let (left, kept): (Vec<_>, Vec<_>) =
                (0..count).partition(|index| index % folds == fold);
            let stage = format!("refit {} of {folds} of {}", fold + 1, fitter.engine.name());
            fitter.progress.begin(&stage, fitter.budget);
            let others = Vec::from_iter(kept.iter().flat_map(|&index| &self.splits[index].fit));
            let with_objects =
                left.iter().any(|&index| has_loose_channel(self.splits[index].judge()));
            let values = fitter.fit(&others, &axes, &self.nominal, with_objects)?.values;
            for index in left {
                left_out[index] = score(fitter, &self.splits[index], [&self.nominal, &values])?;
            }
        }
        Ok(left_out.concat())
    }
}

fn score(fitter: &Fitter, split: &Split, values: [&Values; 2]) -> Result<Vec<LeftOut>> {
    let scenario = &split.judge().scenario;
    let errors =
        mean_errors(fitter.engine, split.judge(), &values.map(Values::clone), fitter.memo)?;
    let of_figure = |(index, figure): (usize, &ErrorFigure)| {
        let [nominal, fitted] = [0, 1].map(|k| Some(errors[k][index]).filter(|e| e.is_finite()));
        LeftOut {
            scenario: scenario.name.clone(),
            body: figure.name.clone(),
            unit: figure.unit.clone(),
            nominal,
            fitted,
        }
    };
    Ok(split.judge().figures.iter().enumerate().map(of_figure).collect())
}
