//! The CSV files. Numbers keep every digit, and only `sweep.csv` and `bench.csv` hold timings.

use realgap_model::{Error, Result, Value, Values};
use realgap_results::{
    Bench, EpisodeScore, Results, Row, ScenarioResult, Status, Success, Sweep, Transfer,
};

use crate::folder::File;
use crate::names::printable;
use crate::sections::{final_successes, mode_name, percent_of_width, reference_name, status_name};

const SUMMARY: &str = "scenario,engine,params,body,status,reference,samples,accumulated_m,mean_mm,\
    final_mm,mean_deg,floor_mm,ci_low_mm,ci_high_mm,rms_mm,max_mm,percent_of_width,\
    accumulated_deg,rms_deg,max_deg,final_deg,floor_deg,diverged_at_s,penetration_mm,lift_mm,\
    residual_mm_per_s,energy_drift_j,runs,align,fitted_on_reference,note,missed,unconverged,\
    channel,unit,mean,rms,max,ci_low,ci_high";
const SWEEP: &str =
    "scenario,cell,engine,status,mean_mm,cost_s_per_s,iterations,unconverged,pareto,error,unit";
const BENCH: &str =
    "scenario,engine,mode,dt,steps_per_s,mean_mm,times_mujoco,overhead,settings,step_error_mm";
const DRIFT: &str = "scenario,from,engine,largest_mm,furthest_body,first_body,first_body_s,first_joint,first_joint_s";
const SCALING: &str = "axis,engine,size,steps_per_s";
const TRANSFER: &str = "method,seeds,success_rate,ci_low,ci_high,real_episodes,evidence";

/// `draws.csv`: the values of each world that a sweep drew from a fit's ranges.
pub fn draws_sheet(worlds: impl Iterator<Item = Values>) -> Result<File> {
    let mut worlds = worlds.peekable();
    let names = Vec::from_iter(worlds.peek().into_iter().flat_map(|own| own.keys().cloned()));
    let line = |(index, world): (usize, Values)| {
        [(index + 1).to_string()].into_iter().chain(world.values().map(Value::to_string)).collect()
    };
    sheet("draws.csv", "draw", &names, worlds.enumerate().map(line))
        .map_err(|cause| Error::Failure(cause.to_string()))
}

/// Every CSV file that these results have content for.
pub fn all(results: &Results) -> csv::Result<Vec<File>> {
    let mut files = Vec::new();
    let varied = results.sweep.as_ref().map_or(&[][..], |sweep| &sweep.varied);
    if !results.scenarios.is_empty() {
        let lines = results.scenarios.iter().flat_map(|scenario| summary(scenario, varied));
        files.push(sheet("summary.csv", SUMMARY, varied, lines)?);
    }
    if results.scenarios.iter().any(|scenario| !scenario.episodes.is_empty()) {
        files.push(sheet(
            "episodes.csv",
            SUMMARY,
            &["episode".into()],
            results.scenarios.iter().flat_map(episodes),
        )?);
    }
    if results.scenarios.iter().any(|scenario| !scenario.drifts.is_empty()) {
        files.push(sheet("drift.csv", DRIFT, &[], results.scenarios.iter().flat_map(drifts))?);
    }
    if let Some(sweep) = &results.sweep {
        let lines = results.scenarios.iter().flat_map(|scenario| costs(scenario, sweep));
        files.push(sheet("sweep.csv", SWEEP, varied, lines)?);
    }
    if let Some(bench) = &results.bench {
        files.push(sheet("bench.csv", BENCH, &[], speeds(bench))?);
        files.push(sheet("scaling.csv", SCALING, &[], scaling(bench))?);
    }
    if let Some(transfer) = &results.transfer {
        let finals = final_successes(transfer).into_iter().map(success);
        files.push(sheet("transfer.csv", TRANSFER, &[], finals)?);
        files.push(sheet("transfer_curves.csv", TRANSFER, &["width".into()], curves(transfer))?);
    }
    Ok(files)
}

