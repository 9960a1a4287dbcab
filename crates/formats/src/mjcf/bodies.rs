//! `<worldbody>`: the bodies with their joints, geoms and sites.
//!
//! A joint of ours acts at its body's origin, and a body has only one. So a body with several
//! joints, or with one elsewhere, hangs from a chain of massless bodies, one for each joint.

use std::collections::BTreeSet;

use nalgebra::Matrix3;
use realgap_model::{
    Body, Inertia, Joint, JointKind, JointState, Pose, Result, Scene, ShapeId, State, Vector,
};

use super::attributes::{Attributes, Classes};
use super::geom::Geom;
use super::meshes::Meshes;
use super::names::Names;
use super::settings::{PLACEMENT, Settings};
use crate::xml::Element;
use crate::{Problem, Severity};

/// The most bodies, the massless ones included.
const MAX_BODIES: usize = 2000;

/// The model as far as it has been read.
pub struct Draft<'a> {
    pub settings: &'a Settings<'a>,
    pub classes: &'a Classes<'a>,
    pub meshes: Meshes<'a>,
    pub scene: Scene,
    /// The default pose.
    pub rest: State,
    /// For each body, the element that made it.
    pub sources: Vec<&'a Element>,
    /// The body for each of the file's, the world first.
    pub links: Vec<usize>,
    /// For each of those but the world: its element, and its `<inertial>` with the frame that that is in.
    pub link_sources: Vec<(&'a Element, Option<(&'a Element, Pose)>)>,
    /// For each body, the range of all actuators' effort on its joint.
    pub effort_ranges: Vec<Option<[f64; 2]>>,
    /// The bodies whose joint has a `springdamper`, each with that.
    pub tuned_springs: Vec<(usize, [f64; 2])>,
    pub problems: Vec<Problem>,
    pub bodies: Names<'a, usize>,
    pub joints: Names<'a, usize>,
    pub geoms: Names<'a, Vec<ShapeId>>,
    pub sites: Names<'a, (usize, Pose)>,
    /// The geoms that a `<pair>` names.
    paired: BTreeSet<&'a str>,
}

/// An element within a body, seen through any frames around it.
#[derive(Clone, Copy)]
struct Held<'a> {
    element: &'a Element,
    body_from_frame: Pose,
    class: &'a str,
}

impl<'a> Draft<'a> {
    pub fn read(
        root: &'a Element,
        settings: &'a Settings<'a>,
        classes: &'a Classes<'a>,
        meshes: Meshes<'a>,
    ) -> Result<Self> {
        let pairs = root.within("contact").filter(|own| own.tag == "pair");
        let mut draft = Self {
            settings,
            classes,
            meshes,
            scene: Scene {
                gravity: settings.gravity()?,
                fluid: settings.fluid()?,
                ..Scene::default()
            },
            rest: Vec::new(),
            sources: Vec::new(),
            links: vec![0],
            link_sources: Vec::new(),
            effort_ranges: Vec::new(),
            tuned_springs: Vec::new(),
            problems: Vec::new(),
            bodies: Names::new("body").with("world", 0),
            joints: Names::new("joint"),
            geoms: Names::new("geom"),
            sites: Names::new("site"),
            paired: pairs.flat_map(|own| [own.get("geom1"), own.get("geom2")]).flatten().collect(),
        };
        draft.push(root, Body { name: "world".into(), ..Body::default() }, 0.0, None)?;
        let mut held = Vec::new();
        for world in root.all("worldbody") {
            draft.unframe(world, Pose::identity(), "main", &mut held)?;
        }
        if let Some(joint) = held
            .iter()
            .find(|own| ["joint", "freejoint", "inertial"].contains(&&own.element.tag[..]))
        {
            return Err(joint.element.fault("the world cannot have one"));
        }
        draft.fill(0, &held)?;
        let (wanted, bodies) =
            (settings.compiler.number("settotalmass", -1.0)?, &mut draft.scene.bodies);
        let total: f64 = bodies.iter().map(|body| body.inertia.mass).sum();
        if wanted > 0.0 && total > 0.0 {
            bodies.iter_mut().for_each(|body| body.inertia = body.inertia.scaled(wanted / total));
        }
        Ok(draft)
    }

