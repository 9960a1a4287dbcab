//! A study's ground truth as results show it.

use std::collections::BTreeMap;

use realgap_model::{Channel, Quantity};
use realgap_results::{BodyReference, JointReference, ScenarioResult, stored_pose};
use realgap_rollout::Program;

use crate::curves::{plotted, rounded, thinned};
use crate::episode::Episode;
use crate::measured::Measured;
use crate::scoring::Entry;
use crate::setup::Setup;
use crate::study::Study;

impl Study {
    /// The results of this study before any row. A closed form is shown as it is in `setup`.
    pub fn empty_result(&self, setup: Option<&Setup>) -> ScenarioResult {
        let exact = setup.and_then(|own| own.exact.as_ref());
        let (shown, tracks) = (exact.unwrap_or(&self.episodes()[0]), self.tracks());
        let times = |channel: Option<&Measured>| {
            channel.map_or(Vec::new(), |own| {
                thinned(0..own.len()).iter().map(|&k| own.time(k) - shown.span[0]).collect()
            })
        };
        let mut reference = self.reference.clone();
        if let Some(exact) = exact {
            let poses = exact.channels.iter().flat_map(|own| {
                thinned(0..own.len()).into_iter().filter_map(|k| own.get(k)?.pose())
            });
            let poses = Vec::from_iter(poses.map(|pose| stored_pose(&pose)));
            reference.identity = reference.identity.with("the closed form's parameters", &poses);
        }
        ScenarioResult {
            name: self.scenario.name.clone(),
            description: self.scenario.description.clone(),
            reference,
            bodies: (0..tracks).map(|track| self.describe_body(track, shown)).collect(),
            joints: self.entries()[tracks..]
                .iter()
                .map(|entry| self.describe_joint(entry, shown))
                .collect(),
            times: times(shown.channels[..tracks].first()),
            joint_times: times(shown.channels.get(tracks)),
            episodes: self.runs().iter().map(|run| run.name.clone()).collect(),
            rows: Vec::new(),
            drifts: Vec::new(),
            replay_times: Vec::new(),
            figures: Vec::new(),
            notes: self.notes.clone(),
        }
    }

    fn describe_body(&self, track: usize, shown: &Episode) -> BodyReference {
        let (body, channel, floor_mm) =
            (&self.scenario.tracks[track], &shown.channels[track], self.floor(track));
        let repeats = self.repeats().filter(|_| floor_mm.is_some());
        let mut left_out = BTreeMap::new();
        for (reason, samples) in self.runs().iter().flat_map(|run| &run.tracks[track].left_out) {
            *left_out.entry(reason.clone()).or_default() += samples;
        }
        let scatter = thinned(repeats.map_or(&[][..], |own| &own.scatter[track]).iter());
        BodyReference {
            name: body.name.clone(),
            width: body.width,
            floor_mm,
            floor_deg: repeats
                .filter(|_| self.channels[track].has_orientation)
                .and_then(|own| own.angle_floor(track))
                .map(f64::to_degrees),
            left_out,
            poses: thinned(0..channel.len())
                .iter()
                .map(|&k| Some(stored_pose(&channel.get(k)?.pose()?)))
                .collect(),
            spread: scatter
                .iter()
                .map(|own| own.unwrap_or_default().position.map(rounded).into())
                .collect(),
        }
    }

    fn describe_joint(&self, entry: &Entry, shown: &Episode) -> JointReference {
        let (figure, channel) =
            (&self.figures[entry.figure], &shown.channels[entry.channels.start]);
        let Channel::Joint(joint, quantity) = self.channels[entry.channels.start].channel else {
            unreachable!("the tracks come first");
        };
        let (own, points) = (
            &self.scenario.joints()[joint],
            thinned(0..if entry.is_figure { 0 } else { channel.len() }),
        );
        let channels = self
            .runs()
            .iter()
            .filter(|_| !entry.is_figure)
            .map(|run| &run.channels[entry.channels.start]);
        let commanded = Vec::from_iter(
            points.iter().map(|&k| self.command(joint, quantity, channel.time(k)).map(plotted)),
        );
        JointReference {
            joint: (!entry.is_figure).then(|| own.name.clone()),
            quantity,
            unit: if entry.is_figure {
                figure.unit.clone()
            } else {
                quantity.unit(own.turns).into()
            },
            metric: figure.metric,
            floor: self.floor_of(entry),
            dropouts: channels.map(|own| own.len() - own.present().count()).sum(),
            measured: points.iter().map(|&k| Some(plotted(channel.get(k)?.value().x))).collect(),
            commanded: if commanded.iter().any(Option::is_some) { commanded } else { Vec::new() },
        }
    }

    /// What a joint is told at a time of the first episode; `None` while its torque is off. Repeats
    /// that are aligned at their onset have no one time for a command.
    fn command(&self, joint: usize, quantity: Quantity, time: f64) -> Option<f64> {
        let log = match self
            .scenario
            .program()
            .filter(|_| self.rules.align == realgap_scenarios::Align::None)?
        {
            Program::Waypoints(waypoints) => {
                let reached = waypoints
                    .iter()
                    .rfind(|own| own.time <= time && quantity == Quantity::Position)?;
                return reached.targets.get(joint).copied();
            }
            Program::Swing(_) => return None,
            Program::Log(log) => log,
            Program::OfEachEpisode => self.episodes()[0].commands()?,
        };
        let switch = log.switches.iter().rfind(|own| own.motor == joint && own.time <= time);
        let signal = log.joints.get(joint)?[quantity as usize].as_ref();
        signal
            .filter(|_| switch.is_none_or(|own| own.is_on))
            .map(|own| own.between(log.locate(time)))
    }
}
