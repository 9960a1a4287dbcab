//! Users' own workers: the documented example, and shell scripts that misbehave.
#![cfg(unix)]

mod common;

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use common::*;
use realgap_engines::{Engine, Steps, WorkerEngine, command_engine};
use realgap_model::{Error, JointKind, Result, Scene, Shape, Values, Vector};

const GREETING: &str = r#"{"protocol":1,"version":"7"}"#;

/// Shell commands that write one frame.
fn frame(tag: &str, payload: &[u8]) -> String {
    let length = u32::try_from(payload.len()).unwrap().to_le_bytes();
    let escaped: String =
        length.iter().chain(payload).map(|byte| format!("\\{byte:03o}")).collect();
    format!("printf '{tag}{escaped}'; ")
}

fn done(numbers: &[f64]) -> String {
    frame("DONE", &numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>())
}

fn script(commands: &str) -> WorkerEngine {
    WorkerEngine::command("mock", &format!("sh -c {}", shlex::try_quote(commands).unwrap()))
        .unwrap()
}

/// A worker that greets, loads and resets, and then runs `then`.
fn ready_then(then: &str) -> WorkerEngine {
    script(&format!("{}{}{then}", frame("DONE", GREETING.as_bytes()), done(&[]).repeat(2)))
}

fn spin_wheel(engine: &dyn Engine) -> Result<Run> {
    let scene = wheel(None, 0.0);
    let mut run = Run::with(engine, &scene, &scene.rest_state(), &Values::new())?;
    run.try_hold(10, &[])?;
    Ok(run)
}

#[track_caller]
fn assert_fails_with<T>(result: Result<T>, phrases: &[&str]) {
    let Some(Error::Failure(message)) = result.err() else { panic!("no failure") };
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{message}");
}

/// Waits until none of the processes whose ids are in `file` runs.
fn assert_gone(file: &Path) {
    let ids = std::fs::read_to_string(file).unwrap().trim().replace(' ', ",");
    let running = || {
        let states = Command::new("ps").args(["-o", "stat=", "-p", &ids]).output().unwrap().stdout;
        String::from_utf8_lossy(&states).lines().any(|state| !state.trim().starts_with('Z'))
    };
    let gone = (0..500).any(|_| {
        !running() || {
            std::thread::sleep(Duration::from_millis(20));
            false
        }
    });
    assert!(gone, "{ids} still run");
}

#[test]
fn crash_gives_the_status_and_the_end_of_standard_error() {
    let engine = ready_then("yes chatter | head -50000 >&2; echo out of cheese >&2; exit 3");
    assert_fails_with(spin_wheel(&engine), &["mock worker stopped", "status: 3", "out of cheese"]);
}

#[test]
fn rubbish_is_quoted() {
    let engine = ready_then("echo Welcome to MySim; cat > /dev/null");
    assert_fails_with(spin_wheel(&engine), &["Welcome to MySim", "standard output"]);
}

#[test]
fn answer_of_the_wrong_size_is_a_failure() {
    let engine = ready_then(&format!("{}cat > /dev/null", done(&[0.0; 2])));
    assert_fails_with(spin_wheel(&engine), &["STEP with 16 bytes"]);
}

#[test]
fn hung_worker_is_killed_with_its_children() {
    let ids = tempfile::NamedTempFile::new().unwrap();
    let hang =
        format!("echo thinking >&2; sleep 600 & echo $$ $! > {}; wait", ids.path().display());
    let engine = ready_then(&hang).with_timeout(Duration::from_secs(2));
    assert_fails_with(
        spin_wheel(&engine),
        &["no answer in 2 s", "REALGAP_WORKER_TIMEOUT", "thinking"],
    );
    assert_gone(ids.path());
}

/// Runs itself again as a parent that its hung worker kills, so that no destructor runs.
#[test]
fn hung_worker_does_not_outlive_a_killed_parent() {
    const IDS: &str = "REALGAP_TEST_WORKER_IDS";
    if let Ok(ids) = std::env::var(IDS) {
        let outcome =
            script(&format!("sleep 600 & echo $$ $! > {ids}; kill -9 $PPID; wait")).version();
        panic!("outlived its own killing: {outcome:?}");
    }
    let ids = tempfile::NamedTempFile::new().unwrap();
    let mut parent = Command::new(std::env::current_exe().unwrap());
    parent.arg("hung_worker_does_not_outlive_a_killed_parent").env(IDS, ids.path());
    assert_eq!(parent.output().unwrap().status.code(), None);
    assert_gone(ids.path());
}

#[test]
fn world_stays_lost_though_its_worker_would_carry_on() {
    let answers = done(&[0.5, 0.1, f64::NAN, 0.0, 0.0]) + &done(&[0.5, 0.0, 0.0]);
    let (engine, scene) = (ready_then(&format!("{answers}cat > /dev/null")), wheel(None, 0.0));
    let (mut run, mut poses) = (Run::new(&engine, &scene, &scene.rest_state()), Vec::new());
    run.simulation
        .advance(&Steps { count: 3, commands: &[], report_after: &[1, 2, 3] }, &mut poses)
        .unwrap();
    poses.extend(run.hold(1, &[]));
    assert_near(&engine, poses[0].rotation.angle(), 0.1, 1e-12);
    assert_eq!(
        poses.iter().map(|pose| pose.translation.x.is_nan()).collect::<Vec<_>>(),
        [false, true, true, true]
    );
    assert_eq!(run.simulation.stats(0).inside_seconds, Some(0.5));
}

