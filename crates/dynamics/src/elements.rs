//! The motors, limits, tendons, loops and fluid of some scenes, a lane each.

use std::f64::consts::PI;

use realgap_model::{Drive, Pose, Response, Route, Scene, Softness, Vector};

use crate::math::{Frame, Vec3};
use crate::real::Real;

/// Where the bodies of some scenes are on their links.
pub struct Mounts<'a, T> {
    pub zero: T,
    pub scenes: &'a [&'a Scene],
    pub link_of_body: &'a [usize],
    /// For each world and body.
    pub link_from_body: &'a [Vec<Pose>],
}

impl<T: Real> Mounts<'_, T> {
    /// A body's link, and a frame of that body on it.
    fn frame(&self, body: usize, body_from_frame: impl Fn(&Scene) -> Pose) -> (usize, Frame<T>) {
        let worlds = Vec::from_iter(self.scenes.iter().zip(self.link_from_body));
        let frame = Frame::gather(self.zero, &worlds, |(scene, mounts)| {
            mounts[body] * body_from_frame(scene)
        });
        (self.link_of_body[body], frame)
    }
}

pub struct Motor<T> {
    pub command: usize,
    pub drive: Drive,
    /// Its least and its greatest effort.
    pub range: [T; 2],
    /// Its stiffness and damping, if it is a servo.
    pub servo: Option<[T; 2]>,
}

impl<T: Real> Motor<T> {
    pub fn gather(zero: T, scenes: &[&Scene], command: usize) -> Self {
        let range = |scene: &Scene| {
            let most = scene.motors[command].max_effort;
            scene
                .transmissions
                .get(&command)
                .map_or([-most, most], |own| own.range.map(|end| end.clamp(-most, most)))
        };
        let servos: Option<Vec<_>> =
            scenes.iter().map(|scene| scene.servos.get(&command)).collect();
        Self {
            command,
            drive: scenes[0].motors[command].drive,
            range: [0, 1].map(|end| zero.gather(scenes, |scene| range(scene)[end])),
            servo: servos
                .map(|own| [zero.gather(&own, |s| s.stiffness), zero.gather(&own, |s| s.damping)]),
        }
    }
}

/// The softness of one constraint in each world.
pub struct Soft(pub Vec<Softness>);

impl Soft {
    /// The target, the compliance and the share kept of [`Softness::response`], in each lane.
    pub fn response<T: Real>(&self, gap: T, velocity: T, dt: f64) -> [T; 3] {
        let mut all = [gap; 3];
        for lane in 0..T::LANES {
            let softness = &self.0[lane.min(self.0.len() - 1)];
            let Response { target, compliance, kept } =
                softness.response(gap.lanes()[lane], velocity.lanes()[lane], dt);
            all.iter_mut()
                .zip([target, compliance, kept])
                .for_each(|(own, value)| own.lanes_mut()[lane] = value);
        }
        all
    }
}

pub struct Limits<T> {
    pub range: [T; 2],
    /// Whether its ends are one, so that it holds both ways.
    pub is_held: bool,
    pub soft: Option<Soft>,
}

impl<T: Real> Limits<T> {
    pub fn gather<I>(
        zero: T,
        items: &[I],
        of: impl Fn(&I) -> (Option<[f64; 2]>, Option<Softness>),
    ) -> Option<Self> {
        let ranges: Vec<_> = items.iter().map(|item| of(item).0).collect::<Option<_>>()?;
        Some(Self {
            range: [0, 1].map(|end| zero.gather(&ranges, |own| own[end])),
            is_held: ranges.iter().all(|[low, high]| low == high),
            soft: items.iter().map(|item| of(item).1).collect::<Option<_>>().map(Soft),
        })
    }
}

/// A tendon. It has either `joints` or `points`.
pub struct Cord<T> {
    /// Links, each with the coefficient of its joint.
    pub joints: Vec<(usize, T)>,
    /// Links, each with a point on it.
    pub points: Vec<(usize, Vec3<T>)>,
    pub limits: Option<Limits<T>>,
    pub stiffness: T,
    pub slack: [T; 2],
    pub damping: T,
    pub friction: T,
    pub motors: Vec<Motor<T>>,
    /// Whether its effort can depend on its rate, in any lane.
    pub drags: bool,
}

