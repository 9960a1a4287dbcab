//! The curves of a row, thinned out for plots.

use realgap_results::{Horizon, Series, stored_pose};

use crate::collector::{Kept, MAX_POINTS, merge_horizons};
use crate::simulate::Simulated;
use crate::study::Study;

/// Every n-th item, and the last.
pub fn thinned<T>(items: impl ExactSizeIterator<Item = T>) -> Vec<T> {
    let (count, every) = (items.len(), items.len().div_ceil(MAX_POINTS).max(1));
    items
        .enumerate()
        .filter(|(k, _)| k % every == 0 || k + 1 == count)
        .map(|(_, item)| item)
        .collect()
}

/// To four significant digits, which is all that a plot shows.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

/// A joint's value to a millionth of its unit.
pub(crate) fn plotted(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), own| (sum + own, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

impl Study {
    /// Each track's curves: the first episode's poses, and errors averaged over the episodes.
    pub(crate) fn series(&self, simulated: &Simulated) -> Vec<Series> {
        let of_track = |track: usize| {
            let shown = &simulated.episodes[0].channels[track].kept;
            let curve = |figure: &dyn Fn(&Kept) -> Option<f64>| {
                let at = |point: usize| {
                    mean(
                        simulated
                            .episodes
                            .iter()
                            .filter_map(|own| figure(&own.channels[track].kept[point])),
                    )
                };
                Vec::from_iter((0..shown.len()).map(|point| at(point).map(rounded)))
            };
            let has_orientation = self.channels[track].has_orientation;
            Series {
                poses: shown.iter().map(|own| Some(stored_pose(&own.simulated?.pose()?))).collect(),
                error_mm: curve(&|own| Some(own.residual?.value.norm() * 1e3)),
                error_deg: curve(&|own| {
                    Some(own.residual.filter(|_| has_orientation)?.turn.norm().to_degrees())
                }),
                accumulated_m: curve(&|own| Some(own.accumulated)).into_iter().flatten().collect(),
            }
        };
        (0..self.tracks()).map(of_track).collect()
    }

    /// The first episode's curve of each of the joints' entries.
    pub(crate) fn joint_series(&self, simulated: &Simulated) -> Vec<Vec<Option<f64>>> {
        let entries = self.entries().into_iter().skip(self.tracks());
        let curve = |entry: crate::scoring::Entry| {
            let samples =
                simulated.episodes[0].samples(entry.channels.start).filter(|_| !entry.is_figure);
            samples.map(|own| Some(plotted(own?.value().x))).collect()
        };
        entries.map(curve).collect()
    }

    /// Each figure against the time since a restart, over the windows of all episodes.
    pub(crate) fn horizon(&self, simulated: &Simulated) -> Option<Horizon> {
        let mut all = simulated.episodes[0].horizons.clone();
        simulated.episodes[1..].iter().for_each(|own| merge_horizons(&mut all, &own.horizons));
        all.retain(|(times, _)| times.count > 0);
        let curve = |(index, figure): (usize, &crate::channels::ErrorFigure)| {
            all.iter()
                .map(|(_, own)| Some(rounded(own[index].figure(figure.metric)? * figure.per_si)))
                .collect()
        };
        (!all.is_empty()).then(|| Horizon {
            times: all.iter().map(|(times, _)| rounded(times.sum / times.count as f64)).collect(),
            errors: self.figures.iter().enumerate().map(curve).collect(),
        })
    }
}