/// One worker waits and claims a second's work. The other works, in a child process, and claims none.
#[test]
#[cfg(target_os = "linux")]
fn a_workers_cost_is_its_processor_time() {
    let cost = |work: &str, claimed: f64| {
        let (greeting, ready) = (frame("DONE", GREETING.as_bytes()), done(&[]).repeat(2));
        let answer = done(&[claimed, 0.0, 0.0]);
        let engine =
            script(&format!("({greeting}{ready}sleep 0.3; {work}; {answer}cat > /dev/null); true"));
        spin_wheel(&engine).unwrap().simulation.worker_seconds().unwrap()
    };
    let waiting = cost("sleep 0.5", 1.0);
    let working = cost("i=0; while [ $i -lt 300000 ]; do i=$((i + 1)); done", 0.0);
    assert!(waiting < 0.1 && working > 0.05, "{waiting}, {working}");
}

#[test]
fn workers_start_when_needed_are_reused_and_are_replaced_after_failing() {
    let starts = tempfile::NamedTempFile::new().unwrap();
    let count = || std::fs::read_to_string(starts.path()).unwrap().lines().count();
    let rollout = done(&[]).repeat(2) + &done(&[0.0; 3]);
    let (log, greeting) = (starts.path().display(), frame("DONE", GREETING.as_bytes()));
    let engine = script(&format!(
        "echo >> {log}; {greeting}{rollout}{rollout}echo rubbish; cat > /dev/null"
    ));
    assert_eq!(count(), 0);
    assert_eq!(engine.version().unwrap(), "7");
    assert!(spin_wheel(&engine).is_ok());
    assert!(std::thread::scope(|scope| scope
        .spawn(|| spin_wheel(&engine).is_ok())
        .join()
        .unwrap()));
    assert!(spin_wheel(&engine).is_err());
    assert_eq!(count(), 1);
    assert!(spin_wheel(&engine).is_ok());
    assert_eq!(count(), 2);
}

#[test]
fn bad_greetings_say_what_is_wrong() {
    let setting = |fields: &str| {
        format!(r#"{{"protocol":1,"version":"","settings":[{{"name":"k",{fields}}}]}}"#)
    };
    for (greeting, phrase) in [
        (r#"{"protocol":2,"version":""}"#.into(), "speaks protocol 2"),
        (setting(r#""default":1"#), "`k` has no bounds"),
        (setting(r#""default":5,"bounds":[0,1]"#), "mock.k cannot be 5"),
    ] {
        let engine = script(&format!("{}cat > /dev/null", frame("DONE", greeting.as_bytes())));
        assert_fails_with(engine.version(), &[phrase]);
        assert!(engine.parameters().is_empty());
    }
}

#[test]
fn bad_names_and_commands_are_input_errors() {
    for (name, command, phrase) in [
        ("a.b", "true", "cannot be called"),
        ("a", " ", "is empty"),
        ("a", "run 'x", "unclosed quote"),
        ("a", "./no-such-worker", "cannot start `./no-such-worker`"),
    ] {
        let outcome = command_engine(name, command).and_then(|engine| engine.version());
        assert!(matches!(&outcome, Err(Error::Input(why)) if why.contains(phrase)), "{outcome:?}");
    }
}

#[test]
fn without_python_the_settings_are_listed_and_the_advice_is_to_install() {
    for engine in [WorkerEngine::mujoco("./no-such-python"), WorkerEngine::pybullet("false")] {
        let (name, parameters) = (engine.name(), engine.parameters());
        assert!(parameters.iter().any(|parameter| parameter.name == format!("{name}.iterations")));
        let Err(Error::Input(advice)) = engine.version() else { panic!("no advice") };
        assert!(
            advice.contains(&format!("pip install {name}")) && advice.contains("REALGAP_PYTHON")
        );
        assert_eq!(spin_wheel(&engine).err(), Some(Error::Input(advice)));
    }
}

#[test]
#[ignore = "needs Python"]
fn example_worker_drops_a_ball_with_its_own_setting() {
    let example = project_file("crates/engines/workers/example.py");
    let command = shlex::try_join([python().as_str(), example.to_str().unwrap()]).unwrap();
    let engine = command_engine("ball", &command).unwrap();
    let engine = engine.as_ref();
    assert_eq!(engine.parameters()[0].name, "ball.drag");
    assert_eq!(
        spin_wheel(engine).err(),
        Some(Error::Unsupported("anything but one free body".into()))
    );

    let ball = solid("ball", Shape::Sphere { radius: 0.1 }, JointKind::Free, Vector::zeros(), 0);
    let scene = Scene { bodies: vec![ball], ..empty() };
    let mut run =
        Run::with(engine, &scene, &scene.rest_state(), &values(&[("ball.drag", "2")])).unwrap();
    // More steps than one message holds, with reports on both sides of the break.
    let (report_after, mut poses) = (&[500, 2000, 2001, 4500], Vec::new());
    run.simulation
        .advance(&Steps { count: 5000, commands: &[], report_after }, &mut poses)
        .unwrap();
    let terminal = GRAVITY / 2.0;
    assert_eq!(poses.len(), 4);
    poses.push(run.motion(0).world_from_body);
    for (pose, &steps) in poses.iter().zip(report_after.iter().chain(&[5000])) {
        let time = steps as f64 * DT;
        let exact = -terminal * (time - (1.0 - (-2.0 * time).exp()) / 2.0);
        assert_near(engine, pose.translation.z, exact, 1.01 * terminal * DT);
    }
    assert_eq!(run.simulation.contacts(0), Ok(None));
}
