//! Words and derived figures that several tables and plots share.

use itertools::Itertools;
use realgap_model::Cause;
use realgap_results::{
    BodyReference, Measure, Metric, Mode, Params, PoseScore, Reference, ReferenceKind, Row,
    ScenarioResult, Selection, Status,
};

use crate::names::listed;
use crate::numbers::{counted, fixed, mean, significant};

pub fn status_name(status: Status) -> &'static str {
    match status {
        Status::Ok => "ok",
        Status::Diverged => "diverged",
        Status::Unsupported => "unsupported",
        Status::Failed => "failed",
    }
}

pub fn reference_name(kind: ReferenceKind) -> &'static str {
    match kind {
        ReferenceKind::Recordings => "recordings",
        ReferenceKind::Checkpoints => "checkpoints",
        ReferenceKind::ClosedForm => "closed-form",
        ReferenceKind::None => "none",
    }
}

pub fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Single => "single",
        Mode::Batch => "batch",
    }
}

pub fn cause_name(cause: Cause) -> &'static str {
    match cause {
        Cause::Command => "an inferred command correction",
        Cause::Timing => "timing",
        Cause::Frames => "frames",
        Cause::Actuator => "actuator",
        Cause::Bodies => "masses and sizes",
        Cause::Contact => "contact",
        Cause::Numerics => "step size",
    }
}

pub fn is_calibrated(row: &Row) -> bool {
    row.params == Params::Calibrated || row.fitted_on_reference
}

/// A row's parameters, starred if they were fitted to runs that it is scored against.
pub fn params_label(row: &Row) -> String {
    format!("{}{}", row.params, if row.fitted_on_reference { "*" } else { "" })
}

/// The engine, with its parameters unless they are nominal.
pub fn row_label(row: &Row) -> String {
    group_label(&[row])
}

/// The same for rows that share their parameters.
pub fn group_label(group: &[&Row]) -> String {
    let engines = engines_of(group).join(", ");
    match group[0].params {
        Params::Nominal => engines,
        _ => format!("{engines} ({})", params_label(group[0])),
    }
}

/// In alphabetical order, since the order of tied engines means nothing.
pub fn engines_of<'a>(group: &[&'a Row]) -> impl Iterator<Item = &'a str> + use<'a> {
    group.iter().map(|row| &*row.engine).sorted().dedup()
}

/// The groups of tied rows, the closest first, and then each row that has no score.
pub fn folded_rows(scenario: &ScenarioResult) -> Vec<Vec<&Row>> {
    let unscored = scenario.rows.iter().filter(|row| row.error().is_none());
    scenario.tie_groups().into_iter().chain(unscored.map(|row| vec![row])).collect()
}

/// The engines of some rows in a sentence, with their parameters unless those are nominal.
pub fn listed_by_params(rows: &[&Row]) -> String {
    let of_params = |params: &Params| {
        let own = rows.iter().copied().filter(|row| row.params == *params).collect_vec();
        let suffix = if *params == Params::Nominal {
            String::new()
        } else {
            format!(" ({})", params_label(own[0]))
        };
        listed(engines_of(&own)) + &suffix
    };
    rows.iter().map(|row| &row.params).unique().map(of_params).join("; ")
}

/// Why a row has no score; empty if nothing went wrong.
pub fn failure(row: &Row) -> String {
    match (row.status, row.diverged_at) {
        (Status::Ok, _) => String::new(),
        (Status::Diverged, Some(time)) => format!("diverged at {} s", fixed(time, 2)),
        (status, _) => status_name(status).into(),
    }
}

pub fn percent_of_width(body: &BodyReference, score: &PoseScore) -> Option<f64> {
    body.width.map(|width| score.mean_mm / (width * 1e3) * 100.0)
}

/// The noise floor of the error that rows are ranked by.
pub fn noise_floor(scenario: &ScenarioResult) -> Option<f64> {
    let of_joints = scenario.joints.first().filter(|_| scenario.bodies.is_empty());
    of_joints.map_or_else(
        || mean(scenario.bodies.iter().map(|body| body.floor_mm)),
        |pooled| pooled.floor,
    )
}

/// Such as `mean error (mm)`.
pub fn error_label(Measure { metric, unit }: Measure) -> String {
    format!("{} error ({unit})", metric.name())
}

/// `a mean error` or `an RMS error`.
pub fn an_error(metric: Metric) -> &'static str {
    ["a mean error", "an RMS error"][metric as usize]
}

/// Says what a table is scored against.
pub fn reference_sentence(reference: &Reference) -> String {
    let noun = if reference.trials { "trial" } else { "run" };
    let runs = match reference.selection {
        Selection::All => counted(reference.runs, noun),
        selection => counted(reference.runs, &format!("{} {noun}", selection.name())),
    };
    let rate = significant(reference.rate_hz, 3);
    let rate =
        if rate.contains('.') { rate.trim_end_matches('0').trim_end_matches('.') } else { &rate };
    let windows = reference
        .window_s
        .map(|window| format!("in windows of {window} s that each start from the measured state"));
    let clock = match reference.align.as_str() {
        _ if reference.by_torque => "scored by the effort that the measured motion needs",
        _ if let Some(windows) = &windows => windows,
        _ if reference.trials => "each scored from its own start",
        "onset" => "aligned at the onset of motion",
        _ => "on the files' own clocks",
    };
    match reference.kind {
        ReferenceKind::Recordings => {
            format!("Reference: recordings, {runs} at {rate} Hz, {clock}.")
        }
        ReferenceKind::Checkpoints => {
            let install = (reference.install.as_ref())
                .map_or(String::new(), |command| format!(" Install them with `{command}`."));
            format!(
                "Reference: checkpoints at {rate} Hz, a summary of {runs}, {clock}. Sums over \
                 checkpoints cannot be compared with sums over the full recordings.{install}"
            )
        }
        ReferenceKind::ClosedForm => "Reference: closed-form solution, not a real robot.".into(),
        ReferenceKind::None => "Reference: none, so nothing is scored.".into(),
    }
}

/// What a legend calls the reference's own motion.
pub fn truth_name(reference: &Reference) -> &'static str {
    match reference.kind {
        ReferenceKind::ClosedForm => "closed form",
        ReferenceKind::Checkpoints => "real mean at checkpoints",
        _ if reference.trials || reference.runs < 2 => "real",
        _ => "real mean",
    }
}
