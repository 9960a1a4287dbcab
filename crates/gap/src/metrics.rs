//! The error figures of one body.

use realgap_model::Pose;
use realgap_results::Score;

/// The position error in m and the geodesic angle in rad, at each time that both have a sample.
pub fn errors(real: &[Option<Pose>], simulated: &[Option<Pose>]) -> Vec<Option<(f64, f64)>> {
    let between = |(real, simulated): (&Option<Pose>, &Option<Pose>)| {
        Some(error(real.as_ref()?, simulated.as_ref()?))
    };
    real.iter().zip(simulated).map(between).collect()
}

/// The distance in m and the geodesic angle in rad between two poses.
pub fn error(real: &Pose, simulated: &Pose) -> (f64, f64) {
    let turn = real.rotation.inverse() * simulated.rotation;
    let distance = (real.translation.vector - simulated.translation.vector).norm();
    (distance, 2.0 * turn.vector().norm().atan2(turn.w.abs()))
}

/// The figures of some errors, or `None` if there are none.
pub fn score(errors: impl Iterator<Item = (f64, f64)>, has_orientation: bool) -> Option<Score> {
    // Sum, sum of squares, largest and last; of distance in mm, then of angle in degrees.
    let (mut samples, mut tallies) = (0, [[0.0_f64; 4]; 2]);
    for (distance, angle) in errors {
        samples += 1;
        for ([sum, squares, most, last], x) in
            tallies.iter_mut().zip([distance * 1e3, angle.to_degrees()])
        {
            (*sum, *squares, *most, *last) = (*sum + x, *squares + x * x, most.max(x), x);
        }
    }
    let count = samples as f64;
    let [mm, deg] = tallies
        .map(|[sum, squares, most, last]| [sum, sum / count, (squares / count).sqrt(), most, last]);
    let deg = deg.map(|figure| has_orientation.then_some(figure));
    (samples > 0).then_some(Score {
        samples,
        accumulated_m: mm[0] / 1e3,
        mean_mm: mm[1],
        interval_mm: None,
        rms_mm: mm[2],
        max_mm: mm[3],
        final_mm: mm[4],
        accumulated_deg: deg[0],
        mean_deg: deg[1],
        rms_deg: deg[2],
        max_deg: deg[3],
        final_deg: deg[4],
        missed_mm: None,
    })
}

/// Each figure's mean over trials, but for `samples`, which is their total.
pub fn mean_score(scores: &[Score]) -> Score {
    let mean =
        |figure: fn(&Score) -> f64| scores.iter().map(figure).sum::<f64>() / scores.len() as f64;
    let mean_if_all = |figure: fn(&Score) -> Option<f64>| {
        Some(scores.iter().map(figure).sum::<Option<f64>>()? / scores.len() as f64)
    };
    Score {
        samples: scores.iter().map(|score| score.samples).sum(),
        accumulated_m: mean(|s| s.accumulated_m),
        mean_mm: mean(|s| s.mean_mm),
        interval_mm: None,
        rms_mm: mean(|s| s.rms_mm),
        max_mm: mean(|s| s.max_mm),
        final_mm: mean(|s| s.final_mm),
        accumulated_deg: mean_if_all(|s| s.accumulated_deg),
        mean_deg: mean_if_all(|s| s.mean_deg),
        rms_deg: mean_if_all(|s| s.rms_deg),
        max_deg: mean_if_all(|s| s.max_deg),
        final_deg: mean_if_all(|s| s.final_deg),
        missed_mm: None,
    }
}
