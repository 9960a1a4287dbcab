//! The workers that are embedded in the binary, and how Python is made to run them.

use std::ffi::OsStr;
use std::process::Command;

use realgap_model::{Error, Feature, Parameter, Result, Shape};

use crate::World;

/// Runs the modules from the environment, the last as the program, so that no file is written, and
/// keeps the current folder from shadowing a package.
const BOOTSTRAP: &str = "import os, sys, types
sys.path = [path for path in sys.path if path]
for name in sys.argv[1:]:
    module = sys.modules[name] = types.ModuleType(name)
    scope = globals() if name == sys.argv[-1] else vars(module)
    exec(compile(os.environ['REALGAP_SOURCE_' + name.upper()], name + '.py', 'exec'), scope)";

/// The name and the source of a file in `workers`.
macro_rules! module {
    ($name:literal) => {
        ($name, include_str!(concat!("../../workers/", $name, ".py")))
    };
}
pub(super) use module;

/// A simulator's Python package and our worker for it.
pub struct Package {
    /// Of both the package and the engine.
    pub name: &'static str,
    pub summary: &'static str,
    /// Each after those that it imports, and the worker last. `protocol` comes before all.
    pub modules: &'static [(&'static str, &'static str)],
    pub parameters: fn() -> Vec<Parameter>,
    /// The JSON object that its worker loads, or a refusal.
    pub model: fn(&World) -> Result<serde_json::Value>,
    /// Whether its model has servos of its own.
    pub has_servos: bool,
    pub features: &'static [Feature],
    /// See [`crate::Engine::rolling_fault`].
    pub rolling_fault: fn(&Shape) -> Option<&'static str>,
    /// The most steps that it can be trusted to take within the timeout.
    pub max_steps: usize,
}

impl Package {
    pub fn command(&self, interpreter: &OsStr) -> Command {
        let mut command = Command::new(interpreter);
        command
            .args(["-c", BOOTSTRAP])
            .env("OPENBLAS_NUM_THREADS", "1")
            .env("MUJOCO_GL", "disable");
        for (name, source) in [module!("protocol")].iter().chain(self.modules) {
            command.arg(name).env(format!("REALGAP_SOURCE_{}", name.to_uppercase()), source);
        }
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
