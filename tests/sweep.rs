//! `realgap sweep`, its shards and its journal.

mod common;

use common::{Lab, find};

#[test]
fn shards_merge_into_the_results_of_one_process() {
    let lab = Lab::new();
    let sweep = "sweep slide rolling -e pgs,convex --vary friction=0.1:0.6 --vary dt=0.001,0.002 --samples 21 --seed 5";
    lab.ok(&format!("{sweep} --out whole"));
    for shard in 1..=3 {
        lab.ok(&format!("{sweep} --shard {shard}/3 --out {shard}"));
    }
    lab.ok("report 3 1 2 1 --out merged");
    assert_eq!(lab.csv("whole/summary.csv").len(), 84);
    assert_eq!(lab.read("merged/summary.csv"), lab.read("whole/summary.csv"));
    lab.ok(&format!("{} --shard 1/3 --out other", sweep.replace("seed 5", "seed 6")));
    assert!(lab.fails(2, "report other 2").contains("not shards of one sweep"));
    assert!(lab.fails(2, &format!("{sweep} --shard 0/3")).contains("from 1 to N"));
}

#[test]
fn a_killed_sweep_resumes_from_its_finished_cells() {
    let lab = Lab::new();
    let sweep = "sweep single-joint -e rapier --vary actuator.latency=0:0.1:12 --jobs 1";
    let journal = lab.kill_once_journalled(&format!("{sweep} --out out"), 2);
    // A cell that is done again would lose this mark. The last line is also cut short.
    let marked = std::fs::read_to_string(&journal).unwrap().replacen(
        "\"note\":null",
        "\"note\":\"kept\"",
        1,
    );
    std::fs::write(&journal, &marked[..marked.len() - 9]).unwrap();
    lab.ok(&format!("{sweep} --out out"));
    lab.ok(&format!("{sweep} --out fresh"));
    assert_eq!(lab.read("out/summary.csv").matches("kept").count(), 1);
    assert_eq!(lab.read("out/summary.csv").replace("kept", ""), lab.read("fresh/summary.csv"));
    assert!(!lab.path("out/progress").exists());
}

#[test]
fn a_diverging_cell_is_marked_and_leaves_its_batch_alone() {
    let lab = Lab::new();
    let sweep = "sweep stack -e compliant --set integrator=rk4 --set compliant.slip_speed=1 --set dt=1e-4 --vary compliant.stiffness=";
    let alone = lab.summary(&format!("{sweep}2000"));
    let together = lab.summary(&format!("{sweep}1e10,2000"));
    assert_eq!(find(&together, &["compliant.stiffness=1e10"])["status"], "diverged");
    assert_eq!(find(&together, &["ok"])["mean_mm"], alone[0]["mean_mm"]);
}

#[test]
fn a_grid_is_plotted_and_its_cheapest_good_setting_named() {
    let lab = Lab::new();
    let printed =
        lab.ok("sweep slide --vary dt=0.0005:0.004:4:log --vary pgs.iterations=2,50 --out out");
    assert!(printed.contains("cheapest"), "{printed}");
    let plots = std::fs::read_dir(lab.path("out/plots")).unwrap().count();
    assert!(plots >= 3, "{plots} plots");
    let result = lab.results("out").scenarios.remove(0);
    assert_eq!(result.cheapest_like_best().unwrap().values["dt"], 0.0005.into());
}

#[test]
fn too_many_cells_or_a_value_out_of_range_is_refused_before_any_work() {
    let lab = Lab::new();
    assert!(
        lab.fails(2, "sweep slide --vary friction=0:1:5000 --vary dt=0.001:0.01:5000")
            .contains("1000000")
    );
    assert!(lab.fails(2, "sweep slide --vary friction=-1,1").contains("friction cannot be -1"));
    assert!(lab.fails(2, "sweep slide --vary friction=0:1").contains("--samples"));
    assert!(!lab.path("reports").exists());
}
