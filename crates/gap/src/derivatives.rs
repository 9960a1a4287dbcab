//! A signal's value and derivatives at one time, from the samples around it.

use nalgebra::{Matrix3, Vector3};
use realgap_model::{Signal, Timeline};

/// A fit takes at least this many samples on each side, where there are any.
const MIN_SAMPLES_A_SIDE: usize = 2;

/// The value, slope and second derivative at `time` of the least-squares parabola through the samples
/// within `half_width` s of it (Savitzky–Golay, for uneven times). Empty samples are skipped.
pub fn local_fit(times: &Timeline, signal: &Signal, time: f64, half_width: f64) -> [f64; 3] {
    let (mut normal, mut moments, mut count) = (Matrix3::zeros(), Vector3::zeros(), 0);
    let middle = times.rows_until(time);
    let sides: [&mut dyn Iterator<Item = usize>; 2] =
        [&mut (0..middle).rev(), &mut (middle..times.len())];
    // Values count from the first one met, so that large ones cost no precision.
    let mut level = None;
    for (side, rows) in sides.into_iter().enumerate() {
        let samples = rows
            .map(|row| (times.get(row) - time, signal.get(row)))
            .filter(|own| own.1.is_finite());
        // The earlier side also holds the sample at `time` itself.
        let least = MIN_SAMPLES_A_SIDE + 1 - side;
        for (_, (offset, value)) in samples
            .enumerate()
            .take_while(|(k, own)| *k < least || own.0.abs() <= half_width * (1.0 + 1e-6))
        {
            let powers = Vector3::new(1.0, offset, offset * offset);
            normal += powers * powers.transpose();
            moments += powers * (value - *level.get_or_insert(value));
            count += 1;
        }
    }
    // Too few samples leave the higher terms at 0.
    for term in count.min(3)..3 {
        normal.row_mut(term).fill(0.0);
        normal.column_mut(term).fill(0.0);
        (normal[(term, term)], moments[term]) = (1.0, 0.0);
    }
    let terms = normal.cholesky().map_or(Vector3::zeros(), |factor| factor.solve(&moments));
    [level.unwrap_or(0.0) + terms.x, terms.y, 2.0 * terms.z]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_exact_for_a_parabola_at_uneven_times_with_gaps_and_at_its_ends() {
        let times = Timeline::from_iter((0..40).map(f64::from).map(|k| 0.002 * k + 5e-4 * k.sin()));
        let value = |row: usize| 3.0 + 2.0 * times.get(row) - 4.0 * times.get(row).powi(2);
        let signal =
            Signal::from_iter((0..40).map(|row| if row % 7 == 6 { f64::NAN } else { value(row) }));
        for row in [0, 6, 20, 39] {
            let [position, velocity, acceleration] =
                local_fit(&times, &signal, times.get(row), 0.01);
            assert!((position - value(row)).abs() < 1e-12);
            assert!(
                (velocity - 2.0 + 8.0 * times.get(row)).abs() < 1e-9
                    && (acceleration + 8.0).abs() < 1e-6
            );
        }
    }
}
