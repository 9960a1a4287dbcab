//! The product against the real recordings, and against figures worked out without it.

mod common;

use common::{Lab, Line, find, number, shared};
use realgap::calibrate::ParamsFile;
use realgap::gap::{Selection, Study};

const ARM: [&str; 3] = ["single-joint", "two-joint", "cube-push"];
const COLUMNS: [[&str; 2]; 4] =
    [[ARM[0], "wrist"], [ARM[1], "wrist"], [ARM[2], "wrist"], [ARM[2], "cube"]];

#[track_caller]
fn assert_to_last_digit(line: &Line, column: &str, expected: f64, last_digit: f64) {
    assert!(
        (number(line, column) - expected).abs() <= last_digit,
        "{column} is not {expected} in {line:?}"
    );
}

#[test]
#[ignore = "needs ../shared"]
fn the_papers_simulators_get_their_known_scores() {
    // Accumulated m, mean mm and mean degrees for each of `COLUMNS`; the cube's last error in mm;
    // and the wrist's accumulated m on the files' own clocks.
    #[rustfmt::skip]
    let known = [
        ("mujoco", [[7.922, 72.0, 8.66], [49.025, 125.7, 18.11], [16.090, 47.3, 10.71], [4.145, 12.2, 13.22]], 18.6, [31.207, 66.884, 44.465]),
        ("pybullet", [[1.726, 15.7, 4.46], [7.345, 18.8, 5.21], [9.046, 26.6, 4.46], [6.761, 19.9, 0.37]], 97.7, [25.588, 86.646, 43.247]),
        ("bullet278", [[10.326, 93.9, 15.93], [79.995, 205.1, 72.76], [16.066, 47.3, 10.58], [6.340, 18.6, 1.40]], 91.5, [34.317, 88.216, 45.513]),
        ("bullet283", [[9.691, 88.1, 12.49], [64.930, 166.5, 51.91], [14.974, 44.0, 10.21], [2.767, 8.1, 12.91]], 12.8, [33.646, 76.815, 46.410]),
        ("newton", [[1.983, 18.0, 1.63], [5.565, 14.3, 2.63], [8.930, 26.3, 5.02], [7.074, 20.8, 0.62]], 98.5, [25.844, 90.305, 44.239]),
        ("vortex", [[1.944, 17.7, 1.69], [5.599, 14.4, 2.80], [8.946, 26.3, 5.15], [6.767, 19.9, 0.27]], 97.7, [25.921, 90.597, 44.323]),
    ];
    let lab = Lab::with_recordings();
    let (unaligned, aligned) =
        (lab.summary("run -e published --align none"), lab.summary("run -e published"));
    for (name, cells, last, on_own_clocks) in known {
        let engine = &format!("published:{name}");
        for ([scenario, body], [sum, mm, degrees]) in COLUMNS.into_iter().zip(cells) {
            let line = find(&aligned, &[engine, scenario, body]);
            assert_to_last_digit(line, "accumulated_m", sum, 0.001);
            assert_to_last_digit(line, "mean_mm", mm, 0.1);
            assert_to_last_digit(line, "mean_deg", degrees, 0.01);
        }
        assert_to_last_digit(find(&aligned, &[engine, "cube"]), "final_mm", last, 0.1);
        for (scenario, sum) in ARM.into_iter().zip(on_own_clocks) {
            assert_to_last_digit(
                find(&unaligned, &[engine, scenario, "wrist"]),
                "accumulated_m",
                sum,
                0.001,
            );
        }
    }
    let results = lab.results("out");
    let floors = results.scenarios.iter().flat_map(|scenario| &scenario.bodies);
    for (body, (mm, degrees)) in
        floors.zip([(2.55, 0.27), (8.26, 0.92), (2.77, 0.41), (0.89, 0.17)])
    {
        assert!(
            (body.floor_mm.unwrap() - mm).abs() <= 0.01
                && (body.floor_deg.unwrap() - degrees).abs() <= 0.01
        );
    }
    for (scenario, time) in results.scenarios.iter().zip([1.30, 0.45, 0.80]) {
        let last = scenario.rows.last().unwrap();
        assert!(last.engine == "published:ode" && (last.diverged_at.unwrap() - time).abs() < 1e-9);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn rapier_with_nothing_fitted_is_as_near_as_exact_tracking_allows_and_barely_moves_the_cube() {
    let summary = Lab::with_recordings().summary("run -e rapier --params nominal");
    for (scenario, most) in ARM.into_iter().zip([20.0, 19.0, 28.0]) {
        assert!(number(find(&summary, &[scenario, "wrist"]), "mean_mm") <= most, "{scenario}");
    }
    assert!(number(find(&summary, &["cube"]), "final_mm") > 85.0);
}

#[test]
#[ignore = "needs ../shared"]
fn the_authors_urdf_and_meshes_give_the_same_free_motion_as_ours() {
    let lab = Lab::with_recordings();
    let urdf = shared("data/collins2019/Software/kinova_description/urdf/m1n6s300.urdf");
    lab.ok("run -e rapier,pgs --params nominal --out ours");
    lab.ok(&format!("run -e rapier,pgs --params nominal --urdf '{}' --out theirs", urdf.display()));
    assert!(lab.csv("theirs/summary.csv").iter().all(|line| line["status"] == "ok"));
    for file in ["single-joint_rapier", "two-joint_rapier", "two-joint_pgs"] {
        let path = |folder| format!("{folder}/trajectories/{file}_nominal_wrist.tum");
        assert!(lab.furthest_apart(&path("ours"), &path("theirs")) < 1e-4, "{file}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_built_in_checkpoints_are_what_the_recordings_give() {
    let (lab, library) = (Lab::with_recordings(), realgap::library());
    for name in ARM {
        assert!(
            lab.ok(&format!("data checkpoints {name}"))
                == library.text(&format!("mocap_data/checkpoints/{name}.csv")).unwrap()
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn fetched_recordings_are_used_and_a_damaged_one_is_named_with_its_line_then_repaired() {
    let lab = Lab::new();
    let fetch = format!("data fetch collins2019 --from '{}'", shared("data").display());
    lab.ok(&fetch);
    assert!(lab.ok("data status").contains("files checked"));
    assert_eq!(lab.summary("run single-joint -e pgs")[0]["reference"], "recordings");
    let (file, report) = (
        "data/collins2019/Data/MotionCapture/Experiment1/Single0007_6D.tsv",
        lab.read("out/results.json"),
    );
    lab.write(file, lab.read(file).replacen("\n41\t0.40000\t", "\n41\tx0.40000\t", 1));
    assert!(lab.fails(2, "run single-joint --out out").contains("Single0007_6D.tsv:41:"));
    assert!(lab.ok("data status").contains("1 damaged") && lab.read("out/results.json") == report);
    lab.ok(&fetch);
    lab.ok("run single-joint -e pgs --out out");
}

/// MuJoCo with the elliptic cone and a fitted friction, measured without realgap: the mean position
/// error in % of the width and the mean angle, and the standard error of each.
const PEER_TOSSES: ([f64; 2], [f64; 2]) = ([12.9, 16.0], [0.7, 1.8]);

/// Every engine must be within one standard error of the peer in position. Its angle, which is the
/// more chaotic, may be `angle_errors` of them worse.
fn assert_as_near_as_the_peer_on_held_out_tosses(engines: &str, angle_errors: f64) {
    let (lab, ([percent, degrees], errors)) = (Lab::with_recordings(), PEER_TOSSES);
    let summary = lab.summary(&format!("run cube-toss -e {engines}"));
    assert_eq!(summary.len(), 2 * engines.split(',').count());
    for line in summary {
        assert!(number(&line, "percent_of_width") <= percent + errors[0], "{line:?}");
        assert!(number(&line, "mean_deg") <= degrees + angle_errors * errors[1], "{line:?}");
    }
    assert_eq!(lab.results("out").scenarios[0].reference.runs, 106);
}

#[test]
#[ignore = "needs ../shared"]
fn our_engines_and_rapier_follow_the_tosses() {
    assert_as_near_as_the_peer_on_held_out_tosses("pgs,admm,convex,compliant,rapier", 0.0);
}

#[test]
#[ignore = "needs ../shared, and Python with mujoco and pybullet"]
fn mujoco_and_pybullet_follow_the_tosses() {
    assert_as_near_as_the_peer_on_held_out_tosses("mujoco,pybullet", 1.0);
}

#[test]
#[ignore = "needs ../shared"]
fn the_built_in_fits_had_equal_budgets_and_record_exactly_the_fit_runs() {
    let library = realgap::scenarios::Library { data_dir: shared("data"), ..realgap::library() };
    for (name, text) in library.toml_files("fixtures/calibrated") {
        let file: ParamsFile = realgap::scenarios::parse_toml(text, name.as_ref()).unwrap();
        let fit_runs = file.scenarios.iter().flat_map(|scenario| {
            let scenario = library.scenario(scenario, None).unwrap();
            Study::load(&scenario, &library, None, Selection::Fit, 0)
                .unwrap()
                .runs()
                .iter()
                .map(realgap::gap::Episode::id)
                .collect::<Vec<_>>()
        });
        let set = std::collections::BTreeSet::<String>::from_iter;
        assert_eq!(set(Vec::from_iter(fit_runs)), set(file.fit_runs.clone()), "{name}");
        assert!(file.command.ends_with(if name.ends_with("toss") {
            "--budget 320"
        } else {
            "--budget 500"
        }));
    }
}

fn assert_gap_is_closed(summary: &[Line], engine: &str) {
    for (scenario, most) in ARM.into_iter().zip([3.0, 5.5, 3.5]) {
        assert!(
            number(find(summary, &[scenario, engine, "calibrated", "wrist"]), "mean_mm") <= most,
            "{engine} on {scenario}"
        );
    }
    let cube = find(summary, &[engine, "calibrated", "cube"]);
    assert!(number(cube, "final_mm") <= 4.0 && number(cube, "mean_deg") < 2.0, "{cube:?}");
}

#[test]
#[ignore = "needs ../shared"]
fn the_built_in_calibrations_close_the_gap_on_held_out_runs_also_at_half_the_step() {
    let lab = Lab::with_recordings();
    let summary = lab.summary("run -e rapier,pgs --params calibrated --runs held-out");
    let halved = lab
        .summary("run cube-push -e rapier,pgs --params calibrated --runs held-out --set dt=0.0005");
    for engine in ["rapier", "pgs"] {
        assert_gap_is_closed(&summary, engine);
        assert!(number(find(&halved, &[engine, "cube"]), "final_mm") < 8.0, "{engine}");
    }
    // The toss fit must gain on the held-out tosses by more than their paired 95% interval.
    lab.ok("run cube-toss -e admm --out out");
    let tosses = lab.results("out").scenarios.remove(0);
    assert!(
        tosses.rows[0].params == "calibrated" && !tosses.are_tied(&tosses.rows[1], &tosses.rows[0])
    );
}

#[test]
#[ignore = "needs ../shared"]
fn a_fresh_fit_closes_the_gap_finds_joint_3_and_does_not_harm_an_unseen_motion() {
    let lab = Lab::with_recordings();
    assert_gap_is_closed(&lab.summary("calibrate single-joint two-joint cube-push"), "pgs");
    let results = lab.results("out");
    let [correction] = &results.corrections[..] else { panic!("{:?}", results.corrections) };
    assert_eq!((&correction.joint[..], correction.from), ("joint_3", 8.0));
    assert!((correction.inferred - 75.5).abs() < 1.0 && (correction.miss_mm - 50.0).abs() < 2.0);
    let fit = results.calibration.unwrap().fits.remove(0);
    assert_eq!(fit.left_out.len(), 4);
    assert!(
        fit.left_out
            .iter()
            .filter(|left| left.body == "wrist")
            .all(|left| left.fitted.unwrap() < left.nominal.unwrap())
    );
}

#[test]
#[ignore = "needs ../shared"]
fn a_parameter_that_harms_as_soon_as_it_leaves_its_bound_is_left_there() {
    let lab = Lab::with_recordings();
    // With contacts that are found ahead, Rapier takes the friction out of any impact that has restitution.
    let settings = "--set dt=0.002 --set rapier.prediction_distance=0.005";
    lab.ok(&format!(
        "calibrate cube-toss -e rapier --fit restitution {settings} --budget 8 --out out"
    ));
    let fit = lab.results("out").calibration.unwrap().fits.remove(0);
    let restitution = &fit.parameters[0];
    assert!(restitution.after == 0.0 && restitution.at_bound && !restitution.no_effect, "{fit:?}");
}
