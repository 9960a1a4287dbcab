"""The commands as functions, against the command line."""

import csv
import html
import os
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import realgap


def same_files(first, second, *names):
    for name in names:
        assert Path(first, name).read_bytes() == Path(second, name).read_bytes(), name


def circle(count=400):
    time = np.arange(count) / 100
    zero = np.zeros(count)
    turn = [zero, zero, np.sin(time / 2), np.cos(time / 2)]
    return np.column_stack([time, np.cos(time), np.sin(time), 0.1 * time, *turn])


def read_log(path):
    table = np.genfromtxt(path, delimiter=",", names=True, deletechars="")
    return {name: table[name] for name in table.dtype.names}


def test_the_main_job_runs_from_an_empty_folder_and_equals_the_command_lines(command):
    done = command("run")
    assert done.returncode == 0, done.stderr
    results = realgap.run()
    assert sorted(os.listdir()) == ["reports"]
    assert results.save("saved") == Path("saved/report.html")
    same_files("reports/run", "saved", *results.files)
    with open("reports/run/summary.csv") as file:
        written = [float(row["mean_mm"]) for row in csv.DictReader(file)]
    assert [row["mean_mm"] for row in results.summary] == written
    assert "cube-push" in repr(results)


def test_a_fit_equals_the_command_lines(command, two_link, fit):
    words = ["--fit", "actuator.latency", "--fit", "joint.*.friction", "--effects", "none"]
    assert command("calibrate", two_link, *words).returncode == 0
    fit.save("saved")
    same_files("reports/calibrate", "saved", "params.toml", "summary.csv", "episodes.csv")
    low, high = fit.intervals["actuator.latency"]
    assert 0.01 < low < fit.fitted["actuator.latency"] < high < 0.03
    nominal, fitted = (realgap.run(two_link, "pgs", params=own) for own in ["nominal", fit])
    assert fitted.summary[0]["rms"] < nominal.summary[0]["rms"] / 2


def test_a_sweep_equals_the_command_lines_on_any_number_of_threads(command):
    command("sweep", "slide", "--vary", "friction=0.2,0.30000000000000004", "--set", "dt=0.002")
    vary = {"friction": np.array([0.2, 0.1 + 0.2])}
    results = realgap.sweep("slide", vary=vary, set={"dt": 0.002}, threads=1, out="own")
    same_files("reports/sweep", "own", "summary.csv")
    assert [row["friction"] for row in results.table("sweep")] == [0.2, 0.1 + 0.2]


def test_arrays_are_compared_as_their_files_are(command):
    real, simulated = circle(), circle()
    simulated[:, 1] += 0.003
    np.savetxt("real.tum", real)
    np.savetxt("simulated.tum", simulated)
    command("compare", "real.tum", "simulated.tum")
    with open("reports/compare/summary.csv") as file:
        written = float(next(csv.DictReader(file))["mean_mm"])
    named = dict(zip(["time", "x", "y", "z", "qx", "qy", "qz", "qw"], simulated.T, strict=True))
    for own in [simulated, named, "simulated.tum"]:
        assert realgap.compare(real, own).summary[0]["mean_mm"] == written == pytest.approx(3)
    bare = realgap.compare(real[:, :4], simulated[:, :4], columns=["time", "x", "y", "z"])
    assert bare.summary[0]["mean_mm"] == written


def test_logs_as_arrays_score_as_their_files_do(tutorial, two_link):
    logs = [read_log(path) for path in sorted(tutorial.glob("logs/*.csv"))]
    figures = [
        [row["rms"] for row in realgap.run(scenario, "pgs", recordings=recordings).summary]
        for scenario, recordings in [
            (two_link, None),
            (two_link, logs),
            (two_link, tutorial / "logs"),
            (tutorial / "two_link.urdf", logs),
        ]
    ]
    assert all(own == figures[0] for own in figures)
    fewer = realgap.run(two_link, "pgs", recordings=logs[:2])
    assert {row["episode"] for row in fewer.episodes} == {"run_1", "run_2"}


def test_a_trajectory_goes_back_in_as_a_recording():
    (path,) = realgap.run("slide", "pgs", set={"friction": 0.4}).trajectories.values()
    assert path["x"][-1] == pytest.approx(1 / (2 * 0.4 * 9.81), abs=1e-3)
    options = {"vary": {"friction": [0.3, 0.4]}, "recordings": path, "align": "none"}
    wrong, right = (row["mean_mm"] for row in realgap.sweep("slide", **options).summary)
    assert right < 1e-3 < 5 < wrong


def test_a_notebook_gets_the_page_as_text_within_a_frame():
    frame = realgap.run("slide", "pgs")._repr_html_()
    assert frame.count("<") == 2
    assert '<base href="about:srcdoc">' in html.unescape(frame)


def test_errors_carry_the_command_lines_message(command):
    with pytest.raises(realgap.InputError) as raised:
        realgap.run("slide", set={"frction": 1})
    assert command("run", "slide", "--set", "frction=1").stderr == f"error: {raised.value}\n"
    with pytest.raises(realgap.InputError, match="--windo"):
        realgap.run("slide", windo=1)


@pytest.mark.parametrize(
    "recording",
    [np.zeros(8), np.zeros((0, 8)), np.zeros((5, 3)), {}, {"time": [0, 1], "x": [0]}, {"x": ["a"]}],
)
def test_a_malformed_recording_is_refused(recording):
    with pytest.raises(realgap.InputError):
        realgap.compare(circle(), recording)


def test_init_keeps_what_is_there_and_leaves_nothing_after_a_refusal(tutorial):
    logs, model = [read_log(tutorial / "logs/run_1.csv")], tutorial / "two_link.urdf"
    with pytest.raises(realgap.InputError):
        realgap.init("arm", "absent.urdf", logs)
    realgap.init("arm", model, logs)
    saved = Path("arm/recordings/run_1.npz").read_bytes()
    with pytest.raises(realgap.InputError, match="exists already"):
        realgap.init("arm", model, [read_log(tutorial / "logs/run_2.csv")])
    assert Path("arm/recordings/run_1.npz").read_bytes() == saved


def test_progress_is_told_and_mujoco_is_found_with_no_variable():
    told = []
    results = realgap.run("slide", "mujoco", progress=lambda *own: told.append(own))
    assert results.summary[0]["status"] == "ok"
    assert told[-1] == ("simulating", 1, 1)


@pytest.mark.parametrize(
    "work",
    [
        lambda: realgap.run("cube-push", "pgs", set={"dt": 2e-7}, out="out"),
        lambda: realgap.Batch("stack", 64).step(steps=10**9),
    ],
)
def test_ctrl_c_stops_long_work_promptly(work):
    # A job in the background starts with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        work()
    before = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - before < 0.15, "it still runs"
    assert os.listdir() == []