fn drifts(scenario: &ScenarioResult) -> impl Iterator<Item = Vec<String>> {
    scenario.drifts.iter().map(|own| {
        let names = [&scenario.name, &own.engines[0], &own.engines[1]].map(|name| text(name));
        let partings = [&own.first_body, &own.first_joint].map(|own| {
            own.as_ref().map(|own| [text(&own.name), own.time.to_string()]).unwrap_or_default()
        });
        [
            &names[..],
            &[own.largest_mm.to_string(), text(&own.furthest_body)],
            partings.as_flattened(),
        ]
        .concat()
    })
}

fn sheet(
    name: &str,
    columns: &str,
    further: &[String],
    lines: impl Iterator<Item = Vec<String>>,
) -> csv::Result<File> {
    let mut content = Vec::new();
    let mut writer = csv::Writer::from_writer(&mut content);
    writer.write_record(columns.split(',').chain(further.iter().map(String::as_str)).map(text))?;
    for line in lines {
        writer.write_record(line)?;
    }
    writer.flush()?;
    drop(writer);
    Ok((name.into(), content))
}

/// A cell that a spreadsheet will not take for a formula.
fn text(cell: &str) -> String {
    let formula = cell.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{}", if formula { "'" } else { "" }, printable(cell))
}

fn number(value: Option<f64>) -> String {
    value.map_or(String::new(), |value| Value::Number(value).to_string())
}

fn varied_values<'a>(row: &'a Row, varied: &'a [String]) -> impl Iterator<Item = String> + 'a {
    varied.iter().map(|name| match row.values.get(name) {
        Some(Value::Choice(word)) => text(word),
        value => value.map_or(String::new(), Value::to_string),
    })
}

fn summary(scenario: &ScenarioResult, varied: &[String]) -> impl Iterator<Item = Vec<String>> {
    scenario.rows.iter().flat_map(move |row| {
        channels(scenario, row)
            .map(move |line| line.into_iter().chain(varied_values(row, varied)).collect())
    })
}

/// The lines of each row and episode, as if that episode were the row's only one.
fn episodes(scenario: &ScenarioResult) -> Vec<Vec<String>> {
    let mut lines = Vec::new();
    for row in &scenario.rows {
        for (index, name) in scenario.episodes.iter().enumerate() {
            let EpisodeScore { scores, joint_scores, diverged_at } =
                row.episodes.get(index).cloned().unwrap_or_default();
            let status = match row.status {
                Status::Diverged if diverged_at.is_none() && !row.episodes.is_empty() => Status::Ok,
                status => status,
            };
            let note = row.note.clone().filter(|_| row.episodes.is_empty());
            let (fitted_on_reference, bare) =
                (row.fitted_on_reference, Row::new(&row.engine, row.params.clone()));
            let alone = Row {
                status,
                scores,
                joint_scores,
                diverged_at,
                note,
                fitted_on_reference,
                ..bare
            };
            lines.extend(channels(scenario, &alone).map(|line| [line, vec![text(name)]].concat()));
        }
    }
    lines
}

