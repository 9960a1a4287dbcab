//! What a pushing policy sees, and the qualitative relations in that.
//!
//! All is in the object's frame as the camera gives it: x is the way it is pushed, y is to the left,
//! and lengths are in standoffs. The two actions are the hand's velocity in that frame.

use nalgebra::{Isometry2, Point2};

use crate::Relation;

/// The features, in their order.
#[derive(Clone, Copy)]
enum Feature {
    One,
    /// The distance ahead to the goal, saturating.
    Nearness,
    /// That distance in full.
    Distance,
    /// How far the goal is to the left.
    Aside,
    /// That over the distance, which steers harder as the goal nears.
    Bearing,
    /// How far the object must still turn to the left.
    Turn,
    /// How far left of the object's centre the hand is.
    HandAside,
    /// The gap between hand and object, saturating.
    Gap,
}

pub const COUNT: usize = Feature::Gap as usize + 1;
/// The angle of a unit of [`Feature::Turn`], in rad.
const UNIT_TURN: f64 = 0.25;
/// How far ahead the relations look, in s.
const FORESIGHT: f64 = 0.25;

pub fn features(
    object_from_goal: Isometry2<f64>,
    hand: Point2<f64>,
    standoff: f64,
) -> [f64; COUNT] {
    let (goal, hand) = (object_from_goal.translation.vector / standoff, hand / standoff);
    let mut features = [0.0; COUNT];
    let mut set = |feature: Feature, value| features[feature as usize] = value;
    set(Feature::One, 1.0);
    set(Feature::Nearness, goal.x.tanh());
    set(Feature::Distance, goal.x / 4.0);
    set(Feature::Aside, 2.0 * goal.y);
    set(Feature::Bearing, 4.0 * goal.y / (goal.x.abs() + 1.0));
    set(Feature::Turn, object_from_goal.rotation.angle() / UNIT_TURN);
    set(Feature::HandAside, 2.0 * hand.y);
    set(Feature::Gap, (-2.0 * (hand.x + 1.0)).tanh());
    features
}

fn only(feature: Feature, weight: f64) -> Vec<f64> {
    (0..COUNT).map(|index| if index == feature as usize { weight } else { 0.0 }).collect()
}

/// Pushes straight on through the centre, and slows near the goal. It does not steer.
pub fn first_weights() -> Vec<Vec<f64>> {
    vec![only(Feature::Nearness, 0.8), only(Feature::HandAside, -0.5)]
}

/// `speed` is the hand's at an action of 1, in standoffs a second.
pub fn relations(speed: f64) -> Vec<Relation> {
    let relation =
        |name: &str, of_features, of_action: &[f64], cuts: &[f64], words: &str| Relation {
            name: name.into(),
            of_features,
            of_action: of_action.into(),
            cuts: cuts.into(),
            words: words.split(", ").map(String::from).collect(),
        };
    let sides = "far right, right, just right, in line, just left, left, far left";
    let graded = [-0.75, -0.4, -0.12, 0.12, 0.4, 0.75];
    let distances = "reached, very near, near, midway, far";
    let paces = "backwards, not at all, slowly, steadily, fast";
    let [aside, turn, hand] =
        [Feature::Aside, Feature::Turn, Feature::HandAside].map(|feature| only(feature, 1.0));
    vec![
        relation("goal is", only(Feature::Distance, 4.0), &[], &[0.2, 0.5, 1.0, 2.0], distances),
        relation("goal lies", aside, &[], &graded, sides),
        relation("goal faces", turn, &[], &graded, sides),
        relation(
            "hand advances",
            only(Feature::One, 0.0),
            &[1.0, 0.0],
            &[-0.1, 0.1, 0.4, 0.75],
            paces,
        ),
        relation(
            "hand goes",
            hand,
            &[0.0, 2.0 * speed * FORESIGHT],
            &graded.map(|cut| 1.5 * cut),
            sides,
        ),
    ]
}
