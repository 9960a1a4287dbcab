//! Bad input ends with status 2 and a message that gives the place and the cause.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use realgap::model::{Registry, Values};
use realgap::scenarios::Scenario;

use crate::ARM;
use crate::common::Lab;

const RUN: &str = "run own.toml -e pgs";

fn lab() -> Lab {
    let lab = Lab::with_tutorial();
    lab.write("own.toml", format!("{ARM}[reference]\nfiles = \"takes/*.csv\"\n"));
    lab
}

#[track_caller]
fn refuses(lab: &Lab, command: &str, parts: &[&str]) {
    let message = lab.fails(2, command);
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} in: {message}");
    assert!(!lab.path("reports/run/results.json").exists());
}

#[test]
fn a_bad_value_is_named_with_its_place() {
    for (file, good, bad, parts) in [
        ("arm.urdf", "value=\"0.8\"", "value=\"-0.8\"", &["arm.urdf:", "upper_arm", "mass"][..]),
        ("arm.urdf", "0.28 0 0", "NaN 0 0", &["arm.urdf:", "NaN"]),
        ("arm.urdf", "<parent link=\"turret\"", "<parent link=\"hand\"", &["arm.urdf:", "cycle"]),
        ("commands.csv", "0.04,0.00", "0.04,NaN", &["commands.csv", "waist", "0.04 s"]),
        ("commands.csv", "\n0.04,", "\n0.01,", &["commands.csv:4:", "back to 0.01"]),
        ("takes/take_2.csv", "\n3,0.06,", "\n3,NaN,", &["take_2.csv:11:", "NaN"]),
        ("own.toml", "[robot]", "duration = nan\n[robot]", &["own.toml:2:", "not finite"]),
        ("own.toml", "[robot]", "parameters.dt = 0\n[robot]", &["own.toml", "dt cannot be 0"]),
        ("own.toml", "files =", "rate = 0.01\nfiles =", &["own.toml", "no sample at 0.01 Hz"]),
        ("own.toml", "urdf =", "urfd =", &["own.toml:3:", "did you mean `urdf`"]),
        (
            "own.toml",
            "[robot]",
            "object = [{ name = 'b', shape.box = [1, 1, 1], mass = -1 }]\n[robot]",
            &["own.toml", "`b`", "positive `mass`"],
        ),
    ] {
        let lab = lab();
        lab.write(file, lab.read(file).replacen(good, bad, 1));
        refuses(&lab, RUN, parts);
    }
    refuses(&lab(), &format!("{RUN} --set dt=0"), &["dt cannot be 0"]);
}

#[test]
fn a_cut_off_file_is_named_with_its_line() {
    for (file, length, cause) in [
        ("arm.urdf", 900, "cut off"),
        ("commands.csv", 900, "cut off"),
        ("takes/take_3.csv", 900, "cut off"),
        ("own.toml", 20, "string"),
    ] {
        let lab = lab();
        let kept = &lab.read(file)[..length];
        lab.write(file, kept);
        refuses(&lab, RUN, &[&format!("{file}:{}:", kept.lines().count()), cause]);
    }
}

