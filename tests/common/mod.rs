//! Runs the real binary in a folder of its own.
#![allow(dead_code, reason = "each test file uses its own share")]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use realgap::results::Results;

/// One line of a CSV file, by column.
pub type Line = BTreeMap<String, String>;

/// A path under the reference material that lies beside the checkout.
pub fn shared(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path);
    path.canonicalize().unwrap_or_else(|cause| panic!("{}: {cause}", path.display()))
}

pub fn number(line: &Line, column: &str) -> f64 {
    line[column].parse().unwrap_or_else(|_| panic!("no {column} in {line:?}"))
}

/// The one line that has all these words in its cells.
#[track_caller]
pub fn find<'a>(lines: &'a [Line], words: &[&str]) -> &'a Line {
    let matches = |line: &&Line| words.iter().all(|word| line.values().any(|cell| cell == word));
    let found: Vec<_> = lines.iter().filter(matches).collect();
    assert_eq!(found.len(), 1, "lines with {words:?}");
    found[0]
}

#[track_caller]
pub fn assert_has(text: &str, expected: &[&str]) {
    for words in expected {
        assert!(text.contains(words), "no `{words}` in:\n{text}");
    }
}

/// An empty working folder.
pub struct Lab {
    folder: tempfile::TempDir,
    data: PathBuf,
}

impl Lab {
    /// With no data set installed.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { data: folder.path().join("data"), folder }
    }

    /// With the real recordings installed.
    pub fn with_recordings() -> Self {
        Self { data: shared("data"), ..Self::new() }
    }

    /// With the tutorial's `arm.urdf`, `commands.csv` and `takes/`.
    pub fn with_tutorial() -> Self {
        let lab = Self::new();
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/tutorial");
        let takes = (1..=4).map(|take| format!("takes/take_{take}.csv"));
        for name in takes.chain(["arm.urdf".into(), "commands.csv".into()]) {
            lab.write(&name, std::fs::read(folder.join(&name)).unwrap());
        }
        lab
    }

    /// With the files of a folder under `tests/`.
    pub fn with_files(folder: &str) -> Self {
        let (lab, root) =
            (Self::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder));
        let mut folders = vec![root.clone()];
        while let Some(folder) = folders.pop() {
            for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                match std::fs::read(&path) {
                    Ok(bytes) => {
                        lab.write(path.strip_prefix(&root).unwrap().to_str().unwrap(), bytes)
                    }
                    Err(_) => folders.push(path),
                }
            }
        }
        lab
    }

    /// Runs a command that must succeed, and gives what it printed with each run of white space
    /// as one space.
    #[track_caller]
    pub fn says(&self, arguments: &str) -> String {
        Vec::from_iter(self.ok(arguments).split_whitespace()).join(" ")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    pub fn csv(&self, name: &str) -> Vec<Line> {
        let lines = csv::Reader::from_path(self.path(name)).unwrap().into_deserialize();
        lines.map(Result::unwrap).collect()
    }

    pub fn results(&self, folder: &str) -> Results {
        Results::load(&self.path(folder)).unwrap()
    }

    /// realgap with these arguments, split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_realgap"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.folder.path());
        command.env("REALGAP_DATA", &self.data).env_remove("REALGAP_WORKERS");
        command
    }

    /// Runs a command that must succeed, and gives what it printed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs a command that must end with this status, and gives its message.
    #[track_caller]
    pub fn fails(&self, status: i32, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments}: {message}");
        message
    }

    /// Runs a command that must succeed, and gives its summary.csv.
    #[track_caller]
    pub fn summary(&self, arguments: &str) -> Vec<Line> {
        self.ok(&format!("{arguments} --out out"));
        self.csv("out/summary.csv")
    }

    /// The largest distance, in m, between two trajectory files that have the same times.
    pub fn furthest_apart(&self, first: &str, second: &str) -> f64 {
        let [first, second] = [first, second].map(|name| {
            let recording =
                realgap::recordings::read(&self.path(name), &Default::default()).unwrap();
            recording.into_body(None).unwrap().trajectory
        });
        assert_eq!(first.times, second.times);
        let pairs = first.poses.iter().zip(&second.poses);
        pairs.map(|(a, b)| (a.translation.vector - b.translation.vector).norm()).fold(0.0, f64::max)
    }

    /// Kills a command with `--out out` once its journal has this many entries. Gives the journal.
    pub fn kill_once_journalled(&self, arguments: &str, entries: usize) -> PathBuf {
        let mut child = self.command(arguments).spawn().unwrap();
        let journal =
            || Some(std::fs::read_dir(self.path("out/progress")).ok()?.next()?.ok()?.path());
        let long_enough = |path: &PathBuf| {
            std::fs::read_to_string(path).is_ok_and(|text| text.matches('\n').count() > entries)
        };
        while journal().filter(long_enough).is_none() {
            assert!(child.try_wait().unwrap().is_none(), "it ended before it could be killed");
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        journal().unwrap()
    }
}
