//! A whole scene as MJCF. The `mujoco` engine is built from the same translation.

use realgap_model::{
    Binder, Collider, Inertia, JointKind, Material, Pose, Scene, Shape, ShapePair, Turning, Values,
    Vector, flatten,
};

use super::files::{CONE_SIDES, Export, Meshes, Operation, distinct};
use super::mujoco_bounce::bouncing;
use super::mujoco_couplings::{Couplings, limited};
use super::mujoco_motors::{Motors, RIGID_SOLIMP};
use super::mujoco_settings::Settings;
use super::xml::{Element, element, placed};

/// Collision bits for parts that could hit themselves. The next bit is shared by all other parts.
const OWN_BITS: usize = 30;
/// The most pairs of geoms that are tested one by one, with no broad phase.
const MAX_LISTED_PAIRS: usize = 100;

/// The scene as an MJCF model called `name`, with the step `dt` in s and the `mujoco.` settings
/// among `values`.
///
/// Control i is the command of motor i. A servo's activation is the integral of its command, so
/// start it at its joint's position. Fixed bodies become frames, and their mass goes to the body
/// that carries them, unless the scene came from MJCF. `user` on a body or geom is the index of its
/// body in the scene. A contact with restitution is a spring that rebounds as much. A moment of
/// inertia that is above the sum of the other two, which MuJoCo refuses, is lowered to that sum.
pub fn to_mjcf(scene: &Scene, dt: f64, values: &Values, name: &str) -> Export {
    write(scene, None, dt, values, name, false)
}

/// The same for people to use: with a keyframe `start` and speed limits, and with a PD servo's
/// control being its target position.
pub fn to_mjcf_with(
    scene: &Scene,
    operation: &Operation,
    dt: f64,
    values: &Values,
    name: &str,
) -> Export {
    write(scene, Some(operation), dt, values, name, false)
}

/// The same model, tuned for a scene that nobody will add to. If it is small, every pair of geoms
/// is listed and the broad phase is off, which saves MuJoCo a tenth of its time.
pub fn to_closed_mjcf(scene: &Scene, dt: f64, values: &Values) -> Export {
    let is_small = scene.touching_shapes().nth(MAX_LISTED_PAIRS).is_none();
    write(scene, None, dt, values, "realgap", is_small)
}

fn keeps_fixed_bodies(scene: &Scene) -> bool {
    scene.origin.is_some() || scene.fluid.is_some() || !scene.gravity_compensation.is_empty()
}

/// The mass properties that each body has in the MJCF of a scene.
pub fn exported_inertias(scene: &Scene) -> Vec<Inertia> {
    if keeps_fixed_bodies(scene) {
        scene.bodies.iter().map(|body| body.inertia).collect()
    } else {
        scene.welded_inertias()
    }
}

/// The nearest moments below these that MuJoCo's compiler takes, with room for its rounding.
fn balanced(moments: Vector) -> Vector {
    let moments = moments.map(|own| own.max(0.0));
    moments.map(|own| own.min((moments.sum() - own) * (1.0 - 1e-12)))
}

fn body_pairs(scene: &Scene) -> impl Iterator<Item = (usize, usize)> {
    (0..scene.bodies.len()).flat_map(|b| (0..b).map(move |a| (a, b)))
}

