//! A study's worlds for one set of parameter values.

use realgap_model::{Binder, Channel, Quantity, Result, Values, overridden};
use realgap_rollout::{Experiment, Sensing};
use realgap_scenarios::{ClosedForm, Formula};

use crate::episode::{Condition, Episode};
use crate::flight::{Flights, fit_flight};
use crate::measured::{Measured, PoseColumn};
use crate::start::{LINE_FRAMES, StartRules, bind_trials};
use crate::study::{Study, Truth};

/// Joints are recorded at least this often, in s, so that interpolating them adds little error.
const MAX_JOINT_INTERVAL: f64 = 0.002;

/// All that is simulated of a study with one set of values.
#[derive(Clone)]
pub struct Setup {
    /// One for each different world among the episodes. The first is that of the first episode.
    pub experiments: Vec<Experiment>,
    /// The exact motion, if the study has a closed form.
    pub(crate) exact: Option<Episode>,
    pub(crate) start: StartRules,
    /// If starts are fitted to whole flights, each episode's.
    pub(crate) flights: Flights,
    /// If the floor slopes in each trial's own direction, each episode's experiment.
    pub(crate) sloped: Vec<Experiment>,
}

impl Study {
    /// The first episode's experiment with these values, recording all that the ground truth needs.
    pub fn experiment(&self, chosen: &Values) -> Experiment {
        self.experiment_under(&self.conditions[0], chosen)
    }

    /// `chosen` overrides an episode's own values, and those override the scenario's.
    fn experiment_under(&self, condition: &Condition, chosen: &Values) -> Experiment {
        let values = overridden(&condition.values, chosen);
        let mut experiment = self.scenario.experiment_in(condition.frame.as_ref(), &values);
        if self.reference.trials {
            experiment.sample_interval = 1.0 / self.reference.rate_hz;
            experiment.duration = self.episodes()[0].duration();
        }
        for scored in &self.channels {
            let Channel::Joint(_, quantity) = scored.channel else { continue };
            let needed =
                if quantity == Quantity::Effort { Sensing::Effort } else { Sensing::Motion };
            experiment.sensing = experiment.sensing.max(needed);
            experiment.sample_interval = experiment.sample_interval.min(MAX_JOINT_INTERVAL);
        }
        experiment
    }

    /// Its worlds with these values. If its formula does not describe them, they cannot be simulated.
    pub fn setup(&self, chosen: &Values) -> Setup {
        let mut experiments =
            Vec::from_iter(self.conditions.iter().map(|own| self.experiment_under(own, chosen)));
        let bound = Binder::read(&experiments[0].values, bind_trials);
        let exact = match &self.truth {
            Truth::ClosedForm(formula, grid) => Some(self.exact(*formula, grid, &experiments[0])),
            _ => None,
        };
        if let Some(fault) =
            bound.as_ref().err().or(exact.as_ref().and_then(|own| own.as_ref().err()))
        {
            experiments
                .iter_mut()
                .for_each(|own| own.fault = own.fault.take().or(Some(fault.clone())));
        }
        let (frames, slope) = bound.unwrap_or((1, [0.0; 2]));
        let start = StartRules {
            frames,
            from_commands: !self.scenario.has_start(),
            at_rest: self.rules.start_at_rest,
        };
        let sloped = |(episode, &condition): (&Episode, &usize)| {
            let mut own: Experiment = Experiment::clone(&experiments[condition]);
            own.scene.gravity = episode.sloped_gravity(&own, start, slope);
            own
        };
        let episodes = self.episodes().iter().zip(&self.condition_of);
        let sloped =
            episodes.filter(|_| slope != [0.0; 2] && self.reference.trials).map(sloped).collect();
        Setup {
            experiments,
            exact: exact.and_then(Result::ok),
            start,
            flights: self.flights(start),
            sloped,
        }
    }

    /// A flight hardly depends on what is fitted, so it is found once, with the scenario's own values.
    fn flights(&self, rules: StartRules) -> Flights {
        if rules.frames <= LINE_FRAMES || !self.reference.trials {
            return Flights::default();
        }
        let fit = || {
            let nominal = Vec::from_iter(
                self.conditions.iter().map(|own| self.experiment_under(own, &Values::new())),
            );
            let episodes = self.episodes().iter().zip(&self.condition_of);
            episodes
                .map(|(episode, &condition)| fit_flight(episode, &nominal[condition], rules))
                .collect()
        };
        self.flights
            .lock()
            .expect("no holder panics")
            .entry(rules.frames)
            .or_insert_with(fit)
            .clone()
    }

    fn exact(&self, formula: Formula, grid: &Episode, experiment: &Experiment) -> Result<Episode> {
        let exact = ClosedForm::new(formula, experiment)
            .map_err(|error| error.within(&self.scenario.name))?;
        let times = &grid.channels[0].times;
        let mut columns = Vec::from_iter(grid.channels.iter().map(|_| PoseColumn::default()));
        for &time in times.stamps.iter() {
            let motions = experiment.scene.motions(&exact.state_at(time));
            for (track, column) in columns.iter_mut().enumerate() {
                column.push(Some(
                    experiment
                        .as_recorded(track, &motions[experiment.tracked[track]].world_from_body),
                ));
            }
        }
        Ok(Episode::of_tracks(
            columns.into_iter().map(|own| Measured::of_column(times.clone(), own)).collect(),
        ))
    }

    /// What a setup's simulations are compared with, one for each of [`Self::episodes`].
    pub(crate) fn truth_of<'a>(&'a self, setup: &'a Setup) -> &'a [Episode] {
        setup.exact.as_ref().map_or(self.episodes(), std::slice::from_ref)
    }
}
