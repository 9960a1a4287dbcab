//! Repeats contact rollouts from slightly perturbed starts.
//!
//! Contact can turn a millimetre at the start into centimetres at the end. One rollout's error is
//! then a matter of luck, and its interval and its ties must allow for that.

use realgap_engines::Engine;
use realgap_model::Result;
use realgap_results::SENSITIVE_STARTS;
use realgap_scenarios::Scoring;

use crate::collector::Detail;
use crate::setup::Setup;
use crate::simulate::Simulated;
use crate::study::{Study, Truth};

/// Every contact rollout gets this many perturbed starts. A sensitive one gets more.
const FIRST_STARTS: usize = 3;
/// A rollout is sensitive if an error changes by more than this many noise scales. For a body that
/// is 1.5 mm, which is more than the shift itself.
const AMPLIFIED: f64 = 1.5;
/// More trials than this start in enough different ways to show any sensitivity themselves.
const MAX_PERTURBED_TRIALS: usize = 16;

impl Study {
    /// As [`Self::simulate`], with the errors from perturbed starts where there is contact.
    pub fn simulate_with_sensitivity(
        &self,
        engine: &dyn Engine,
        setups: &[Setup],
        detail: Detail,
    ) -> Vec<Result<Simulated>> {
        let mut all = self.simulate(engine, setups, detail);
        let start_is_measured = match &self.truth {
            Truth::Repeats(_) => true,
            Truth::Trials(trials) => {
                trials.len() <= MAX_PERTURBED_TRIALS && self.rules.score == Scoring::OpenLoop
            }
            Truth::ClosedForm(..) | Truth::None(_) => false,
        };
        let errors = |simulated: &Result<Simulated>| self.channel_errors(simulated.as_ref().ok()?);
        // A solver that never had to iterate met no contact.
        let was_free =
            |own: &Simulated| own.rollouts.iter().all(|own| own.stats.iterations == Some(0));
        let mut pending: Vec<_> = (0..all.len())
            .filter(|&k| start_is_measured && setups[k].experiments[0].scene.has_contact())
            .filter(|&k| !all[k].as_ref().is_ok_and(was_free))
            .filter_map(|k| Some((k, errors(&all[k])?)))
            .collect();
        for starts in [0..FIRST_STARTS, FIRST_STARTS..SENSITIVE_STARTS] {
            let variants = (pending.iter())
                .flat_map(|(k, _)| starts.clone().map(|start| (&setups[*k], Some(start))));
            let done = self.simulate_variants(engine, &Vec::from_iter(variants), Detail::Errors);
            let mut done = done.iter().map(errors);
            pending.retain(|(k, stated)| {
                let Ok(simulated) = &mut all[*k] else { return false };
                let changes = |own: Vec<f64>| own.iter().zip(stated).map(|(a, b)| a - b).collect();
                simulated
                    .perturbed
                    .extend(done.by_ref().take(starts.len()).map(|own| own.map(changes)));
                let is_smooth = |own: &Vec<f64>| {
                    own.iter().zip(self.entries()).all(|(change, entry)| {
                        let figure = &self.figures[entry.figure];
                        change.abs() < AMPLIFIED * figure.scale * figure.per_si
                    })
                };
                let is_sensitive =
                    !simulated.perturbed.iter().all(|own| own.as_ref().is_some_and(is_smooth));
                // With one run, so small a spread would pass for the whole interval.
                if !is_sensitive && self.reference.runs == 1 {
                    simulated.perturbed.clear();
                }
                is_sensitive
            });
        }
        all
    }
}
