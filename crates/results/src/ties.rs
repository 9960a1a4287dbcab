//! Which rows the data can tell apart.

use std::collections::HashMap;

use crate::{ReferenceKind, Row, ScenarioResult};

/// A lead of less than this share of the smaller error is of no use, however consistent it is.
const NEGLIGIBLE_SHARE: f64 = 0.01;
/// Nor is a lead finer than this, in mm: against recordings, and against a closed form.
const NEGLIGIBLE_MM: [f64; 2] = [0.05, 0.01];
/// The same for joints, in their SI unit. It is far below the step of any encoder.
const NEGLIGIBLE_SI: f64 = 1e-6;

/// How one row compares with a closer one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// The data cannot tell them apart.
    Tied,
    /// Its error is larger, but a single run cannot show whether that is chance.
    Untested,
    /// Its error is clearly larger.
    Behind,
}

/// How much larger one row's error is than a closer row's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deficit {
    /// The difference of their errors.
    pub mean: f64,
    /// Its 95% interval, if anything is known of how it varies.
    pub interval: Option<[f64; 2]>,
    /// Whether run-to-run noise was measured, or there is none.
    noise_is_known: bool,
    negligible: f64,
}

impl Deficit {
    /// What it says of the two rows.
    pub fn standing(&self) -> Standing {
        match self.interval.map_or(self.mean, |[low, _]| low) {
            least if least <= self.negligible => Standing::Tied,
            _ if self.noise_is_known => Standing::Behind,
            _ => Standing::Untested,
        }
    }

    /// The mean over scenarios, whose runs are independent of each other.
    pub fn pooled(all: &[Self]) -> Self {
        let count = all.len() as f64;
        let mean = all.iter().map(|own| own.mean).sum::<f64>() / count;
        let margin = |end: usize| {
            let margins = all.iter().filter_map(|own| Some(own.interval?[end] - own.mean));
            margins.reduce(f64::hypot).map(|margin| margin.abs() / count)
        };
        Self {
            mean,
            interval: margin(0).zip(margin(1)).map(|(below, above)| [mean - below, mean + above]),
            noise_is_known: all.iter().all(|own| own.noise_is_known),
            negligible: all.iter().map(|own| own.negligible).sum::<f64>() / count,
        }
    }
}

impl ScenarioResult {
    /// How far `row` is behind `leader`; `None` unless both have a score.
    pub fn deficit(&self, row: &Row, leader: &Row) -> Option<Deficit> {
        let (error, least) = (row.error()?, leader.error()?);
        let is_exact = self.reference.kind == ReferenceKind::ClosedForm;
        let unpaired = row.interval().zip(leader.interval());
        let are_paired = [row, leader].map(|own| own.replicates.runs.len() > 1) == [true; 2];
        let interval = match unpaired {
            // Checkpoints have no single runs to pair, so rows tie if their intervals overlap.
            Some((own, best)) if !are_paired && self.reference.runs > 1 => {
                Some([own[0] - best[1], own[1] - best[0]])
            }
            _ => row.replicates.paired_interval(&leader.replicates, error - least),
        };
        let finest = if self.bodies.is_empty() {
            NEGLIGIBLE_SI
        } else {
            NEGLIGIBLE_MM[usize::from(is_exact)]
        };
        Some(Deficit {
            mean: error - least,
            interval,
            noise_is_known: is_exact || (self.reference.runs > 1 && unpaired.is_some()),
            negligible: finest.max(NEGLIGIBLE_SHARE * least),
        })
    }

    /// Whether the data cannot tell `row` from the closer `leader`.
    pub fn are_tied(&self, row: &Row, leader: &Row) -> bool {
        self.deficit(row, leader).is_some_and(|deficit| deficit.standing() == Standing::Tied)
    }

    /// The rows that have a score, in groups that cannot be told apart, the closest first. A group
    /// is its first row and those tied with it, and never mixes sets of parameters.
    pub fn tie_groups(&self) -> Vec<Vec<&Row>> {
        let mut scored: Vec<_> =
            self.rows.iter().filter_map(|row| Some((row.error()?, row))).collect();
        scored.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut groups, mut of_params) =
            (Vec::<Vec<&Row>>::new(), HashMap::<_, Vec<usize>>::new());
        for (_, row) in scored {
            let own = of_params.entry(&row.params).or_default();
            match own.iter().find(|&&group| self.are_tied(row, groups[group][0])) {
                Some(&group) => groups[group].push(row),
                None => {
                    own.push(groups.len());
                    groups.push(vec![row]);
                }
            }
        }
        groups
    }

    /// Puts the rows in their order. Outside a sweep, it also says how far each is behind the
    /// closest row that has the same parameters.
    pub fn rank(&mut self) {
        let error = |row: &Row| row.error().unwrap_or(f64::INFINITY);
        self.rows.sort_by(|a, b| a.cell.cmp(&b.cell).then(error(a).total_cmp(&error(b))));
        let behind = |row: &Row| {
            let leader = self.rows.iter().find(|other| other.params == row.params)?;
            let interval = self.deficit(row, leader)?.interval?;
            Some(if std::ptr::eq(row, leader) { [0.0; 2] } else { interval })
        };
        let behind: Vec<_> = self
            .rows
            .iter()
            .take_while(|row| row.cell.is_none() && !row.scores.is_empty())
            .map(behind)
            .collect();
        self.rows.iter_mut().zip(behind).for_each(|(row, behind)| row.behind_best_mm = behind);
    }
}
