//! What must hold of contact in all four solvers, over seeded random shapes, sizes and poses.

mod bench;
mod dice;
mod friction;
mod moving;
mod resting;

use bench::SOLVERS;
use dice::Dice;
use realgap_dynamics::Method;

/// Builds a random scene, runs it, and gives its worst error as a share of what is allowed.
type Property = fn(&mut Dice, Method) -> f64;

/// Tries a property on this many seeds in each solver, and prints its worst error.
fn check(name: &str, property: Property, scenes: u64) {
    let mut failures = Vec::new();
    for method in SOLVERS {
        let errors = Vec::from_iter((0..scenes).map(|seed| property(&mut Dice::new(seed), method)));
        let worst = errors.iter().copied().fold(0.0, f64::max);
        println!("{name} in {method:?}: at worst {worst:.3} of the tolerance over {scenes} scenes");
        let failed = errors.iter().enumerate().filter(|(_, error)| error.is_nan() || **error > 1.0);
        failures.extend(failed.map(|(seed, error)| format!("{method:?} seed {seed}: {error:.2}")));
    }
    assert!(failures.is_empty(), "{} beyond the tolerance: {failures:?}", failures.len());
}

macro_rules! properties {
    ($($module:ident::$property:ident,)*) => {
        $(#[test]
        fn $property() {
            check(stringify!($property), $module::$property, 20);
        })*

        mod on_a_thousand_scenes {
            $(#[test]
            #[ignore = "takes minutes"]
            fn $property() {
                crate::check(stringify!($property), crate::$module::$property, 1000);
            })*
        }
    };
}

properties! {
    resting::what_rests_stays_at_rest,
    resting::a_stack_stands_still,
    resting::a_rod_stays_in_a_groove,
    resting::a_sufficient_grip_holds,
    resting::an_overlap_launches_nothing,
    moving::a_near_miss_changes_nothing,
    moving::a_seam_changes_nothing,
    moving::a_free_body_keeps_its_energy_and_angular_momentum,
    moving::energy_never_grows,
    moving::turning_and_shifting_the_scene_changes_nothing,
    moving::a_pushed_part_stays_flat,
    friction::rolling_friction_slows_a_ball_or_a_cylinder_evenly,
    friction::spinning_friction_slows_a_ball_evenly,
    friction::spread_friction_slows_a_spinning_part_as_an_even_pressure_does,
}
