"""The `realgap` command. It loads only the compiled module, and so starts without NumPy."""

import signal
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec


def main() -> int:
    """Runs the command in `sys.argv`, and gives its exit status."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    core = sys.modules.get("realgap._core")
    if core is None:
        package = find_spec("realgap")
        spec = package and PathFinder.find_spec("realgap._core", package.submodule_search_locations)
        if spec is None or spec.loader is None:
            raise ImportError("realgap is installed without its compiled module")
        core = module_from_spec(spec)
        spec.loader.exec_module(core)
    return int(core.main(["realgap", *sys.argv[1:]]))