impl<T: Real> Cord<T> {
    pub fn gather(mounts: &Mounts<T>, index: usize) -> Self {
        let Mounts { zero, scenes, .. } = *mounts;
        let tendons = Vec::from_iter(scenes.iter().map(|scene| &scene.tendons[index]));
        let (mut joints, mut points) = (Vec::new(), Vec::new());
        for (k, body) in tendons[0].route.bodies().into_iter().enumerate() {
            let entry = |scene: &Scene| match &scene.tendons[index].route {
                Route::Joints(joints) => Vector::repeat(joints[k].1),
                Route::Points(points) => points[k].1,
            };
            if let Route::Points(_) = tendons[0].route {
                let (link, frame) = mounts.frame(body, |scene| entry(scene).into());
                points.push((link, frame.origin));
            } else if scenes[0].bodies[body].joint.kind.has_axis() {
                joints
                    .push((mounts.link_of_body[body], zero.gather(scenes, |scene| entry(scene).x)));
            }
        }
        let motors = scenes[0].transmissions.iter().filter(|(_, own)| own.tendon == index);
        let motors = Vec::from_iter(motors.map(|(&motor, _)| Motor::gather(zero, scenes, motor)));
        let drags = |motor: &Motor<T>| {
            motor.drive == Drive::Velocity
                || motor.servo.is_some_and(|[_, damping]| T::any(damping.positive()))
        };
        Self {
            drags: tendons.iter().any(|own| own.damping > 0.0) || motors.iter().any(drags),
            joints,
            points,
            limits: Limits::gather(zero, &tendons, |own| (own.limits, own.limit_softness)),
            stiffness: zero.gather(&tendons, |own| own.stiffness),
            slack: [0, 1].map(|end| zero.gather(&tendons, |own| own.slack[end])),
            damping: zero.gather(&tendons, |own| own.damping),
            friction: zero.gather(&tendons, |own| own.friction),
            motors,
        }
    }
}

/// A closed loop.
pub struct Closure<T> {
    /// Two links, each with a frame on it.
    pub frames: [(usize, Frame<T>); 2],
    pub is_weld: bool,
}

impl<T: Real> Closure<T> {
    pub fn gather(mounts: &Mounts<T>, index: usize) -> Self {
        let own = &mounts.scenes[0].loops[index];
        let frames = [0, 1]
            .map(|k| mounts.frame(own.bodies[k], |scene| scene.loops[index].body_from_frames[k]));
        Self { frames, is_weld: own.is_weld }
    }
}

/// A body on which a fluid drags, or whose weight is compensated.
pub struct Exposed<T> {
    pub link: usize,
    /// Its centre of mass and principal axes.
    pub link_from_centre: Frame<T>,
    /// In the world frame, in N.
    pub lift: Vec3<T>,
    pub wind: Vec3<T>,
    /// For its velocity and then its spin along each axis: the drag for each unit, and for its square.
    pub drag: [[Vec3<T>; 2]; 2],
}

/// MuJoCo's drag on a box with the body's inertia: Stokes's law, and the pressure on its faces.
fn drag(scene: &Scene, body: usize) -> [[Vector; 2]; 2] {
    let inertia = &scene.bodies[body].inertia;
    let Some(fluid) = scene.fluid.filter(|_| inertia.mass > 0.0) else { return Default::default() };
    let moments = inertia.principal().0;
    let sides =
        moments.map(|own| ((moments.sum() - 2.0 * own).max(1e-15) * 6.0 / inertia.mass).sqrt());
    let (diameter, fourths) = (sides.mean(), sides.map(|side| side.powi(4)));
    let stokes =
        [3.0 * diameter, diameter.powi(3)].map(|size| Vector::repeat(PI * fluid.viscosity * size));
    [
        [stokes[0], sides.map(|own| 0.5 * fluid.density * sides.product() / own)],
        [stokes[1], sides.map(|own| fluid.density * own * (fourths.sum() - own.powi(4)) / 64.0)],
    ]
}

impl<T: Real> Exposed<T> {
    pub fn gather_all(mounts: &Mounts<T>) -> Vec<Self> {
        let Mounts { zero, scenes, .. } = *mounts;
        let is_exposed = |&body: &usize| {
            let acts = |scene: &&Scene| {
                scene.fluid.is_some() || scene.gravity_compensation.contains_key(&body)
            };
            mounts.link_of_body[body] != 0 && scenes.iter().any(acts)
        };
        let gather = |body: usize| {
            let (link, link_from_centre) = mounts.frame(body, |scene| {
                let inertia = &scene.bodies[body].inertia;
                Pose::from_parts(inertia.centre.into(), inertia.principal().1)
            });
            let lift = |scene: &&Scene| {
                let share = scene.gravity_compensation.get(&body).unwrap_or(&0.0);
                scene.gravity * (-share * scene.bodies[body].inertia.mass)
            };
            Self {
                link,
                link_from_centre,
                lift: Vec3::gather(zero, scenes, lift),
                wind: Vec3::gather(zero, scenes, |scene| {
                    scene.fluid.map(|own| own.wind).unwrap_or_default()
                }),
                drag: [0, 1].map(|of| {
                    [0, 1].map(|power| {
                        Vec3::gather(zero, scenes, |scene| drag(scene, body)[of][power])
                    })
                }),
            }
        };
        (0..scenes[0].bodies.len()).filter(is_exposed).map(gather).collect()
    }
}