    fn push(
        &mut self,
        source: &'a Element,
        body: Body,
        position: f64,
        effort_range: Option<[f64; 2]>,
    ) -> Result<usize> {
        if self.rest.len() == MAX_BODIES {
            return Err(
                source.fault(format!("more than the limit of {MAX_BODIES} bodies and joints"))
            );
        }
        self.rest.push(body.rest_state().at(position));
        self.scene.bodies.push(body);
        self.sources.push(source);
        self.effort_ranges.push(effort_range);
        Ok(self.rest.len() - 1)
    }

    fn unframe(
        &self,
        holder: &'a Element,
        body_from_frame: Pose,
        class: &'a str,
        held: &mut Vec<Held<'a>>,
    ) -> Result<()> {
        let class = self.classes.named(holder, "childclass", class)?;
        for element in &holder.children {
            match &element.tag[..] {
                "frame" => self.unframe(
                    element,
                    body_from_frame * self.settings.pose(&Attributes::of(element))?,
                    class,
                    held,
                )?,
                "body" | "joint" | "freejoint" | "geom" | "site" | "inertial" => {
                    held.push(Held { element, body_from_frame, class })
                }
                "camera" | "light" => {}
                _ => return Err(element.stray()),
            }
        }
        Ok(())
    }

    fn add_body(
        &mut self,
        Held { element, body_from_frame, class }: Held<'a>,
        parent: usize,
    ) -> Result<()> {
        let own = Attributes::of(element)
            .only(&format!("{PLACEMENT} childclass mocap gravcomp sleep simple fuse"))?;
        let mut held = Vec::new();
        self.unframe(element, Pose::identity(), class, &mut held)?;
        let joints = Vec::from_iter(held.iter().filter(|own| own.element.tag.ends_with("joint")));
        let (mut parent, mut parent_from_body) =
            ((parent > 0).then_some(parent), body_from_frame * self.settings.pose(&own)?);
        let name =
            element.get("name").map_or_else(|| format!("body{}", self.links.len()), String::from);
        for held in &joints {
            let attributes = match &held.element.tag[..] {
                "joint" => self.classes.apply(held.element, "joint", held.class)?,
                _ => Attributes::of(held.element),
            };
            let effort_range = attributes.range("actuatorfrcrange", "actuatorfrclimited")?;
            let tuning =
                attributes.exact("springdamper")?.filter(|[time, ratio]| time.min(*ratio) > 0.0);
            let (joint, anchor, rest) = self.joint(attributes, held.body_from_frame)?;
            if joint.kind == JointKind::Free && (parent.is_some() || joints.len() > 1) {
                return Err(held
                    .element
                    .fault("a free joint must be the only joint of a body in the world"));
            }
            if joint.kind == JointKind::Free
                && joint.armature + joint.damping + joint.friction > 0.0
            {
                parent = Some(self.add_lossy_free_joint(held.element, joint, parent_from_body)?);
                parent_from_body = Pose::identity();
                continue;
            }
            let parent_from_joint =
                parent_from_body * Pose::from(anchor) * joint.kind.displacement(-rest);
            let body = Body {
                name: format!("{name}:{}", joint.name),
                parent,
                parent_from_body: parent_from_joint,
                joint,
                ..Body::default()
            };
            let index = self.push(held.element, body, rest, effort_range)?;
            self.joints.add(held.element, index)?;
            self.tuned_springs.extend(tuning.map(|own| (index, own)));
            (parent, parent_from_body) = (Some(index), Pose::from(-anchor));
        }
        let index = match parent {
            Some(last) if !joints.is_empty() && parent_from_body == Pose::identity() => last,
            _ => {
                self.push(element, Body { parent, parent_from_body, ..Body::default() }, 0.0, None)?
            }
        };
        self.scene.bodies[index].name = name;
        self.links.push(index);
        let inertial = held.iter().rfind(|own| own.element.tag == "inertial");
        self.link_sources.push((element, inertial.map(|own| (own.element, own.body_from_frame))));
        self.bodies.add(element, index)?;
        let compensation = own.number("gravcomp", 0.0)?;
        self.scene
            .gravity_compensation
            .extend((compensation != 0.0).then_some((index, compensation)));
        self.fill(index, &held)
    }

