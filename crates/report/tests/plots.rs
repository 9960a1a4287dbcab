//! What the figures show, and that users' names stay text in them.

mod common;

use common::*;

/// The numbers along a plot's axes.
fn ticks(svg: &str) -> Vec<f64> {
    let svg = roxmltree::Document::parse(svg).unwrap();
    svg.descendants().filter_map(|node| node.text()?.trim().parse().ok()).collect()
}

#[test]
fn a_row_that_flies_off_does_not_flatten_the_axes() {
    let mut results = run("slide", "box");
    results.scenarios[0].rows.insert(4, row("admm", "nominal", 9e3));
    let out = written(&results);
    for (plot, largest) in [("position", 450.0), ("error", 30.0)] {
        let svg = read(&out, &format!("plots/slide_box_{plot}.svg"));
        assert_has(&svg, &["Off the scale: admm", "ode (diverged at 1.30 s)"]);
        let largest_tick = ticks(&svg).into_iter().fold(0.0, f64::max);
        assert!((largest / 2.0..=largest).contains(&largest_tick), "{plot}: {largest_tick}");
    }
}

#[test]
fn an_engine_keeps_its_colour_and_nominal_rows_are_dashed() {
    let [dashed, solid] = ["0.99", "1"].map(|o| format!(r##"opacity="{o}" stroke="#D55E00""##));
    let mut results = run("slide", "box");
    let both = read(written(&results), "plots/slide_box_error.svg");
    assert_has(&both, &[&dashed, &solid, "polyline[opacity='0.99']{stroke-dasharray"]);
    results.scenarios[0].rows = vec![row("pgs", "nominal", 5.0)];
    let alone = read(written(&results), "plots/slide_box_error.svg");
    assert!(alone.contains(&solid) && !alone.contains(&dashed));
}

#[test]
fn names_stay_text() {
    let mut results = run("../x\u{1b}[2J", "</script><script>");
    results.scenarios[0].rows[0].engine = "=1+1".into();
    assert!(!realgap_report::terminal(&results).contains('\u{1b}'));
    let out = written(&results);
    assert_has(&read(&out, "summary.csv"), &[",'=1+1,"]);
    assert_eq!(read(&out, "report.html").matches("<script").count(), 1);
    let plots: Vec<_> = std::fs::read_dir(out.path().join("plots")).unwrap().collect();
    assert_eq!(plots.len(), 6);
    for plot in plots {
        let svg = std::fs::read_to_string(plot.unwrap().path()).unwrap();
        assert!(!svg.contains("<script") && !ticks(&svg).is_empty());
    }
}

#[test]
fn distinct_names_give_distinct_files() {
    let long = "x".repeat(300);
    let names = [["a_b", "c"], ["a", "b_c"], ["a/b", "c"], ["a-b", "c"], ["", ".."], [&long, "c"]];
    let stems = std::collections::BTreeSet::from(names.map(|n| realgap_report::file_stem(&n)));
    assert_eq!(stems.len(), names.len());
    assert!(stems.iter().all(|s| s.len() < 240 && !s.contains('/') && !s.starts_with('.')));
}
