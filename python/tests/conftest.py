"""The tests run against the installed wheel, in an empty folder, with no data sets."""

import subprocess
import sys
from pathlib import Path

import pytest

import realgap

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial"

POLE = """<mujoco><option timestep="0.002"/><worldbody>
  <geom type="plane" size="5 5 1"/>
  <body name="pole" pos="0 0 2"><joint name="hinge" axis="0 1 0" damping="0.05"/>
    <geom size="0.05" pos="0 0 -0.5" mass="1"/></body>
  <body name="crate" pos="1 0 0.1"><freejoint/><geom type="box" size="0.1 0.1 0.1" mass="2"/></body>
</worldbody><actuator><motor name="drive" joint="hinge" ctrlrange="-3 3"/></actuator></mujoco>"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REALGAP_DATA", str(tmp_path / "no-data"))
    monkeypatch.delenv("REALGAP_PYTHON", raising=False)


@pytest.fixture
def tutorial():
    return TUTORIAL


@pytest.fixture
def command():
    """Runs the installed command."""
    program = Path(sys.executable).with_name("realgap")
    return lambda *words: subprocess.run([program, *words], capture_output=True, text=True)


@pytest.fixture(scope="session")
def pole(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "pole.xml"
    path.write_text(POLE)
    return path


@pytest.fixture(scope="session")
def two_link(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm") / "two-link"
    return realgap.init(folder, TUTORIAL / "two_link.urdf", TUTORIAL / "logs")


@pytest.fixture(scope="session")
def fit(two_link):
    return realgap.calibrate(two_link, fit=["actuator.latency", "joint.*.friction"], effects="none")