#[test]
fn each_limit_is_stated_when_it_is_passed() {
    let lab = lab();
    let many =
        |count: usize, piece: &dyn Fn(usize) -> String| String::from_iter((0..count).map(piece));
    lab.write("long.toml", format!("duration = 100\n{ARM}"));
    refuses(&lab, "run long.toml --set dt=1e-7", &["100 s", "limit of 1e8 steps"]);
    let values = many(101, &|k| format!(",0.{k:03}"));
    let axes = ["actuator.lag", "actuator.latency", "friction"]
        .map(|name| format!("--vary {name}={}", &values[1..]));
    refuses(&lab, &format!("sweep own.toml -e pgs {}", axes.join(" ")), &["1000000", "1030301"]);

    let with_mesh = |file| {
        format!(
            "duration = 1\ntrack = [{{ name = 'm' }}]\nobject = [{{ name = 'm', fixed = true, shape.mesh.file = '{file}' }}]"
        )
    };
    let floors = many(2001, &|k| format!("[[object]]\nname = 'o{k}'\nshape = 'plane'\n"));
    let links = many(2001, &|k| format!("<link name='l{k}'/>"));
    lab.write("dense.obj", format!("v 0 0 0\nv 1 0 0\nv 0 1 0\n{}", "f 1 2 3\n".repeat(2_000_001)));
    for (file, mebibytes) in
        [("big.csv", 65 << 10), ("big.urdf", 33), ("big.stl", 257), ("big.toml", 65)]
    {
        // Sparse, so it takes no room.
        std::fs::File::create(lab.path(file)).unwrap().set_len(mebibytes << 20).unwrap();
    }
    refuses(&lab, "inspect big.csv", &["big.csv", "64 GiB"]);
    refuses(&lab, "inspect big.urdf", &["big.urdf", "32 MiB"]);
    refuses(&lab, "run big.toml", &["big.toml", "64 MiB"]);
    for (command, file, content, limit) in [
        ("inspect", "links.urdf", format!("<robot name='r'>{links}</robot>"), "2000"),
        ("inspect", "line.csv", "1,".repeat(1 << 20), "1 MiB"),
        (
            "inspect",
            "wide.csv",
            format!("time,body,x,y,z\n{}", many(5001, &|k| format!("0,b{k},1,2,3\n"))),
            "5000",
        ),
        (
            "run",
            "bodies.toml",
            format!("duration = 1\ntrack = [{{ name = 'o1' }}]\n{floors}"),
            "2000",
        ),
        ("run", "slow.toml", format!("duration = 1e6\n{ARM}"), "100000 s"),
        (
            "run",
            "fine.toml",
            format!("duration = 1e4\nreference = {{ files = '*', rate = 1e4 }}\n{ARM}"),
            "1e7 samples",
        ),
        ("run", "mesh.toml", with_mesh("big.stl"), "256 MiB"),
        ("run", "faces.toml", with_mesh("dense.obj"), "2000000"),
    ] {
        lab.write(file, content);
        refuses(&lab, &format!("{command} {file}"), &[file, limit]);
    }
}

/// Damages every built-in scenario and a drafted one, then reads it and builds its experiment.
#[test]
fn the_scenario_reader_never_panics() {
    const VALUES: [&str; 16] = [
        "0",
        "-1",
        "1e308",
        "1e-320",
        "nan",
        "9223372036854775807",
        "true",
        "\"\"",
        "\"é*[\"",
        "[]",
        "[0, 0, 0]",
        "[1e308, -1e308, 0]",
        "[\"\"]",
        "[{}]",
        "{}",
        "1979-05-27",
    ];
    let (lab, library) = (lab(), realgap::library());
    lab.ok("init . --urdf arm.urdf --recording takes --commands commands.csv");
    let built_in =
        library.scenario_names().map(|name| library.scenario_text(name).unwrap().to_owned());
    let originals: Vec<_> = built_in.chain([lab.read("scenario.toml")]).collect();
    let (mut chance, mut accepted) = (rand_chacha::ChaCha8Rng::seed_from_u64(7), 0);
    for _ in 0..6000 {
        let mut lines: Vec<String> =
            originals.choose(&mut chance).unwrap().lines().map(String::from).collect();
        for _ in 0..chance.random_range(1..4) {
            let at = chance.random_range(0..lines.len());
            let (line, value) = (&lines[at], VALUES.choose(&mut chance).unwrap());
            lines[at] = match chance.random_range(0..5) {
                0 => String::new(),
                1 => line.chars().take(chance.random_range(0..=line.len())).collect(),
                2 => originals.choose(&mut chance).unwrap().lines().nth(at).unwrap_or("").into(),
                _ => format!("{} = {value}", line.split('=').next().unwrap()),
            };
        }
        let text = lines.join("\n");
        match Scenario::parse(&text, &lab.path("own.toml"), &library, None) {
            Err(error) => assert!(error.to_string().contains("own.toml"), "{error}"),
            Ok(scenario) => {
                let mut registry = Registry::default();
                registry.extend(scenario.parameters(&Values::new()));
                if registry.check(&scenario.values).is_ok() {
                    assert!(scenario.experiment(&Values::new()).dt > 0.0, "{text}");
                    accepted += 1;
                }
            }
        }
    }
    assert!((300..5700).contains(&accepted), "{accepted} were accepted");
}
