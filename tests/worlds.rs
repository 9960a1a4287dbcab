//! A batch of a scenario's worlds, through the library.

use realgap::engines::Catalogue;
use realgap::scenarios::Worlds;

#[test]
fn a_parameter_is_set_in_each_world_by_name_and_a_bad_value_changes_nothing() {
    let scenario = realgap::library().scenario("bounce", None).unwrap();
    let mut worlds = Worlds::new(&scenario, Catalogue::default().get("pgs").unwrap(), 3).unwrap();
    let pulls = [1.0, 2.0, 3.0];
    worlds.set("gravity.strength", &pulls.map(Into::into)).unwrap();
    for (name, values) in [
        ("gravity.strength", vec![5.0, 5.0, -1e9]),
        ("gravity.strength", vec![5.0, 5.0]),
        ("gravity.strenght", vec![5.0]),
    ] {
        assert!(worlds.set(name, &Vec::from_iter(values.into_iter().map(Into::into))).is_err());
    }
    worlds.batch.step(&[], 50).unwrap();
    // Each keeps its speed when gravity is switched off.
    worlds.set("gravity.strength", &[0.0.into()]).unwrap();
    worlds.batch.step(&[], 50).unwrap();
    let time = 50.0 * scenario.experiment(&Default::default()).dt;
    for (velocity, pull) in worlds.batch.velocities().chunks(6).zip(pulls) {
        assert!((velocity[2] + pull * time).abs() < 1e-12, "{velocity:?}");
    }
}
