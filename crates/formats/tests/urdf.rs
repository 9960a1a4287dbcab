//! URDF import: structure, meshes, physical sense and damage.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use realgap_formats::{Rating, Robot, Severity, load_hulls};
use realgap_model::{Hull, JointKind, Mimic, Result, Shape, Vector};

const INERTIAL: &str = r#"<inertial><mass value="2"/><inertia ixx="1" ixy="0" ixz="0" iyy="1" iyz="0" izz="1.5"/></inertial>"#;
const CORNERS: [[f32; 3]; 4] = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
const FACES: [[usize; 3]; 4] = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];

fn link(name: &str, inside: &str) -> String {
    format!("<link name=\"{name}\">{inside}</link>\n")
}

/// A joint named after its child.
fn joint(kind: &str, parent: &str, child: &str, inside: &str) -> String {
    format!(
        "<joint name=\"{child}\" type=\"{kind}\"><parent link=\"{parent}\"/><child link=\"{child}\"/>{inside}</joint>\n"
    )
}

fn urdf(elements: &[String]) -> String {
    format!("<robot name=\"toy\">\n{}</robot>\n", elements.concat())
}

/// A base with the chain a, b, c, written children first.
fn arm() -> String {
    urdf(&[
        link("c", INERTIAL),
        link("b", ""),
        link(
            "a",
            &format!(
                "{INERTIAL}<visual><geometry><mesh filename=\"absent.dae\"/></geometry></visual>"
            ),
        ),
        link(
            "base",
            r#"<collision><geometry><capsule radius="0.1" length="0.4"/></geometry></collision>"#,
        ),
        joint("continuous", "b", "c", r#"<mimic joint="b" multiplier="3" offset="1"/>"#),
        joint("continuous", "a", "b", r#"<mimic joint="a" multiplier="2" offset="0.5"/>"#),
        joint(
            "revolute",
            "base",
            "a",
            r#"<origin xyz="0 0 1"/><axis xyz="0 0 2"/><limit lower="-1" upper="1" effort="9" velocity="0"/>"#,
        ),
    ])
}

fn parse(text: &str) -> Result<Robot> {
    Robot::parse(text, Path::new("toy.urdf"))
}

/// A tetrahedron as binary STL whose header starts like an ASCII one.
fn stl() -> Vec<u8> {
    let mut bytes = format!("{:80}", "solid part\n").into_bytes();
    bytes.extend(4u32.to_le_bytes());
    for face in FACES {
        bytes.extend([0; 12]);
        bytes.extend(face.iter().flat_map(|&corner| CORNERS[corner]).flat_map(f32::to_le_bytes));
        bytes.extend([0; 2]);
    }
    bytes
}

/// Two tetrahedra as objects of an OBJ file.
fn obj() -> String {
    let object = |name: &str, size: u8| {
        format!(
            "o {name}\nv 0 0 0\nv {size} 0 0\nv 0 {size} 0\nv 0 0 {size}\nf -4 -2 -3\nf -4 -3 -1\nf -4 -1 -2\nf -3 -2 -1\n"
        )
    };
    object("small", 1) + &object("large", 2)
}

/// A tetrahedron in cm, doubled, turned a quarter about z, then moved 100 along x.
const DAE: &str = r##"<COLLADA><asset><unit meter="0.01"/></asset>
<library_geometries><geometry id="g"><mesh><source id="s"><float_array>0 0 0 10 0 0 0 10 0 0 0 10</float_array></source>
<vertices><input semantic="POSITION" source="#s"/></vertices></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="v"><node><translate>100 0 0</translate><rotate>0 0 1 90</rotate>
<node><scale>2 2 2</scale><instance_geometry url="#g"/></node></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#v"/></scene></COLLADA>"##;

fn hulls(name: &str, content: impl AsRef<[u8]>) -> Result<Vec<Arc<Hull>>> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    load_hulls(&folder.path().join(name), Vector::repeat(1.0), Default::default())
}

fn far_corner(hull: &Hull) -> Vector {
    hull.vertices.iter().fold(Vector::repeat(f64::MIN), |far, vertex| far.sup(vertex))
}

#[test]
fn links_become_bodies_parents_first_and_mimic_chains_are_resolved() {
    let robot = parse(&arm()).unwrap();
    let tree: Vec<_> = robot.bodies.iter().map(|body| (&body.name[..], body.parent)).collect();
    assert_eq!(tree, [("base", None), ("a", Some(0)), ("b", Some(1)), ("c", Some(2))]);
    assert_eq!((robot.movable_joints(), robot.total_mass()), (3, 4.0));
    assert_eq!(
        robot.bodies[0].colliders[0].shape,
        Shape::Capsule { half_length: 0.2, radius: 0.1 }
    );
    assert_eq!(robot.bodies[1].joint.kind, JointKind::Revolute(Vector::z()));
    assert_eq!([1, 2].map(|body| robot.bodies[body].joint.limits), [Some([-1.0, 1.0]), None]);
    assert_eq!(
        robot.ratings[1],
        Rating { max_effort: Some(9.0), max_speed: None, ..Rating::default() }
    );
    assert_eq!(
        robot.bodies[3].joint.mimic,
        Some(Mimic { leader: 1, multiplier: 6.0, offset: 2.5 })
    );
    assert_eq!(robot.problems, []);
    let resaved = parse(&format!("\u{feff}{}", arm().replace('\n', "\r\n"))).unwrap();
    assert_eq!(Robot { source: robot.source.clone(), ..resaved }, robot);
}

#[test]
fn a_floating_joint_gives_a_free_body_without_a_parent() {
    let floating = joint("floating", "world", "a", r#"<origin xyz="0 0 1"/>"#);
    let body =
        parse(&urdf(&[link("world", ""), link("a", INERTIAL), floating])).unwrap().bodies.remove(1);
    assert_eq!(
        (body.joint.kind, body.parent, body.parent_from_body.translation.z),
        (JointKind::Free, None, 1.0)
    );
}

#[test]
fn impossible_inertias_are_named_and_only_unusable_ones_stop_a_run() {
    for (text, words, stops_a_run) in [
        (arm().replace("1.5", "3"), "link `c`: its inertia breaks the triangle inequality", false),
        (arm().replace("1.5", "-1"), "link `c`: its inertia is not positive definite", true),
        (arm().replacen(INERTIAL, "", 1), "joint `c` moves no mass", true),
    ] {
        let problem = parse(&text).unwrap().problems.pop().unwrap();
        assert!(
            problem.message.contains(words)
                && (problem.severity == Severity::StopsARun) == stops_a_run,
            "{problem:?}"
        );
    }
}

#[test]
fn damage_is_named_with_its_line() {
    for (text, words) in [
        (
            arm().replace("value=\"2\"", "value=\"-2\""),
            "toy.urdf:2: link `c`: <mass value=\"-2\"> is negative",
        ),
        (
            arm().replace("0 0 1", "0 NaN 1"),
            "toy.urdf:8: joint `a`: <origin xyz=\"0 NaN 1\"> is not a number",
        ),
        (arm().replace("0 0 2", "0 0 0"), "toy.urdf:8: joint `a`: its axis is zero"),
        (
            arm().replace("parent link=\"base\"", "parent link=\"c\""),
            "toy.urdf:8: joint `a`: closes a cycle",
        ),
        (arm().replace("parent link=\"base\"", "parent link=\"bass\""), "did you mean `base`"),
        (arm().replace("mimic joint=\"a\"", "mimic joint=\"c\""), "round a cycle"),
        (arm().replace("</robot>", ""), "cut off"),
        (urdf(&[link("a", ""), link("b", "")]), "toy.urdf:3: no joint connects"),
        (urdf(&vec![link("a", ""); 2001]), "limit of 2000 links"),
    ] {
        let message = parse(&text).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn meshes_are_found_scaled_and_shared_and_a_missing_one_stops_contact() {
    let folder = tempfile::tempdir().unwrap();
    let package = folder.path().join("toy_description");
    fs::create_dir_all(package.join("urdf")).unwrap();
    fs::write(package.join("part.STL"), stl()).unwrap();
    let absolute = format!("file://{}/part.STL", package.display());
    let names = [
        "package://toy_description/part.STL",
        "package://renamed/part.STL",
        "../part.STL",
        &absolute,
        "absent.stl",
    ];
    let collisions = names.map(|name| format!("<collision><geometry><mesh filename=\"{name}\" scale=\"1 2 3\"/></geometry></collision>"));
    let robot =
        Robot::parse(&urdf(&[link("a", &collisions.concat())]), &package.join("urdf/toy.urdf"))
            .unwrap();
    let shapes: Vec<_> = robot.bodies[0].colliders.iter().map(|collider| &collider.shape).collect();
    let [Shape::Hull(first), Shape::Hull(second), _, _] = shapes[..] else { panic!("{shapes:?}") };
    assert!(Arc::ptr_eq(first, second));
    assert!((far_corner(first) - Vector::new(1.0, 2.0, 3.0)).norm() < 1e-12);
    assert!(
        robot.problems[0].severity == Severity::StopsContact
            && robot.problems[0].message.contains("`absent.stl` is missing")
    );
}

#[test]
fn obj_objects_are_separate_hulls_and_dae_nodes_are_placed() {
    let sizes: Vec<_> =
        hulls("m.obj", obj()).unwrap().iter().map(|hull| far_corner(hull).x.round()).collect();
    assert_eq!(sizes, [1.0, 2.0]);
    assert!(
        (far_corner(&hulls("m.dae", DAE).unwrap()[0]) - Vector::new(1.0, 0.2, 0.2)).norm() < 1e-12
    );
    assert!(hulls("m.stl", &stl()[..200]).unwrap_err().to_string().contains("cut off"));
    assert!(
        hulls("m.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nf 1 2 4 3\n")
            .unwrap_err()
            .to_string()
            .contains("no finite volume")
    );
}

#[test]
fn no_change_of_one_byte_causes_a_panic_or_a_senseless_result() {
    for (name, original) in [
        ("urdf", arm().into_bytes()),
        ("m.stl", stl()),
        ("m.obj", obj().into_bytes()),
        ("m.dae", DAE.into()),
    ] {
        for (at, byte) in (0..original.len()).flat_map(|at| b"-9e <\xff".map(|byte| (at, byte))) {
            let mut bytes = original.clone();
            bytes[at] = byte;
            if name == "urdf" {
                assert!(
                    parse(&String::from_utf8_lossy(&bytes))
                        .iter()
                        .all(|robot| robot.total_mass() >= 0.0)
                );
            } else {
                assert!(
                    hulls(name, bytes)
                        .iter()
                        .flatten()
                        .all(|hull| far_corner(hull).norm().is_finite())
                );
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn real_robots_load_as_their_sources_table_says() {
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    let table = fs::read_to_string(shared.join("samples/urdf/SOURCES.tsv")).unwrap();
    assert!(table.lines().count() > 3);
    for row in table.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>()) {
        let robot = Robot::load(&shared.join("samples/urdf").join(row[0])).unwrap();
        let joints: usize = row[5].split(' ').filter_map(|word| word.parse::<usize>().ok()).sum();
        assert_eq!(
            (robot.bodies.len().to_string(), robot.movable_joints()),
            (row[4].into(), joints)
        );
        assert_eq!(format!("{:.3}", robot.total_mass()), row[6]);
        let count =
            |words| robot.problems.iter().filter(|problem| problem.message.contains(words)).count();
        assert_eq!(
            count("triangle inequality"),
            if row[9].contains("triangle") { 2 } else { 0 },
            "{:?}",
            robot.problems
        );
        assert_eq!(count("is missing") > 0, row[7].contains("left out"));
        assert_eq!(
            robot.problems.iter().filter(|problem| problem.severity != Severity::Warning).count(),
            count("is missing"),
            "{:?}",
            robot.problems
        );
    }
    let arm = Robot::load(
        &shared.join("data/collins2019/Software/kinova_description/urdf/m1n6s300.urdf"),
    )
    .unwrap();
    assert!(
        arm.problems.iter().all(|problem| problem.severity == Severity::Warning),
        "{:?}",
        arm.problems
    );
    assert!(
        arm.bodies
            .iter()
            .flat_map(|body| &body.colliders)
            .any(|collider| matches!(collider.shape, Shape::Hull(_)))
    );
}

#[test]
fn of_two_origins_the_first_counts_and_the_second_is_named() {
    let text = arm().replacen("<parent", r#"<origin xyz="0 0 7"/><origin xyz="0 0 9"/><parent"#, 1);
    let robot = parse(&text).unwrap();
    assert!(robot.bodies.iter().any(|body| body.parent_from_body.translation.z == 7.0));
    assert!(robot.problems.iter().any(|own| own.message.contains("its second <origin>")));
}

#[test]
fn no_mutation_of_a_urdf_makes_its_reader_panic_or_give_a_senseless_robot() {
    use rand::{RngExt, SeedableRng};
    let (mut random, mut read) = (rand_chacha::ChaCha8Rng::seed_from_u64(3), 0);
    let insertions = ["<", ">", "/", "\"", "&", "-", "e308", "NaN", "0 ", "é", "<!--", "</link>"];
    for _ in 0..5000 {
        let mut text = Vec::from_iter(arm().chars());
        let at = random.random_range(0..text.len());
        let end = text.len().min(at + random.random_range(0..3) * random.random_range(0..20));
        let insertion = insertions.get(random.random_range(0..16)).unwrap_or(&"");
        text.splice(at..end, insertion.chars());
        if let Ok(robot) = parse(&String::from_iter(text)) {
            assert!(robot.total_mass() >= 0.0);
            assert!(robot.bodies.iter().enumerate().all(|(own, body)| body.parent < Some(own)));
            read += 1;
        }
    }
    assert!(read > 100);
}
