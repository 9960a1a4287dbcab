//! `<actuator>`: force = gain × control + b₀ + b₁ × length + b₂ × its rate, within a range.

use realgap_model::{
    ControlInput, Drive, Feedback, MassMatrix, Motor, Result, Route, Tendon, Transmission,
};

use super::attributes::Attributes;
use super::bodies::Draft;
use super::names::Names;
use crate::robot::ModelActuator;
use crate::xml::Element;

/// An effort that no motor reaches, in N·m or N.
const UNLIMITED: f64 = 1e12;

/// The gain and b. Each shortcut, in a class or not, changes what the ones before it have left.
fn law(own: &Attributes) -> Result<(f64, [f64; 3])> {
    let (mut gain, mut bias, mut is_affine) = (1.0, [0.0; 3], false);
    for element in &own.0 {
        let layer = Attributes::of(element);
        match &element.tag[..] {
            "motor" => (gain, is_affine) = (1.0, false),
            "position" => {
                (gain, is_affine) = (layer.number("kp", gain)?, true);
                bias[1] = -gain;
                bias[2] = layer.number("dampratio", -layer.number("kv", -bias[2])?)?;
            }
            "velocity" => {
                (gain, is_affine) = (layer.number("kv", gain)?, true);
                bias = [0.0, 0.0, -gain];
            }
            "general" => {
                (gain, bias) = (layer.number("gainprm", gain)?, layer.leading("biasprm", bias)?);
                layer.word("gaintype", &["fixed", "affine"])?;
                let words = if is_affine { ["affine", "none"] } else { ["none", "affine"] };
                is_affine = layer.word("biastype", &words)? == "affine";
            }
            // A class may hold defaults for a kind that nothing uses.
            _ if !std::ptr::eq(*element, own.source("")) => {}
            _ => return Err(element.stray()),
        }
    }
    Ok((gain, if is_affine { bias } else { [0.0; 3] }))
}

impl<'a> Draft<'a> {
    /// Gives the scene a motor for each actuator.
    pub fn read_actuators(
        &mut self,
        root: &'a Element,
        tendons: &Names<usize>,
        masses: &MassMatrix,
    ) -> Result<Vec<(ModelActuator, ControlInput)>> {
        let read = |element| {
            let own = self.classes.apply(element, "actuator", "main")?;
            let law = law(&own)?;
            let own = own.only(
                "joint jointinparent tendon gear ctrllimited ctrlrange forcelimited forcerange inheritrange lengthrange \
                 kp kv dampratio gaintype gainprm biastype biasprm dynprm",
            )?;
            self.add_actuator(&own, law, tendons, masses)
        };
        root.within("actuator").map(read).collect()
    }

    fn add_actuator(
        &mut self,
        own: &Attributes,
        (gain, mut bias): (f64, [f64; 3]),
        tendons: &Names<usize>,
        masses: &MassMatrix,
    ) -> Result<(ModelActuator, ControlInput)> {
        let (element, gear) = (own.source(""), own.number("gear", 1.0)?);
        let mut tendon =
            own.text("tendon").map(|_| tendons.find(own, "tendon").copied()).transpose()?;
        let (route, limits) = match tendon.map(|own| &self.scene.tendons[own]) {
            Some(tendon) => (tendon.route.clone(), tendon.limits),
            None => {
                let body = self.axis_joint(
                    own,
                    if own.text("jointinparent").is_some() { "jointinparent" } else { "joint" },
                )?;
                (Route::Joints(vec![(body, 1.0)]), self.scene.bodies[body].joint.limits)
            }
        };
        // A servo's positive b₂ is a damping ratio.
        if bias[2] > 0.0 && gain == -bias[1] {
            bias[2] *= -2.0 * (gain / masses.tendon_mobility(&route)).sqrt() / gear.abs();
        }
        let share = own.amount("inheritrange", 0.0)?;
        let range = match limits {
            Some([low, high]) if share > 0.0 => {
                Some([-1.0, 1.0].map(|side| (low + high + side * share * (high - low)) / 2.0))
            }
            _ => own.range("ctrlrange", "ctrllimited")?,
        };
        let geared = |ends: [f64; 2]| {
            if gear < 0.0 { [ends[1] * gear, ends[0] * gear] } else { ends.map(|end| end * gear) }
        };
        let mut efforts =
            own.range("forcerange", "forcelimited")?.map_or([-UNLIMITED, UNLIMITED], geared);
        let bodies = route.bodies();
        let shares_joint = |body: &usize| {
            let through =
                |own: &Transmission| self.scene.tendons[own.tendon].route.bodies().contains(body);
            self.scene.motors.iter().any(|motor| motor.body == *body)
                || self.scene.transmissions.values().any(through)
        };
        if let Some(&body) = bodies.iter().find(|&&body| self.effort_ranges[body].is_some()) {
            if tendon.is_some() || shares_joint(&body) {
                return Err(self.sources[body].unsupported(
                    "actuatorfrcrange on a joint with a tendon drive or several actuators",
                ));
            }
            efforts = self.effort_ranges[body]
                .map_or(efforts, |[low, high]| efforts.map(|end| end.clamp(low, high)));
        }
        if !self.settings.has("actuation") {
            efforts = [0.0; 2];
        }
        let (number, name) = (self.scene.motors.len(), element.label());
        if tendon.is_none() && (efforts[0] != -efforts[1] || shares_joint(&bodies[0])) {
            tendon = Some(self.scene.tendons.len());
            self.scene.tendons.push(Tendon::loose(&name, route.clone()));
        }
        let max_effort = efforts[0].abs().max(efforts[1].abs());
        self.scene.motors.push(Motor { body: bodies[0], drive: Drive::Effort, max_effort });
        self.scene
            .transmissions
            .extend(tendon.map(|tendon| (number, Transmission { tendon, range: efforts })));
        let feedback =
            Feedback { stiffness: -bias[1] * gear * gear, damping: -bias[2] * gear * gear };
        self.scene.servos.extend((feedback != Feedback::default()).then_some((number, feedback)));
        let input = ControlInput {
            gain: gain * gear,
            bias: bias[0] * gear,
            range: range.filter(|_| self.settings.has("clampctrl")),
        };
        let travel = limits.filter(|_| feedback.stiffness > 0.0 && input.gain != 0.0);
        let travel = travel.map(|ends| ends.map(|end| end * feedback.stiffness / input.gain));
        let width = range.or(travel).map_or(2.0, |[low, high]| (high - low).abs());
        Ok((ModelActuator { name, route, width, start: 0.0 }, input))
    }
}
