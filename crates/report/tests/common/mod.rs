//! Small made-up results.
#![allow(dead_code, reason = "each test file uses a part")]

use std::path::Path;

use realgap_results::*;

const SAMPLES: usize = 41;

/// A box that slides along x, `offset` m off the real one.
fn slide(offset: f64) -> impl Iterator<Item = StoredPose> {
    (0..SAMPLES).map(move |k| [0.01 * k as f64 + offset, 0.0, 0.05, 1.0, 0.0, 0.0, 0.0])
}

/// A row that is `error_mm` off throughout.
pub fn row(engine: &str, params: &str, error_mm: f64) -> Row {
    let error = error_mm / 1e3;
    let score = PoseScore {
        samples: SAMPLES,
        accumulated_m: error * SAMPLES as f64,
        mean_mm: error_mm,
        interval_mm: Some([error_mm * 0.9, error_mm * 1.1]),
        max_mm: error_mm,
        final_mm: error_mm,
        mean_deg: Some(1.234),
        ..PoseScore::default()
    };
    let series = Series {
        poses: slide(error).map(Some).collect(),
        error_mm: vec![Some(error_mm); SAMPLES],
        error_deg: vec![Some(1.234); SAMPLES],
        accumulated_m: (1..=SAMPLES).map(|k| error * k as f64).collect(),
    };
    Row {
        values: [("dt".to_owned(), 0.001.into())].into(),
        cost: Some(0.002),
        scores: vec![score],
        series: vec![series],
        replay: vec![vec![[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]], slide(error).collect()],
        ..Row::new(engine, params)
    }
}

/// One scenario with calibrated, nominal, diverged and unsupported rows.
pub fn run(name: &str, body: &str) -> Results {
    let times: Vec<f64> = (0..SAMPLES).map(|k| k as f64 * 0.05).collect();
    let corners = (0..8).map(|k| [0, 1, 2].map(|axis| f64::from(k >> axis & 1) * 0.1 - 0.05));
    let figure = |name: &str, tracked, prop| Figure {
        name: name.into(),
        tracked,
        props: vec![(prop, [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0])],
    };
    let note = Some("no restitution".into());
    let scenario = ScenarioResult {
        name: name.into(),
        description: "A box slides".into(),
        reference: Reference {
            kind: ReferenceKind::Recordings,
            trials: false,
            selection: Selection::All,
            window_s: None,
            by_torque: false,
            runs: 23,
            align: "onset".into(),
            rate_hz: 20.0,
            checksum: None,
            credit: Some("A. Lab".into()),
            install: Some("realgap data fetch boxes".into()),
            identity: Identity::default(),
        },
        bodies: vec![BodyReference {
            name: body.into(),
            width: Some(0.1),
            floor_mm: Some(1.0),
            floor_deg: Some(0.2),
            left_out: [("dropout".to_owned(), 7)].into(),
            poses: slide(0.0).enumerate().map(|(k, pose)| (k != 20).then_some(pose)).collect(),
            spread: vec![[0.001; 3]; SAMPLES],
        }],
        rows: vec![
            Row { fitted_on_reference: true, ..row("pgs", "calibrated", 2.0) },
            Row { fitted_on_reference: true, ..row("rapier", "calibrated", 2.2) },
            row("rapier", "nominal", 15.67),
            row("pgs", "nominal", 28.0),
            Row { status: Status::Diverged, diverged_at: Some(1.3), ..Row::new("ode", "nominal") },
            Row { status: Status::Unsupported, note, ..Row::new("convex", "nominal") },
        ],
        joints: Vec::new(),
        joint_times: Vec::new(),
        episodes: Vec::new(),
        drifts: Vec::new(),
        replay_times: times.clone(),
        times,
        figures: vec![
            figure("world", None, Prop::Plane),
            figure(body, Some(0), Prop::Hull(corners.collect(), 0.0)),
        ],
        notes: Vec::new(),
    };
    Results { scenarios: vec![scenario], ..Results::new(Command::Run, 0) }
}

/// A grid over `dt` and `friction`, whose error grows with both. Its last cell diverges.
pub fn sweep(side: usize) -> Results {
    let cell = |cell: usize| {
        let (step, friction) = ((cell / side + 1) as f64, (cell % side) as f64);
        let values = [("dt", step / 1e3), ("friction", friction)];
        Row {
            cell: Some(cell),
            values: values.map(|(name, value)| (name.to_owned(), value.into())).into(),
            cost: Some(0.01 / step),
            scores: row("pgs", "", 10.0 + 0.4 * step + friction).scores,
            ..Row::new("pgs", format!("cell {cell}"))
        }
    };
    let mut results = run("slide", "box");
    let rows = &mut results.scenarios[0].rows;
    *rows = (0..side * side).map(cell).collect();
    let last = rows.last_mut().unwrap();
    (last.status, last.scores) = (Status::Diverged, Vec::new());
    let (varied, fixed) = (vec!["dt".into(), "friction".into()], Default::default());
    let cells = side * side;
    let (fingerprint, identity) = Default::default();
    results.sweep = Some(Sweep { varied, grid: true, fixed, cells, fingerprint, identity });
    results
}

pub fn transfer() -> Results {
    let success = |method: &str, real_episodes, rate: f64| Success {
        method: method.into(),
        real_episodes,
        by_seed: vec![rate; 5],
        success_rate: rate,
        interval: [rate - 0.0625, rate + 0.0625],
    };
    let scenario = "toss".into();
    let transfer = Transfer {
        task: "push".into(),
        source_engine: "pgs".into(),
        target_engine: "rapier".into(),
        successes: vec![
            success("none", 0, 0.5),
            success("oracle", 0, 0.9),
            success("tuned", 20, 0.75),
            success("tuned", 5, 0.6),
        ],
        widths: vec![(1.0, success("tuned", 0, 0.6)), (4.0, success("tuned", 0, 0.3))],
        coverage: Some(Coverage { scenario, claimed: 0.9, trials: 50, held: 44, radius_mm: 30.0 }),
        notes: Vec::new(),
    };
    Results { transfer: Some(transfer), ..Results::new(Command::Transfer, 0) }
}

/// Writes a report into a new folder.
pub fn written(results: &Results) -> tempfile::TempDir {
    let out = tempfile::tempdir().unwrap();
    realgap_report::write(results, &[], out.path()).unwrap();
    out
}

pub fn read(folder: impl AsRef<Path>, name: &str) -> String {
    std::fs::read_to_string(folder.as_ref().join(name)).unwrap()
}

/// The terminal's text, with each run of white space as one space.
pub fn printed(results: &Results) -> String {
    realgap_report::terminal(results).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_has(text: &str, expected: &[&str]) {
    for words in expected {
        assert!(text.contains(words), "no `{words}` in:\n{text}");
    }
}