/// A line for each tracked body, and then for each channel of the joints.
fn channels(scenario: &ScenarioResult, row: &Row) -> impl Iterator<Item = Vec<String>> {
    let (reference, tracks) = (&scenario.reference, scenario.bodies.len());
    (0..tracks + scenario.joints.len()).map(move |index| {
        let (body, score, audit) = (scenario.bodies.get(index), row.scores.get(index), row.audit);
        let joint =
            index.checked_sub(tracks).map(|own| (&scenario.joints[own], row.joint_scores.get(own)));
        let (name, channel, unit) = match joint {
            Some((own, _)) => (own.name(), own.quantity.name(), &own.unit[..]),
            None => (&scenario.bodies[index].name[..], "pose", "mm"),
        };
        let of_pose = score.map(|s| (s.samples, [s.mean_mm, s.rms_mm, s.max_mm], s.interval_mm));
        let of_any = of_pose.or(joint
            .and_then(|own| own.1)
            .map(|s| (s.samples, [s.mean, s.rms, s.max], s.interval)));
        let interval = score.and_then(|s| s.interval_mm);
        let mut line =
            Vec::from([&scenario.name, &row.engine, row.params.as_str(), name].map(text));
        line.extend([status_name(row.status), reference_name(reference.kind)].map(text));
        line.push(of_any.map_or(String::new(), |own| own.0.to_string()));
        let figures = [
            score.map(|s| s.accumulated_m),
            score.map(|s| s.mean_mm),
            score.map(|s| s.final_mm),
            score.and_then(|s| s.mean_deg),
            body.and_then(|own| own.floor_mm),
            interval.map(|[low, _]| low),
            interval.map(|[_, high]| high),
            score.map(|s| s.rms_mm),
            score.map(|s| s.max_mm),
            score.and_then(|s| percent_of_width(body?, s)),
            score.and_then(|s| s.accumulated_deg),
            score.and_then(|s| s.rms_deg),
            score.and_then(|s| s.max_deg),
            score.and_then(|s| s.final_deg),
            body.and_then(|own| own.floor_deg),
            row.diverged_at,
            audit.and_then(|a| a.penetration_mm),
            audit.and_then(|a| a.lift_mm),
            audit.and_then(|a| a.residual_mm_per_s),
            audit.map(|a| a.energy_drift_j),
        ];
        line.extend(figures.map(number));
        let (fitted, note) = (row.fitted_on_reference.to_string(), row.note.clone());
        let words =
            [reference.selection.name(), &reference.align, &fitted, &note.unwrap_or_default()];
        line.extend(words.map(text));
        line.push(score.map_or(String::new(), |s| s.missed_mm.is_some().to_string()));
        line.extend([number(row.unconverged), text(channel), text(unit)]);
        line.extend([0, 1, 2].map(|k| number(of_any.map(|own| own.1[k]))));
        line.extend([0, 1].map(|end| number(of_any.and_then(|own| Some(own.2?[end])))));
        line
    })
}

fn costs(scenario: &ScenarioResult, sweep: &Sweep) -> impl Iterator<Item = Vec<String>> {
    let front = scenario.pareto_front();
    scenario.rows.iter().map(move |row| {
        let cell = row.cell.map_or(String::new(), |cell| cell.to_string());
        let names = [&scenario.name, &cell, &row.engine, status_name(row.status)];
        let mut line = Vec::from(names.map(text));
        let (unit, error) = (scenario.measure().unit, row.error());
        line.extend(
            [error.filter(|_| unit == "mm"), row.cost, row.iterations, row.unconverged].map(number),
        );
        line.push(front.iter().any(|kept| std::ptr::eq(*kept, row)).to_string());
        line.extend([number(error), text(unit)]);
        line.extend(varied_values(row, &sweep.varied));
        line
    })
}

fn speeds(bench: &Bench) -> impl Iterator<Item = Vec<String>> {
    bench.speeds.iter().map(|s| {
        let names = [&s.scenario, &s.engine, mode_name(s.mode)].map(text);
        let figures = [Some(s.dt), Some(s.steps_per_s), s.mean_mm, s.times_mujoco, s.overhead];
        [&names[..], &figures.map(number), &[text(&s.settings), number(s.step_error_mm)]].concat()
    })
}

fn scaling(bench: &Bench) -> impl Iterator<Item = Vec<String>> {
    bench.scaling.iter().flat_map(|curve| {
        curve.points.iter().map(|&(size, speed)| {
            vec![text(&curve.axis), text(&curve.engine), number(Some(size)), number(Some(speed))]
        })
    })
}

fn success(success: &Success) -> Vec<String> {
    let mut line = vec![text(&success.method), success.by_seed.len().to_string()];
    let [low, high] = success.interval;
    line.extend([success.success_rate, low, high].map(Some).map(number));
    line.extend([success.real_episodes.to_string(), "sim-to-sim".into()]);
    line
}

fn curves(transfer: &Transfer) -> impl Iterator<Item = Vec<String>> {
    let budgets = transfer.successes.iter().map(|point| (None, point));
    let widths = transfer.widths.iter().map(|(width, point)| (Some(*width), point));
    budgets.chain(widths).map(|(width, point)| [success(point), vec![number(width)]].concat())
}