fn write(
    scene: &Scene,
    operation: Option<&Operation>,
    dt: f64,
    values: &Values,
    name: &str,
    list_all_pairs: bool,
) -> Export {
    let settings = Settings::read(&mut Binder::new(values));
    let joints = distinct(scene.bodies.iter().map(|body| &body.joint.name));
    // MuJoCo has a body of that name already.
    let names = distinct(
        [&"world".to_owned()].into_iter().chain(scene.bodies.iter().map(|body| &body.name)),
    );
    let mut writer = Writer {
        scene,
        bodies: names[1..].into(),
        couplings: Couplings::new(scene, &joints),
        joints,
        inertias: exported_inertias(scene),
        keeps_fixed_bodies: keeps_fixed_bodies(scene),
        jointed_parts: realgap_model::jointed_parts(scene),
        list_all_pairs: list_all_pairs || scene.touching_within_parts().next().is_some(),
        meshes: Meshes::named(name),
        written: Vec::new(),
        contact: (dt, &settings),
    };
    let motors = Motors::new(scene, operation, dt, &settings, &writer.joints);
    let flywheels = motors.flywheels.len();
    let world = element("worldbody").children(writer.children_of(None)).children(motors.flywheels);

    // Limits, dry friction and gears are as rigid as the step allows.
    let rigid = format!("{} 1", 2.0 * dt);
    let defaults = element("default")
        .child(writer.with_softness(
            with_friction(element("geom"), scene.material, scene.turning, &[0, 1, 2]),
            scene.material,
        ))
        .child(
            element("joint")
                .with("solreflimit", &rigid)
                .with("solimplimit", RIGID_SOLIMP)
                .with("solreffriction", &rigid)
                .with("solimpfriction", RIGID_SOLIMP),
        )
        .child(element("equality").with("solref", &rigid).with("solimp", RIGID_SOLIMP));
    // A massless body is given the least that MuJoCo takes. In a fluid it must also be tiny.
    let [least_mass, least_inertia] =
        if scene.fluid.is_some() { ["1e-6", "2e-15"] } else { ["1e-12", "1e-14"] };
    let compiler = element("compiler")
        .with("angle", "radian")
        .with("inertiafromgeom", false)
        .with("boundmass", least_mass)
        .with("boundinertia", least_inertia);
    let meshes = writer
        .meshes
        .files
        .iter()
        .map(|(file, _)| element("mesh").with("name", file).with("file", file));
    let mut option =
        settings.option.clone().with("timestep", dt).numbers("gravity", &scene.gravity);
    if let Some(fluid) = scene.fluid {
        option = option
            .with("density", fluid.density)
            .with("viscosity", fluid.viscosity)
            .numbers("wind", &fluid.wind);
    }
    let mut model = element("mujoco")
        .with("model", name)
        .child(compiler)
        .child(option)
        .child(defaults)
        .child(element("asset").children(meshes))
        .child(world)
        .child(element("contact").children(writer.contact_rules()))
        .child(element("equality").children(writer.gears()).children(writer.couplings.equalities));
    if !motors.tendons.is_empty() {
        // The solver's tolerance scales with the mean inertia, which flywheels would swamp.
        model = model.child(element("statistic").with("meaninertia", 1));
    }
    let model =
        model.child(element("tendon").children(motors.tendons).children(writer.couplings.tendons));
    let mut model = model.child(element("actuator").children(motors.actuators));
    if let Some(Operation { start, .. }) = operation.filter(|own| !own.start.is_empty()) {
        let (mut positions, mut velocities) =
            flatten(&Vec::from_iter(writer.written.iter().map(|&body| start[body])));
        [&mut positions, &mut velocities]
            .into_iter()
            .for_each(|own| own.resize(own.len() + flywheels, 0.0));
        let lists = [
            ("qpos", positions),
            ("qvel", velocities),
            ("act", motors.activations),
            ("ctrl", motors.controls),
        ];
        let key = lists
            .iter()
            .filter(|own| !own.1.is_empty())
            .fold(element("key").with("name", "start"), |key, (name, own)| key.numbers(name, own));
        model = model.child(element("keyframe").child(key));
    }
    Export { text: model.to_string(), meshes: writer.meshes.files }
}

struct Writer<'a> {
    scene: &'a Scene,
    bodies: Vec<String>,
    joints: Vec<String>,
    inertias: Vec<Inertia>,
    jointed_parts: Vec<usize>,
    list_all_pairs: bool,
    keeps_fixed_bodies: bool,
    couplings: Couplings,
    meshes: Meshes,
    /// The bodies so far, in MuJoCo's order.
    written: Vec<usize>,
    /// The step, and the settings of contacts that do not bounce.
    contact: (f64, &'a Settings),
}

