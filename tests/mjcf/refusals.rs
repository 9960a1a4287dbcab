//! Files that are damaged, or that hold physics which realgap does not have.

use crate::common::{Lab, assert_has};

/// A model whose line 3 is within a body, and whose line 5 is a section.
fn model(within: &str, section: &str) -> String {
    format!(
        "<mujoco>\n<worldbody><body name='b'><joint name='j'/><geom size='1'/><site name='s'/>\n{within}\n</body></worldbody>\n{section}\n</mujoco>"
    )
}

#[test]
fn each_fault_is_named_with_its_file_and_line() {
    let lab = Lab::new();
    lab.write("parts/again.xml", "<mujoco>\n\n<include file='m.xml'/></mujoco>");
    let mesh = "<asset><mesh file='absent.stl'/></asset>";
    for (within, section, expected) in [
        ("", "<include file='parts/again.xml'/>", ["again.xml:3", "cycle"]),
        ("", "<include file='nowhere.xml'/>", ["m.xml:5", "`nowhere.xml` is missing"]),
        ("<geom type='mesh' mesh='absent'/>", mesh, ["m.xml:5", "absent.stl` is missing"]),
        ("<geom type='mesh' mesh='abcent'/>", mesh, ["m.xml:3", "did you mean `absent`"]),
        (
            "<geom class='tin'/>",
            "<default><default class='thin'/></default>",
            ["m.xml:3", "unknown class `tin`; did you mean `thin`"],
        ),
        ("<geom size='nan'/>", "", ["m.xml:3", "`nan`"]),
        ("<geom type='box' size='1'/>", "", ["m.xml:3", "3 positive sizes"]),
        ("<geom size='1' quat='0 0 0 0'/>", "", ["m.xml:3", "not an orientation"]),
        ("<joint name='j'/>", "", ["m.xml:3", "another joint"]),
        ("<geom type='hfield'/>", "", ["m.xml:3", "type=\"hfield\" is not supported"]),
        ("<composite type='cable'/>", "", ["m.xml:3", "<composite>"]),
        ("<body><joint/></body>", "", ["m.xml:2", "no mass"]),
        ("", "<default><geom shellinertia='true'/></default>", ["m.xml:5", "shellinertia"]),
        ("", "<actuator><muscle joint='j'/></actuator>", ["m.xml:5", "<muscle>"]),
        ("", "<actuator><general joint='j' dyntype='filter'/></actuator>", ["m.xml:5", "dyntype"]),
        ("", "<actuator><motor site='s'/></actuator>", ["m.xml:5", "site=\"s\""]),
        ("", "<equality><joint joint1='j' polycoef='0 1 2'/></equality>", ["m.xml:5", "polycoef"]),
        ("", "<option><flag override='enable'/></option>", ["m.xml:5", "override"]),
        ("", "<keyframe><key qpos='1 2'/></keyframe>", ["m.xml:5", "qpos has 2 numbers"]),
    ] {
        lab.write("m.xml", model(within, section));
        assert_has(&lab.fails(2, "run m.xml -e pgs"), &expected);
    }
    let whole = model("", "<actuator><motor joint='j'/></actuator>");
    for length in [40, whole.find("</body>").unwrap(), whole.len() - 3] {
        lab.write("m.xml", &whole[..length]);
        assert_has(&lab.fails(2, "inspect m.xml"), &["m.xml:", "cut off"]);
    }
    lab.write("m.xml", model(&"<body>".repeat(100_000), ""));
    assert_has(&lab.fails(2, "inspect m.xml"), &["m.xml:3", "limit of 500"]);
}

#[test]
fn what_is_only_drawn_or_sensed_is_ignored_and_so_is_how_the_file_was_saved() {
    let lab = Lab::new();
    lab.write("m.xml", model("", ""));
    let plain = lab.ok("inspect m.xml --json");
    let dressed = model(
        "<camera/><light/><geom mesh='skin' contype='0' conaffinity='0' mass='0'/><geom type='mesh' mesh='skin' contype='0' conaffinity='0' density='0' rgba='1 0 0 1'/>",
        "<asset><mesh name='skin' file='absent.obj'/><texture file='absent.png'/></asset><visual><map/></visual><sensor><gyro site='s'/></sensor>",
    );
    lab.write(
        "m.xml",
        format!("\u{feff}<?xml version='1.0'?><!-- a -- b -->{}", dressed.replace('\n', "\r\n")),
    );
    assert_eq!(lab.ok("inspect m.xml --json"), plain);
    lab.ok("run m.xml -e pgs");
}
