"""The batch, against closed forms and against MuJoCo."""

import threading

import mujoco
import numpy as np
import pytest

import realgap

GRAVITY = 9.81


@pytest.mark.parametrize("engine", ["pgs", "rapier", "mujoco", "pybullet", "drake"])
def test_each_world_slides_by_its_own_friction(engine):
    frictions = np.array([0.3, 0.4, 0.5])
    batch = realgap.Batch("slide", 3, engine)
    batch.set("friction", frictions)
    batch.step(steps=500)
    assert batch.get("friction").tolist() == frictions.tolist()
    assert batch.positions[:, 0] == pytest.approx(1 / (2 * frictions * GRAVITY), rel=0.06)


@pytest.mark.parametrize("engine", ["pgs", "mujoco"])
def test_its_arrays_are_those_of_plain_mujoco(pole, engine):
    batch, controls = realgap.Batch(pole, 200, engine), np.linspace(-4, 4, 200)[:, None]
    batch.step(controls, steps=300)
    model = mujoco.MjModel.from_xml_path(str(pole))
    data = mujoco.MjData(model)
    data.ctrl = controls[150]
    mujoco.mj_step(model, data, 300)
    mujoco.mj_kinematics(model, data)
    assert batch.positions[150] == pytest.approx(data.qpos, abs=1e-3)
    assert batch.velocities[150] == pytest.approx(data.qvel, abs=1e-3)
    assert batch.efforts == pytest.approx(controls.clip(-3, 3))
    own, crate = (batch.body_names.index(name) for name in ["pole", "crate"])
    pose = [*data.body("pole").xpos, *data.body("pole").xquat]
    assert batch.body_poses[150, own] == pytest.approx(pose, abs=1e-3)
    assert batch.contact_forces[150, crate] == pytest.approx([0, 0, 2 * GRAVITY], abs=1e-3)
    assert (batch.control_names, batch.position_names[:2]) == (["drive"], ["hinge", "crate.x"])


def test_a_masked_reset_leaves_the_others_as_they_would_be(pole):
    batch, undisturbed = realgap.Batch(pole, 11, threads=1), realgap.Batch(pole, 11, threads=2)
    controls, mask, start = np.linspace(-1, 1, 11)[:, None], np.arange(11) % 3 == 0, batch.positions
    for own in (batch, undisturbed):
        own.step(controls, 50)
    batch.reset(mask)
    assert (batch.positions[mask] == start[mask]).all()
    assert not batch.efforts[mask].any() and not batch.contact_forces[mask].any()
    assert (batch.efforts[~mask] == undisturbed.efforts[~mask]).all()
    for own in (batch, undisturbed):
        own.step(controls, 50)
    assert (batch.positions[~mask] == undisturbed.positions[~mask]).all()


def test_a_world_starts_from_a_given_state_and_one_that_blows_up_stays_alone():
    batch = realgap.Batch("spin", 2)
    velocities = np.array([[1.0, 0, 0, 0, 0, 0], [0, 0, 0, 1e300, 1e300, 0]])
    batch.reset(velocities=velocities)
    batch.step(steps=100)
    assert batch.positions[0, 0] == pytest.approx(100 * batch.dt)
    assert np.isnan(batch.positions[1]).any()
    batch.reset([False, True], positions=np.array([[np.nan] * 7, [0, 0, 5, 1, 0, 0, 0]]))
    batch.step()
    assert batch.positions[1, 2] == pytest.approx(5)


def test_draws_have_the_spread_of_the_fit(two_link, fit):
    batch = realgap.Batch(two_link, 400, params=fit)
    assert batch.get("actuator.latency")[0] == fit.fitted["actuator.latency"]
    batch.randomise(0)
    drawn, (low, high) = batch.get("actuator.latency"), fit.intervals["actuator.latency"]
    assert 0.9 < ((low < drawn) & (drawn < high)).mean() < 1
    with pytest.raises(realgap.InputError, match="ranges"):
        realgap.Batch(two_link).randomise()


@pytest.mark.parametrize(
    "mistake",
    [
        lambda batch: batch.step(np.zeros((1, 2))),
        lambda batch: batch.step(np.zeros(2)),
        lambda batch: batch.step([[0], [np.nan]]),
        lambda batch: batch.step([[0], [1j]]),
        lambda batch: batch.step([["a"], ["b"]]),
        lambda batch: batch.step(steps=-1),
        lambda batch: batch.reset([0, 1]),
        lambda batch: batch.reset([True]),
        lambda batch: batch.reset(velocities=np.full((2, 7), np.inf)),
        lambda batch: batch.set("friction", [0.1, 0.2, 0.3]),
        lambda batch: batch.set("friction", [0.1, np.nan]),
        lambda batch: batch.set("frction", 0.1),
        lambda batch: batch.set("dt", "fast"),
        lambda batch: realgap.Batch("slide", 0),
        lambda batch: realgap.Batch("slide", 10**9),
        lambda batch: realgap.Batch("slide", 1000, "pybullet"),
        lambda batch: realgap.Batch("slide", threads=0),
        lambda batch: realgap.Batch("absent.xml"),
    ],
)
def test_a_mistake_raises_and_changes_nothing(pole, mistake):
    batch = realgap.Batch(pole, 2)
    batch.step(np.ones((2, 1)), 10)
    before = batch.positions
    with pytest.raises(realgap.InputError):
        mistake(batch)
    assert (batch.positions == before).all()


def test_other_threads_run_while_it_steps():
    batch, began, ticks = realgap.Batch("tower", 256, threads=1), threading.Event(), 0
    worker = threading.Thread(target=lambda: (began.set(), batch.step(steps=16)))
    worker.start()
    began.wait()
    while worker.is_alive():
        worker.join(0.001)
        ticks += 1
    assert ticks > 10