impl Writer<'_> {
    fn children_of(&mut self, parent: Option<usize>) -> Vec<Element> {
        let bodies = &self.scene.bodies;
        (0..bodies.len())
            .filter(|&index| bodies[index].parent == parent)
            .map(|index| self.body(index))
            .collect()
    }

    fn body(&mut self, index: usize) -> Element {
        let body = &self.scene.bodies[index];
        self.written.push(index);
        let holder = match self.joint(index) {
            None if !self.keeps_fixed_bodies => element("frame"),
            joint => {
                let inertia = &self.inertias[index];
                let (moments, body_from_principal) = inertia.principal();
                let inertial = placed(
                    element("inertial"),
                    &Pose::from_parts(inertia.centre.into(), body_from_principal),
                )
                .with("mass", inertia.mass)
                .numbers("diaginertia", &balanced(moments));
                let mut holder =
                    element("body").with("user", index).child(inertial).children(joint);
                if let Some(share) = self.scene.gravity_compensation.get(&index) {
                    holder = holder.with("gravcomp", share);
                }
                holder
            }
        };
        placed(holder.with("name", &self.bodies[index]), &body.parent_from_body)
            .children((0..body.colliders.len()).map(|collider| self.geom(index, collider)))
            .children(std::mem::take(&mut self.couplings.sites[index]))
            .children(self.children_of(Some(index)))
    }

    fn joint(&self, index: usize) -> Option<Element> {
        let (joint, name) = (&self.scene.bodies[index].joint, &self.joints[index]);
        let (word, axis) = match joint.kind {
            JointKind::Fixed => return None,
            JointKind::Free => return Some(element("freejoint").with("name", name)),
            JointKind::Ball => ("ball", Vector::z()),
            JointKind::Revolute(axis) => ("hinge", axis),
            JointKind::Prismatic(axis) => ("slide", axis),
        };
        let mut element = element("joint")
            .with("name", name)
            .with("type", word)
            .numbers("axis", &axis)
            .with("armature", joint.armature)
            .with("damping", joint.damping)
            .with("frictionloss", joint.friction);
        if joint.stiffness != 0.0 {
            element =
                element.with("stiffness", joint.stiffness).with("springref", joint.spring_rest);
        }
        let limits = joint
            .limits
            .map(|[low, high]| [if joint.kind == JointKind::Ball { 0.0 } else { low }, high]);
        Some(limited(element, limits, joint.limit_softness))
    }

    fn geom_name(&self, body: usize, collider: usize) -> String {
        format!("{}:{collider}", self.bodies[body])
    }

    fn geom(&mut self, body: usize, collider: usize) -> Element {
        let Collider { shape, body_from_shape, .. } = &self.scene.bodies[body].colliders[collider];
        let geom =
            placed(element("geom").with("name", self.geom_name(body, collider)), body_from_shape)
                .with("user", body);
        let (own, hits) = match self.own_bit(body) {
            _ if self.list_all_pairs => (0, 0),
            Some(bit) => (1 << bit, i32::MAX ^ (1 << bit)),
            None => (1 << OWN_BITS, i32::MAX),
        };
        let geom = geom.with("contype", own).with("conaffinity", hits);
        let sized =
            |geom: Element, word, size: &[f64]| geom.with("type", word).numbers("size", size);
        match *shape {
            Shape::Plane => sized(geom, "plane", &[0.0, 0.0, 1.0]),
            Shape::Box { half_extents, rounding } => {
                sized(geom, "box", half_extents.add_scalar(-rounding).as_slice())
                    .with("margin", rounding)
            }
            Shape::Ellipsoid { radii } => sized(geom, "ellipsoid", radii.as_slice()),
            Shape::Sphere { radius } => sized(geom, "sphere", &[radius]),
            Shape::Capsule { half_length, radius } => {
                sized(geom, "capsule", &[radius, half_length])
            }
            Shape::Cylinder { half_length, radius } => {
                sized(geom, "cylinder", &[radius, half_length])
            }
            Shape::Cone { .. } => {
                geom.with("type", "mesh").with("mesh", self.meshes.add(&shape.faceted(CONE_SIDES)))
            }
            Shape::Hull(ref hull) => geom.with("type", "mesh").with("mesh", self.meshes.add(hull)),
        }
    }

    fn own_bit(&self, body: usize) -> Option<usize> {
        self.jointed_parts
            .binary_search(&self.scene.bodies[body].part)
            .ok()
            .filter(|&rank| rank < OWN_BITS)
    }

    /// A `<pair>` for geoms whose material is not the default, and an `<exclude>` for the bodies
    /// of a part that has no collision bit to keep them apart.
    fn contact_rules(&self) -> Vec<Element> {
        let Scene { bodies, material: usual, turning, .. } = self.scene;
        let carrier =
            |body| self.scene.carrier(body).0.map_or("world", |index| &self.bodies[index]);
        let needs_exclusion = |&(a, b): &(usize, usize)| {
            !self.list_all_pairs
                && bodies[a].part == bodies[b].part
                && self.own_bit(a).is_none()
                && carrier(a) != carrier(b)
        };
        let exclusion =
            |(a, b)| element("exclude").with("body1", carrier(a)).with("body2", carrier(b));
        let listed = self
            .scene
            .touching_shapes()
            .filter(|own| self.list_all_pairs || (own.material, own.turning) != (*usual, *turning));
        body_pairs(self.scene)
            .filter(needs_exclusion)
            .map(exclusion)
            .chain(listed.map(|own| self.pair(own)))
            .collect()
    }

    fn pair(&self, ShapePair { shapes, material, turning, law }: ShapePair) -> Element {
        let [first, second] = shapes.map(|(body, collider)| self.geom_name(body, collider));
        let roundings: f64 = shapes
            .iter()
            .map(|&(body, own)| rounding(&self.scene.bodies[body].colliders[own]))
            .sum();
        let pair = element("pair")
            .with("geom1", first)
            .with("geom2", second)
            .with("margin", roundings + law.map_or(0.0, |law| law.margin));
        let pair = with_friction(pair, material, turning, &[0, 0, 1, 2, 2]);
        match law.filter(|_| material.restitution == 0.0) {
            Some(law) => {
                pair.numbers("solref", &law.softness.solref).numbers("solimp", &law.softness.solimp)
            }
            None => self.with_softness(pair, material),
        }
    }

    fn with_softness(&self, contact: Element, material: Material) -> Element {
        let (dt, Settings { solref, solimp, .. }) = self.contact;
        if material.restitution > 0.0 {
            bouncing(contact, material.restitution, dt)
        } else {
            contact.with("solref", solref).with("solimp", solimp)
        }
    }

    fn gears(&self) -> impl Iterator<Item = Element> {
        self.scene.bodies.iter().zip(&self.joints).filter_map(|(body, name)| {
            let mimic = body.joint.mimic?;
            Some(
                element("joint")
                    .with("joint1", name)
                    .with("joint2", &self.joints[mimic.leader])
                    .numbers("polycoef", &[mimic.offset, mimic.multiplier, 0.0, 0.0, 0.0]),
            )
        })
    }
}

/// `order` picks from sliding, spinning and rolling friction. A geom takes each once, and a pair one
/// for each axis of its contact.
fn with_friction(
    contact: Element,
    material: Material,
    turning: Turning,
    order: &[usize],
) -> Element {
    let friction = [material.friction, turning.spinning, turning.rolling];
    let Some(last) = friction.iter().rposition(|own| *own > 0.0) else {
        return contact.with("condim", 1);
    };
    contact.with("condim", [3, 4, 6][last]).numbers("friction", order.iter().map(|&k| &friction[k]))
}

/// A rounded box is its core, with contact beginning at this margin.
fn rounding(collider: &Collider) -> f64 {
    match collider.shape {
        Shape::Box { rounding, .. } => rounding,
        _ => 0.0,
    }
}
