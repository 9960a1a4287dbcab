//! Our engines reserve their memory when they are built.

mod common;

use common::*;
use realgap_engines::{Steps, World, native_engines};
use realgap_model::{JointKind, Shape, Values, Vector};

#[test]
fn a_step_does_not_allocate() {
    let mut scene = mico_and_cube();
    let can = Shape::Cylinder { half_length: 0.03, radius: 0.03 };
    scene.bodies.push(solid("lid", cube(), JointKind::Free, Vector::new(0.51, 0.0, 0.16), 3));
    scene.bodies.push(solid("can", can, JointKind::Free, Vector::new(0.5, 0.0, 0.25), 4));
    let start = scene.rest_state();
    for (engine, worlds) in native_engines().iter().flat_map(|engine| [(engine, 1), (engine, 8)]) {
        let world = World { scene: &scene, dt: DT, values: &Values::new(), tracked: &[] };
        let mut simulation = engine.build(&vec![world; worlds]).unwrap();
        simulation.reset(&vec![&start; worlds]).unwrap();
        let steps = Steps { count: 300, commands: &vec![0.1; 300 * 6 * worlds], report_after: &[] };
        let counted =
            allocation_counter::measure(|| simulation.advance(&steps, &mut Vec::new()).unwrap());
        assert!(simulation.contacts(0).unwrap().unwrap().len() >= 8);
        // Parry's search inside overlapping shapes grows its three buffers the first time.
        assert!(counted.count_total <= 24, "{}: {counted:?}", engine.name());
    }
}