    /// Our free joints have no losses, so this is three slides and a ball, with the same coordinates.
    fn add_lossy_free_joint(
        &mut self,
        element: &'a Element,
        free: Joint,
        world_from_body: Pose,
    ) -> Result<usize> {
        let mut parent = None;
        for (k, axis) in ["x", "y", "z"].into_iter().enumerate() {
            let (name, kind) =
                (format!("{}:{axis}", free.name), JointKind::Prismatic(Vector::ith(k, 1.0)));
            let body = Body {
                name: name.clone(),
                parent,
                joint: Joint { name, kind, ..free.clone() },
                ..Body::default()
            };
            parent = Some(self.push(element, body, world_from_body.translation.vector[k], None)?);
        }
        let ball =
            Body { parent, joint: Joint { kind: JointKind::Ball, ..free }, ..Body::default() };
        let index = self.push(element, ball, 0.0, None)?;
        self.rest[index] =
            JointState::Ball { rotation: world_from_body.rotation, spin: Vector::zeros() };
        self.joints.add(element, index).map(|()| index)
    }

    /// A joint, where on its body it is, and its position in the default pose.
    fn joint(&self, own: Attributes, body_from_frame: Pose) -> Result<(Joint, Vector, f64)> {
        let own = own.only(
            "type pos axis range limited ref stiffness springref armature damping frictionloss margin align \
             springdamper solreflimit solimplimit \
             solreffriction solimpfriction actuatorfrcrange actuatorfrclimited",
        )?;
        let (settings, element) = (self.settings, own.source(""));
        own.word("align", &["auto", "false"])?;
        let word = if element.tag == "freejoint" {
            "free"
        } else {
            own.word("type", &["hinge", "slide", "ball", "free"])?
        };
        let axis = own
            .vector("axis", Vector::z())?
            .try_normalize(1e-14)
            .map(|axis| body_from_frame * axis);
        let axis = || axis.ok_or_else(|| own.source("axis").fault("its axis has no length"));
        let (kind, unit) = match word {
            "hinge" => (JointKind::Revolute(axis()?), settings.angle),
            "slide" => (JointKind::Prismatic(axis()?), 1.0),
            "ball" => (JointKind::Ball, settings.angle),
            _ => (JointKind::Free, 1.0),
        };
        let position = |name| Ok(own.number(name, 0.0)? * unit * f64::from(kind.has_axis()));
        let range = if kind == JointKind::Free { None } else { own.range("range", "limited")? };
        let margin = own.number("margin", 0.0)?;
        let limits = range.filter(|_| settings.has("limit")).map(|[low, high]| {
            [
                if kind == JointKind::Ball { -high } else { low } * unit + margin,
                high * unit - margin,
            ]
        });
        let joint = Joint {
            name: element
                .get("name")
                .map_or_else(|| format!("joint{}", self.rest.len()), String::from),
            kind,
            limits,
            armature: own.amount("armature", 0.0)?,
            damping: settings.amount("damper", &own, "damping")?,
            friction: settings.amount("frictionloss", &own, "frictionloss")?,
            stiffness: settings.amount("spring", &own, "stiffness")?,
            spring_rest: position("springref")?,
            limit_softness: limits.map(|_| own.softness("limit")).transpose()?,
            mimic: None,
        };
        if kind != JointKind::Free {
            let anchor =
                body_from_frame.transform_point(&own.vector("pos", Vector::zeros())?.into());
            return Ok((joint, anchor.coords, position("ref")?));
        }
        if joint.stiffness > 0.0 || own.list("springdamper")?.iter().any(|own| *own > 0.0) {
            return Err(element.unsupported("a spring on a free joint"));
        }
        Ok((joint, Vector::zeros(), 0.0))
    }

