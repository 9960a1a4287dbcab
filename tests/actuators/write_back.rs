//! The fit in a copy of the user's own model, and in the generated ones.

use crate::arm::{Arm, URDF};
use crate::common::{Lab, assert_has};
use crate::{fit_in, pooled};

/// The error that the report states for the copy is that of the same scenario with the copy as its model.
fn assert_stated_error(lab: &Lab) -> String {
    let copy = fit_in(lab, "fit").written_back.remove(0);
    let summary =
        lab.summary(&format!("run s.toml -e pgs --runs held-out --model 'fit/{}'", copy.file));
    let (found, stated) = (pooled(&summary, "nominal", "rms"), copy.errors[0].exported.unwrap());
    assert!((found / stated - 1.0).abs() < 0.03, "{found} is not {stated}");
    lab.read(&format!("fit/{}", copy.file))
}

#[test]
fn a_urdf_keeps_all_but_the_fitted_numbers_and_names_what_it_cannot_hold() {
    let lab = Arm(&["link-mass", "delay"]).logged(4);
    lab.write("robot/urdf/arm.urdf", URDF.replace('\n', "\r\n"));
    let said = lab.says("calibrate s.toml --effects link-mass,delay --out fit");
    assert_has(
        &said,
        &["model/s/fitted/urdf/arm.urdf", "cannot hold joint.*.armature and actuator.latency"],
    );
    let copy = assert_stated_error(&lab);
    let is_of_values = |line: &&str| {
        ["<origin", "<mass", "<inertia ", "<dynamics"].iter().any(|own| line.contains(own))
    };
    assert!(
        URDF.lines()
            .filter(|own| !is_of_values(own))
            .eq(copy.lines().filter(|own| !is_of_values(own)))
    );
    assert_has(&copy, &["/> <!-- weighed -->\r\n", "type=\"revolute\">\r\n    <dynamics damping="]);
    assert_eq!(lab.read("fit/model/s/fitted/meshes/upper.stl"), lab.read("robot/meshes/upper.stl"));
}

const SCENE: &str = "\u{feff}<mujoco>\n  <!-- the scene -->\n  <compiler inertiafromgeom='true'/>\n  <option timestep='0.001'/>\n  <default><joint damping='0.4' axis='0 1 0'/></default>\n  <include file='parts/arm.xml'/>\n</mujoco>\n";
/// The same arm with masses from its geoms, a default class, a frame and a joint's `ref`, in degrees.
const PARTS: &str = r#"<mujoco><worldbody>
  <body name="upper"><joint name="shoulder"/>
    <geom type="capsule" fromto="0 0 0 0 0 -0.3" size="0.03" mass="1.5" contype="0" conaffinity="0"/>
    <frame pos="0 0 -0.3"><body name="lower" euler="0 10 0"><joint name="elbow" ref="10"/>
      <frame pos="0 0 -0.1"><inertial pos="0 0 0" mass="9" fullinertia="1 1 1 0 0 0"/></frame>
      <geom type="capsule" fromto="0 0 0 0 0 -0.24" size="0.03" mass="1" contype="0" conaffinity="0"/>
    </body></frame>
  </body>
</worldbody></mujoco>"#;

#[test]
fn an_mjcf_holds_armature_springs_and_zeros_through_includes_frames_and_defaults() {
    let lab = Arm(&["link-mass", "cable", "bias"]).logged(5);
    lab.write("scene.xml", SCENE);
    lab.write("parts/arm.xml", PARTS);
    lab.write("s.toml", lab.read("s.toml").replace("robot/urdf/arm.urdf", "scene.xml"));
    lab.ok(
        "calibrate s.toml --effects link-mass,cable,bias --set joint.elbow.offset=0.05 --out fit",
    );
    assert_eq!(assert_stated_error(&lab), SCENE.replace(" inertiafromgeom='true'", ""));
    let copy = fit_in(&lab, "fit").written_back.remove(0);
    assert!(copy.lost.is_empty() && copy.errors[0].exported.unwrap() < 1e-3, "{copy:?}");
    assert_has(
        &lab.read("fit/model/s/fitted/parts/arm.xml"),
        &["armature=", "springref=", "ref=\"7.1352"],
    );
}

#[test]
fn generated_models_keep_friction_restitution_speed_limits_and_the_start() {
    let library = realgap::library();
    let values = [("friction", 0.31), ("restitution", 0.4), ("actuator.max_speed", 0.25)]
        .map(|(name, value)| (name.to_owned(), value.into()));
    let scenario = library.scenario("cube-push", None).unwrap();
    let files = std::collections::BTreeMap::from_iter(realgap::calibrate::export_model(
        &scenario,
        &values.clone().into(),
    ));
    assert_has(
        &files["robot.urdf"],
        &["velocity=\"0.25\"", "<lateral_friction value=\"0.31\"/>", "<start joint="],
    );
    let object = files.iter().find(|own| own.0.starts_with("object")).unwrap().1;
    assert_has(object, &["<restitution value=\"0.4\"/>", "<mu1>0.31</mu1>"]);
    assert_has(
        &files["scene.xml"],
        &["ctrlrange=\"-0.25 0.25\"", "friction=\"0.31 ", "<key name=\"start\" qpos="],
    );
}

#[test]
#[ignore = "needs Python"]
fn a_ball_in_plain_mujoco_starts_from_the_keyframe_and_bounces_as_high_as_its_restitution_says() {
    let (lab, library) = (Lab::new(), realgap::library());
    let scenario = library.scenario("bounce", None).unwrap();
    for restitution in [0.2, 0.5, 0.8] {
        let values = [("restitution".to_owned(), restitution.into())].into();
        realgap::calibrate::export_model(&scenario, &values)
            .iter()
            .for_each(|(name, text)| lab.write(name, text));
        let found =
            crate::data_sets::plain_mujoco(&["bounce", lab.path("scene.xml").to_str().unwrap()]);
        assert!((found - restitution).abs() < 0.05, "{found} is not {restitution}");
    }
    let scenario = library.scenario("cube-push", None).unwrap();
    realgap::calibrate::export_model(&scenario, &Default::default())
        .iter()
        .for_each(|(name, text)| lab.write(name, text));
    assert!(
        crate::data_sets::plain_mujoco(&["drift", lab.path("scene.xml").to_str().unwrap()]) < 2e-3
    );
}
