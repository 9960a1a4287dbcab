//! `<tendon>` and `<equality>`.

use nalgebra::Quaternion;
use realgap_model::{Loop, Mimic, Pose, Result, Rotation, Route, Tendon, Vector};

use super::attributes::Attributes;
use super::bodies::Draft;
use super::names::Names;
use crate::xml::Element;

impl<'a> Draft<'a> {
    /// The revolute or prismatic joint that an attribute names.
    pub fn axis_joint(&self, own: &Attributes, attribute: &str) -> Result<usize> {
        let body = *self.joints.find(own, attribute)?;
        let has_axis = self.scene.bodies[body].joint.kind.has_axis();
        if has_axis {
            Ok(body)
        } else {
            Err(own.source(attribute).unsupported("a ball or free joint here"))
        }
    }

    pub fn read_tendons(&mut self, root: &'a Element) -> Result<Names<'a, usize>> {
        let mut names = Names::new("tendon");
        for element in root.within("tendon") {
            let own = self.classes.apply(element, "tendon", "main")?.only(
                "limited range margin solreflimit solimplimit solreffriction solimpfriction frictionloss springlength stiffness damping",
            )?;
            let (route, settings) = (self.route(element)?, self.settings);
            let (rest, margin) =
                (self.scene.length(&route, &self.sprung_state()), own.number("margin", 0.0)?);
            let limits = own.range("range", "limited")?.filter(|_| settings.has("limit"));
            let slack = match own.list("springlength")?[..] {
                [] | [-1.0] | [-1.0, -1.0] => [rest; 2],
                [only] => [only; 2],
                [low, high] if low <= high => [low, high],
                _ => {
                    return Err(
                        element.fault("springlength needs one length, or a low and a high one")
                    );
                }
            };
            names.add(element, self.scene.tendons.len())?;
            self.scene.tendons.push(Tendon {
                name: element.label(),
                route,
                limits: limits.map(|[low, high]| [low + margin, high - margin]),
                limit_softness: limits.map(|_| own.softness("limit")).transpose()?,
                stiffness: settings.amount("spring", &own, "stiffness")?,
                slack,
                damping: settings.amount("damper", &own, "damping")?,
                friction: settings.amount("frictionloss", &own, "frictionloss")?,
            });
        }
        Ok(names)
    }

    /// The pose in which every joint's spring is slack.
    fn sprung_state(&self) -> realgap_model::State {
        let slack = |body: &realgap_model::Body| body.rest_state().at(body.joint.spring_rest);
        self.scene.bodies.iter().map(slack).collect()
    }

    fn route(&self, tendon: &Element) -> Result<Route> {
        let (mut joints, mut points) = (Vec::new(), Vec::new());
        for element in &tendon.children {
            let own = Attributes::of(element);
            match (&tendon.tag[..], &element.tag[..]) {
                ("fixed", "joint") => {
                    joints.push((self.axis_joint(&own, "joint")?, own.number("coef", 0.0)?))
                }
                ("spatial", "site") => {
                    let (body, pose) = self.sites.find(&own.only("site")?, "site")?;
                    points.push((*body, pose.translation.vector));
                }
                _ => {
                    return Err(
                        element.unsupported("a tendon that wraps around a geom or branches")
                    );
                }
            }
        }
        match (joints.len(), points.len()) {
            (1.., _) => Ok(Route::Joints(joints)),
            (_, 2..) => Ok(Route::Points(points)),
            _ => Err(tendon.fault("it needs a joint, or two sites")),
        }
    }

    /// The actuators must have been read, since a driven joint leads the one that is geared to it.
    pub fn read_equalities(&mut self, root: &'a Element, tendons: &Names<usize>) -> Result<()> {
        for element in root.within("equality") {
            let own = self.classes.apply(element, "equality", "main")?.only(
                "active solref solimp body1 body2 site1 site2 anchor relpose torquescale joint1 joint2 tendon1 tendon2 polycoef",
            )?;
            if !(own.switch("active", true)? && self.settings.has("equality")) {
                continue;
            }
            match &element.tag[..] {
                "connect" | "weld" => self.scene.loops.push(self.closure(&own)?),
                "joint" | "tendon" => self.add_gearing(&own, tendons)?,
                _ => return Err(element.stray()),
            }
        }
        Ok(())
    }

    /// Unless it says otherwise, a loop is closed in the default pose.
    fn closure(&self, own: &Attributes) -> Result<Loop> {
        let element = own.source("");
        let (name, is_weld) =
            (element.label(), element.tag == "weld" && own.number("torquescale", 1.0)? != 0.0);
        if own.text("site1").is_some() {
            let [a, b] = [self.sites.find(own, "site1")?, self.sites.find(own, "site2")?];
            return Ok(Loop { name, bodies: [a.0, b.0], body_from_frames: [a.1, b.1], is_weld });
        }
        let second = own.text("body2").map_or(Ok(&0), |_| self.bodies.find(own, "body2"))?;
        let (bodies, motions) =
            ([*self.bodies.find(own, "body1")?, *second], self.scene.motions(&self.rest));
        let first_from_second =
            motions[bodies[0]].world_from_body.inv_mul(&motions[bodies[1]].world_from_body);
        let anchor = Pose::from(own.vector("anchor", Vector::zeros())?);
        let [x, y, z, w, i, j, k] = own.exact("relpose")?.unwrap_or_default();
        let body_from_frames = match Rotation::try_new(Quaternion::new(w, i, j, k), 0.0) {
            _ if element.tag == "connect" => [anchor, first_from_second.inv_mul(&anchor)],
            Some(turn) => [Pose::from_parts([x, y, z].into(), turn), anchor],
            None => [first_from_second * anchor, anchor],
        };
        Ok(Loop { name, bodies, body_from_frames, is_weld })
    }

    /// first − its rest length = a₀ + a₁ (second − its rest length).
    fn add_gearing(&mut self, own: &Attributes, tendons: &Names<usize>) -> Result<()> {
        let element = own.source("");
        let side = |number: u8| {
            let attribute = format!("{}{number}", element.tag);
            if number == 2 && own.text(&attribute).is_none() {
                Ok(Vec::new())
            } else if element.tag == "joint" {
                Ok(vec![(self.axis_joint(own, &attribute)?, 1.0)])
            } else if let Route::Joints(joints) =
                &self.scene.tendons[*tendons.find(own, &attribute)?].route
            {
                Ok(joints.clone())
            } else {
                Err(element.unsupported("an equality of spatial tendons"))
            }
        };
        let [constant, ratio] = own.leading("polycoef", [0.0, 1.0])?;
        let second = side(2)?.into_iter().map(|(body, weight)| (body, -ratio * weight));
        let terms = Vec::from_iter(side(1)?.into_iter().chain(second));
        let length = constant + self.scene.length(&Route::Joints(terms.clone()), &self.rest);
        let scene = &mut self.scene;
        if let [a, b] = terms[..] {
            let is_driven = |body| scene.motors.iter().any(|motor| motor.body == body);
            let [(follower, own), (leader, other)] = if is_driven(a.0) { [b, a] } else { [a, b] };
            let leads = scene
                .bodies
                .iter()
                .any(|body| body.joint.mimic.is_some_and(|own| own.leader == follower));
            let follows =
                [follower, leader].iter().any(|&body| scene.bodies[body].joint.mimic.is_some());
            let is_one_tree = scene.moving_root(follower) == scene.moving_root(leader)
                || scene.free_root(leader).or(scene.free_root(follower)).is_none();
            if own != 0.0
                && follower != leader
                && is_one_tree
                && !(leads || follows || is_driven(follower))
            {
                scene.bodies[follower].joint.mimic =
                    Some(Mimic { leader, multiplier: -other / own, offset: length / own });
                return Ok(());
            }
        }
        scene.tendons.push(Tendon {
            limits: Some([length; 2]),
            ..Tendon::loose(&element.label(), Route::Joints(terms))
        });
        Ok(())
    }
}
