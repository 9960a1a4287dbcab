//! `realgap transfer`, as a user runs it.

mod common;

use common::{Lab, find, number};

const TASK: &str = include_str!("../fixtures/tasks/push-to-goal.toml");
/// One seed, with our own fast engine as the target.
const BRIEF: &str = "--quick --seeds 1 --target pgs";

#[test]
fn quick_compares_every_method_within_the_budget_and_saves_policies_that_score_the_same_again() {
    let lab = Lab::new();
    let printed = lab.says("transfer --quick --out out");
    assert!(printed.contains("sim-to-sim") && printed.contains("realgap data fetch cube-toss"));
    let lines = lab.csv("out/transfer.csv");
    assert_eq!(lines.len(), realgap::transfer::METHODS.len() + 2);
    let transfer = lab.results("out").transfer.unwrap();
    for line in &lines {
        let last = transfer.successes.iter().rfind(|own| own.method == line["method"]).unwrap();
        let [first, second] = last.by_seed[..] else { panic!("{last:?}") };
        // With two seeds the standard error is half their difference, and Student's t is 12.706.
        let (mean, margin) = ((first + second) / 2.0, 12.7062 * (first - second).abs() / 2.0);
        let expected = [(mean - margin).max(0.0), mean, (mean + margin).min(1.0)];
        for (key, expected) in ["ci_low", "success_rate", "ci_high"].into_iter().zip(expected) {
            assert!((number(line, key) - expected).abs() < 1e-4, "{key} of {line:?}");
        }
        assert!(last.real_episodes <= 20, "{line:?}");
    }
    assert!(printed.contains("cannot be told apart"), "two seeds can name no winner: {printed}");
    let rate = |method| number(find(&lines, &[method]), "success_rate");
    assert!(rate("none") + 0.25 < rate("oracle"));
    assert!(rate("none") + 0.25 < rate("both-ways"));

    assert!(transfer.widths.len() > 2 && transfer.coverage.is_none());
    for method in ["both-ways", "memory", "relational"] {
        let last = transfer.successes.iter().rfind(|success| success.method == method).unwrap();
        let again = lab
            .ok(&format!("transfer --evaluate out/policies/{method}-seed1.json -e rapier,convex"));
        let expected = format!("rapier: {:.0}% with the target's", 100.0 * last.by_seed[1]);
        assert!(again.contains(&expected) && again.contains("convex: "), "{again}");
    }
}

#[test]
fn a_policy_depends_neither_on_jobs_nor_on_which_other_methods_run() {
    let lab = Lab::new();
    lab.ok(&format!("transfer active {BRIEF} --jobs 1 --out alone"));
    lab.ok(&format!("transfer fine-tuning active {BRIEF} --jobs 3 --out together"));
    let policy = |folder| lab.read(&format!("{folder}/policies/active-seed0.json"));
    assert_eq!(policy("alone"), policy("together"));
}

#[test]
fn a_range_given_by_hand_changes_what_a_method_learns_and_not_the_target() {
    let lab = Lab::new();
    lab.write("mine.toml", TASK);
    let command = format!("transfer fine-tuning {BRIEF} --task mine.toml --budget 10");
    lab.ok(&format!("{command} --out a"));
    lab.ok(&format!("{command} --range friction=0.2:0.3 --out b"));
    let [a, b] = ["a", "b"].map(|folder| {
        let path = lab.path(&format!("{folder}/policies/fine-tuning-seed0.json"));
        realgap::transfer::SavedPolicy::load(&path).unwrap()
    });
    assert_eq!((&a.hidden, a.real_episodes), (&b.hidden, 10));
    assert_ne!(a.policy, b.policy);

    let evaluate = "transfer --evaluate a/policies/none-seed0.json";
    assert!(lab.fails(2, evaluate).contains("it is for the task mine"));
    let damaged = lab.read("a/policies/none-seed0.json").replace("\"linear\":[", "\"linear\":[0,");
    lab.write("a/policies/none-seed0.json", damaged);
    assert!(lab.fails(2, &format!("{evaluate} --task mine.toml")).contains("does not fit"));
}

#[test]
fn mistakes_are_refused_before_any_work_with_a_way_to_mend_them() {
    let lab = Lab::new();
    lab.write("hand.toml", TASK.replace("\"finger_1\"", "\"finger1\""));
    lab.write("key.toml", TASK.replace("standoff =", "stand_off ="));
    lab.write("range.toml", TASK.replace("friction.cube.floor = 1.5", "friction.cube.floor = 0.5"));
    for (arguments, message) in [
        ("randomization", "did you mean `randomisation`"),
        ("--target rapeir", "did you mean `rapier`"),
        ("--task push", "did you mean `push-to-goal`"),
        ("--task hand.toml", "did you mean `finger_1`"),
        ("--task key.toml", "did you mean `standoff`"),
        ("--task range.toml", "must be above 1"),
        ("--range sensor.dely=0:0.1", "did you mean `sensor.delay`"),
        ("--range sensor.delay=-1:0.1", "cannot be -1"),
        ("--range friction=0.5", "NAME=LOW:HIGH"),
        ("--evaluate hand.toml", "not a policy file"),
        ("-e pgs", "--evaluate"),
    ] {
        let said = lab.fails(2, &format!("transfer {arguments}"));
        assert!(said.contains(message), "{arguments}: {said}");
    }
    assert!(!lab.path("reports").exists());
}

#[test]
#[ignore = "needs the cube-toss recordings"]
fn regions_fitted_to_the_fit_tosses_hold_most_held_out_ones() {
    let lab = Lab::with_recordings();
    lab.ok(&format!("transfer fine-tuning {BRIEF} --out out"));
    let coverage = lab.results("out").transfer.unwrap().coverage.unwrap();
    assert_eq!(coverage.trials, 106);
    // The claim of 90% must lie within two binomial standard errors, which are 2.9 points each.
    let share = coverage.held as f64 / 106.0;
    assert!(
        (share - coverage.claimed).abs() <= 2.0 * (0.9_f64 * 0.1 / 106.0).sqrt(),
        "{coverage:?}"
    );
}