    /// Gives a body its mass, its shapes, its sites and the bodies on it.
    fn fill(&mut self, index: usize, held: &[Held<'a>]) -> Result<()> {
        let of_tag =
            |tag: &'static str| held.iter().copied().filter(move |own| own.element.tag == tag);
        let compiler = &self.settings.compiler;
        let stated = of_tag("inertial").next_back().map(|own| self.inertial(own)).transpose()?;
        let weighs_geoms = match compiler.word("inertiafromgeom", &["auto", "true", "false"])? {
            "auto" => stated.is_none(),
            word => word == "true",
        };
        let ([first_group, last_group], mut summed) =
            (compiler.leading("inertiagrouprange", [0.0, 5.0])?, Inertia::default());
        for own in of_tag("geom") {
            let attributes = self.classes.apply(own.element, "geom", own.class)?;
            let geom = Geom::new(attributes, own.body_from_frame, self.settings, &self.meshes)?;
            let mut report = |cause: realgap_model::Error, severity| {
                let problem = Problem { message: cause.to_string(), severity };
                self.problems.extend((!self.problems.contains(&problem)).then_some(problem));
            };
            if weighs_geoms
                && index > 0
                && (first_group..=last_group).contains(&geom.attributes.number("group", 0.0)?)
            {
                match geom.inertia(&mut self.meshes) {
                    Ok(inertia) => summed = summed.joined(&inertia),
                    Err(cause) => report(cause, Severity::StopsARun),
                }
            }
            let colliders = &mut self.scene.bodies[index].colliders;
            let (known, is_paired) = (
                colliders.len(),
                own.element.get("name").is_some_and(|name| self.paired.contains(name)),
            );
            if geom.surface.kind | geom.surface.affinity != 0
                || (is_paired && self.settings.has("contact"))
            {
                match geom.colliders(&mut self.meshes) {
                    Ok(more) => colliders.extend(more),
                    Err(cause) => report(cause, Severity::StopsContact),
                }
            }
            self.geoms.add(own.element, (known..colliders.len()).map(|k| (index, k)).collect())?;
        }
        if index > 0 {
            self.scene.bodies[index].inertia =
                self.bounded(stated.filter(|_| summed.mass == 0.0).unwrap_or(summed), index)?;
        }
        for own in of_tag("site") {
            let attributes = self.classes.apply(own.element, "site", own.class)?;
            let pose = self
                .settings
                .ends(&attributes)?
                .map_or_else(|| self.settings.pose(&attributes), |own| Ok(own.0))?;
            self.sites.add(own.element, (index, own.body_from_frame * pose))?;
        }
        of_tag("body").try_for_each(|own| self.add_body(own, index))
    }

    fn inertial(&self, held: Held) -> Result<Inertia> {
        let own = Attributes::of(held.element)
            .only(&format!("{PLACEMENT} mass diaginertia fullinertia"))?;
        own.required("mass")?;
        let tensor = match own.exact("fullinertia")? {
            Some([xx, yy, zz, xy, xz, yz]) => Matrix3::new(xx, xy, xz, xy, yy, yz, xz, yz, zz),
            None => Matrix3::from_diagonal(&own.vector("diaginertia", Vector::zeros())?),
        };
        let inertia = Inertia { mass: own.amount("mass", 0.0)?, centre: Vector::zeros(), tensor };
        Ok(inertia.transformed(&(held.body_from_frame * self.settings.pose(&own)?)))
    }

    /// Within the compiler's bounds, and balanced if it asks for that.
    fn bounded(&self, inertia: Inertia, body: usize) -> Result<Inertia> {
        let (compiler, (stated, axes)) = (&self.settings.compiler, inertia.principal());
        let least = compiler.amount("boundinertia", 0.0)?;
        if stated.min() < -1e-12 * stated.max() && least == 0.0 {
            return Err(self.sources[body].fault("its body's inertia is not positive definite"));
        }
        let mut moments = stated.map(|own| own.max(least));
        if 2.0 * moments.max() > moments.sum() && compiler.switch("balanceinertia", false)? {
            moments = Vector::repeat(moments.mean());
        }
        let principal = Inertia { tensor: Matrix3::from_diagonal(&moments), ..Inertia::default() };
        let tensor = if moments == stated {
            inertia.tensor
        } else {
            principal.transformed(&Pose::from_parts(Default::default(), axes)).tensor
        };
        Ok(Inertia {
            mass: inertia.mass.max(compiler.amount("boundmass", 0.0)?),
            tensor,
            ..inertia
        })
    }
}
