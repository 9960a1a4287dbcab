//! Times a batch from Rust, under the controls of `time_batch.py`:
//! `cargo run --release --example time_batch -- scene.xml [AMPLITUDE]`.

use std::f64::consts::TAU;
use std::time::Instant;

use realgap::engines::Catalogue;
use realgap::model::{Error, Result};
use realgap::scenarios::Worlds;

const WORLDS: usize = 256;
const STEPS: usize = 4;
/// Of the swing, and the length of a lap, in s.
const PERIOD: f64 = 2.0;

fn main() -> Result<()> {
    let mut words = std::env::args().skip(1);
    let model = words.next().unwrap_or("cube-push".into());
    let amplitude: f64 = (words.next().map_or(Ok(0.01), |word| word.parse()))
        .map_err(|_| Error::Input("the amplitude must be a number".into()))?;
    let scenario = realgap::library().scenario(&model, None)?;
    let mut batch = Worlds::new(&scenario, Catalogue::default().get("pgs")?, WORLDS)?.batch;
    batch.is_serial = true;

    let (ranges, interval) = (batch.control_ranges(), STEPS as f64 * batch.experiment(0).dt);
    let controls_at = |call: usize| {
        let wave = (call as f64 * interval * TAU / PERIOD).sin() * amplitude;
        let each = ranges.iter().cycle().take(WORLDS * ranges.len()).enumerate();
        Vec::from_iter(each.map(|(place, [low, high, rest])| {
            let width = Some(high - low).filter(|own| own.is_finite()).unwrap_or(2.0);
            rest + wave * ((place * place) as f64).sin() * width
        }))
    };
    let calls = Vec::from_iter((0..(PERIOD / interval).round() as usize).map(controls_at));
    let mut seconds = [0.0; 3];
    for lap in &mut seconds {
        let began = Instant::now();
        batch.reset(&[true; WORLDS])?;
        calls.iter().try_for_each(|controls| batch.step(controls, STEPS))?;
        *lap = began.elapsed().as_secs_f64();
    }
    seconds.sort_by(f64::total_cmp);
    println!(
        "{model}: pgs {:.0}k steps/s",
        (WORLDS * calls.len() * STEPS) as f64 / seconds[1] / 1e3
    );
    Ok(())
}
