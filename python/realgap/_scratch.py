"""Temporary folders, for arrays and classes on their way to the compiled module."""

import shutil
import tempfile
import weakref
from pathlib import Path

PREFIX = "realgap-"


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """One for the length of a call."""
    return tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True)


def folder_of(owner: object) -> Path:
    """One that lasts as long as its owner."""
    folder = tempfile.mkdtemp(prefix=PREFIX)
    weakref.finalize(owner, shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
