//! A scene's tendons and loops in MJCF.

use realgap_model::{Pose, Route, Scene, Softness};

use super::xml::{Element, element, placed};

/// What they add to each section.
pub struct Couplings {
    /// For each body.
    pub sites: Vec<Vec<Element>>,
    pub tendons: Vec<Element>,
    pub equalities: Vec<Element>,
}

pub fn tendon_name(number: usize) -> String {
    format!("tendon:{number}")
}

/// A joint or a tendon with its limits.
pub fn limited(
    mut element: Element,
    limits: Option<[f64; 2]>,
    softness: Option<Softness>,
) -> Element {
    if let Some(limits) = &limits {
        element = element.numbers("range", limits);
    }
    if let Some(Softness { solref, solimp, .. }) = &softness {
        element = element.numbers("solreflimit", solref).numbers("solimplimit", solimp);
    }
    element
}

impl Couplings {
    /// `joints` names the joint of each body.
    pub fn new(scene: &Scene, joints: &[String]) -> Self {
        let mut sites = Vec::from_iter(scene.bodies.iter().map(|_| Vec::new()));
        let mut site = |body: usize, pose: Pose| {
            let name = format!("site:{body}:{}", sites[body].len());
            sites[body].push(placed(element("site").with("name", &name), &pose));
            name
        };
        let (mut tendons, mut equalities) = (Vec::new(), Vec::new());
        for own in &scene.loops {
            let [first, second] = [0, 1].map(|k| site(own.bodies[k], own.body_from_frames[k]));
            equalities.push(
                element(if own.is_weld { "weld" } else { "connect" })
                    .with("site1", first)
                    .with("site2", second),
            );
        }
        for (number, own) in scene.tendons.iter().enumerate() {
            let tendon = match &own.route {
                Route::Joints(terms) => {
                    let moving =
                        terms.iter().filter(|term| scene.bodies[term.0].joint.kind.has_axis());
                    element("fixed").children(moving.map(|(body, weight)| {
                        element("joint").with("joint", &joints[*body]).with("coef", weight)
                    }))
                }
                Route::Points(points) => {
                    element("spatial").children(points.iter().map(|&(body, point)| {
                        element("site").with("site", site(body, point.into()))
                    }))
                }
            };
            let held = own.limits.filter(|[low, high]| low == high);
            let offset = held.map(|[length, _]| {
                [length - scene.length(&own.route, &scene.rest_state()), 0.0, 0.0, 0.0, 0.0]
            });
            equalities.extend(offset.map(|own| {
                element("tendon").with("tendon1", tendon_name(number)).numbers("polycoef", &own)
            }));
            let tendon = tendon
                .with("name", tendon_name(number))
                .with("stiffness", own.stiffness)
                .numbers("springlength", &own.slack)
                .with("damping", own.damping)
                .with("frictionloss", own.friction);
            tendons.push(limited(
                tendon,
                own.limits.filter(|_| held.is_none()),
                own.limit_softness,
            ));
        }
        Self { sites, tendons, equalities }
    }
}
