//! Notes on a scene that does not start as its author can have meant, whatever the engine.

use realgap_engines::{Steps, World, native_engines};
use realgap_model::{Contact, Result, Scene, State, Values, jammed_gears};
use realgap_rollout::Experiment;

/// An overlap of less than this, in m, is within what a model's numbers are rounded to.
const NOTED_OVERLAP: f64 = 1e-4;

/// `starts` are the states from which the experiment is run.
pub fn misfits(experiment: &Experiment, starts: &[State]) -> Vec<String> {
    let scene = &experiment.scene;
    let overlaps =
        if scene.has_contact() { overlaps(scene, starts).unwrap_or_default() } else { Vec::new() };
    let overlap = overlaps.iter().min_by(|a, b| a.gap.total_cmp(&b.gap)).map(|deepest| {
        let [first, second] =
            [deepest.bodies[0].max(deepest.bodies[1]), deepest.bodies[0].min(deepest.bodies[1])]
                .map(|body| &scene.bodies[body].name);
        let often = if starts.len() > 1 {
            format!(
                "; shapes overlap at the start of {} of {} trials",
                overlaps.len(),
                starts.len()
            )
        } else {
            String::new()
        };
        format!("`{first}` starts {:.1} mm inside `{second}`{often}", -1e3 * deepest.gap)
    });
    overlap.into_iter().chain(jammed_gears(&scene.bodies)).collect()
}

/// The deepest contact of each start that has an overlap, as our own collision detection finds it.
fn overlaps(scene: &Scene, starts: &[State]) -> Result<Vec<Contact>> {
    let mut scene = scene.clone();
    scene.contact_laws_mut().for_each(|law| law.margin = 0.0);
    let world =
        World { scene: &scene, dt: Experiment::DEFAULT_STEP, values: &Values::new(), tracked: &[] };
    let (mut simulation, commands) =
        (native_engines()[0].build(&[world])?, vec![0.0; scene.motors.len()]);
    let mut found = Vec::new();
    for start in starts {
        simulation.reset(&[start])?;
        simulation.advance(
            &Steps { count: 1, commands: &commands, report_after: &[] },
            &mut Vec::new(),
        )?;
        let deep =
            simulation.contacts(0)?.into_iter().flatten().filter(|own| own.gap < -NOTED_OVERLAP);
        found.extend(deep.min_by(|a, b| a.gap.total_cmp(&b.gap)));
    }
    Ok(found)
}
