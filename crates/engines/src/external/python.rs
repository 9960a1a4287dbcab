//! The workers that are embedded in the binary, and how Python is made to run them.

use std::ffi::OsStr;
use std::process::Command;

use realgap_model::{Error, Feature, Parameter, Result};

use crate::World;

/// Runs the two sources from the environment, so that no file is written, and keeps the current
/// folder from shadowing a package.
const BOOTSTRAP: &str = "import os, sys, types; sys.path = [path for path in sys.path if path]; \
    protocol = sys.modules['protocol'] = types.ModuleType('protocol'); \
    exec(compile(os.environ['REALGAP_PROTOCOL_SOURCE'], 'protocol.py', 'exec'), vars(protocol)); \
    exec(compile(os.environ['REALGAP_WORKER_SOURCE'], sys.argv[1] + '_worker.py', 'exec'))";

/// A simulator's Python package and our worker for it.
pub struct Package {
    /// Of both the package and the engine.
    pub name: &'static str,
    pub summary: &'static str,
    pub worker: &'static str,
    pub parameters: fn() -> Vec<Parameter>,
    /// The JSON object that its worker loads, or a refusal.
    pub model: fn(&World) -> Result<serde_json::Value>,
    /// Whether its model has servos of its own.
    pub has_servos: bool,
    pub features: &'static [Feature],
}

impl Package {
    pub fn command(&self, interpreter: &OsStr) -> Command {
        let mut command = Command::new(interpreter);
        command
            .args(["-c", BOOTSTRAP, self.name])
            .env("REALGAP_PROTOCOL_SOURCE", include_str!("../../workers/protocol.py"))
            .env("REALGAP_WORKER_SOURCE", self.worker)
            .env("OPENBLAS_NUM_THREADS", "1")
            .env("MUJOCO_GL", "disable");
        command
    }

    /// How to install the package, given why its worker did not start.
    pub fn advice(&self, interpreter: &OsStr, cause: &Error) -> Error {
        let (name, python, cause) = (self.name, interpreter.display(), cause.to_string());
        let cause = cause.lines().last().unwrap_or_default();
        Error::Input(format!(
            "{name} needs its Python package: run `{python} -m pip install {name}`, or set \
             REALGAP_PYTHON to an interpreter that has it ({cause})"
        ))
    }
}
