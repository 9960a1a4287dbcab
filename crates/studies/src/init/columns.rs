//! Finds a model's joints among a log's columns.

use std::collections::BTreeMap;

use realgap_formats::Robot;
use realgap_model::Quantity::{Effort, Position, Velocity};
use realgap_model::{Joint, Result, Signal};
use realgap_recordings::{ColumnMap, Field, JointLog, JointSignals, Mapping};
use realgap_scenarios::{find_by_name, leading_joints};

/// Words in a numbered heading that say nothing of its field, as in `dof_pos[3]`.
const FILLERS: [&str; 4] = ["joints", "joint", "dof", "motor"];

/// The numbered columns of libfranka's log and of UR's RTDE. They are the arm's joints, and a model may
/// have a hand's after them. To libfranka `q_d` is the desired position, where others mean a velocity.
const VENDORS: [(&str, Field); 10] = [
    ("state.q[", Field::Measured(Position)),
    ("state.dq[", Field::Measured(Velocity)),
    ("state.tau_J[", Field::Measured(Effort)),
    ("state.q_d[", Field::Commanded(Position)),
    ("state.dq_d[", Field::Commanded(Velocity)),
    ("actual_q_", Field::Measured(Position)),
    ("actual_qd_", Field::Measured(Velocity)),
    ("target_q_", Field::Commanded(Position)),
    ("target_qd_", Field::Commanded(Velocity)),
    ("actual_qdd_", Field::Acceleration),
];

/// A joint of the model of which a log has something.
pub struct LoggedJoint {
    pub body: usize,
    /// Its name in the log. That may lack a prefix, as in a scenario.
    pub name: String,
    pub signals: JointSignals,
}

/// The joints that a log has, in the model's order.
fn logged_joints(log: &JointLog, robot: &Robot, map: &ColumnMap) -> Result<Vec<LoggedJoint>> {
    let known = leading_joints(robot);
    let bodies = Vec::from_iter((0..known.len()).filter(|&body| !known[body].is_empty()));
    let spellings = Vec::from_iter(bodies.iter().map(|&body| {
        let endings = known[body].match_indices('_').map(|(at, _)| &known[body][at + 1..]);
        let endings =
            endings.filter(|name| !name.is_empty() && find_by_name("", name, &known) == Ok(body));
        Vec::from_iter([known[body]].into_iter().chain(endings))
    }));
    // Each round tries every joint by its next shorter name, and keeps the first that the log has.
    let mut found: Vec<Option<LoggedJoint>> = bodies.iter().map(|_| None).collect();
    let is_mapped = |name: &&str| map.of_joints().any(|own| own.0 == *name);
    for round in 0..spellings.iter().map(Vec::len).max().unwrap_or(0) {
        let name =
            |own: &Vec<&'_ str>| own.iter().position(is_mapped).unwrap_or(round.min(own.len() - 1));
        let names = Vec::from_iter(spellings.iter().map(|own| vec![own[name(own)]]));
        let signals = match log.joints(&names, map) {
            Err(_) if round > 0 => break,
            signals => signals?,
        };
        for (joint, signals) in signals.into_iter().enumerate().filter(|own| !own.1.is_empty()) {
            found[joint].get_or_insert(LoggedJoint {
                body: bodies[joint],
                name: names[joint][0].into(),
                signals,
            });
        }
    }
    Ok(found.into_iter().flatten().collect())
}

/// The same, with the `given` map and that of any numbered columns. Also gives both maps as one.
pub fn mapped_joints(
    log: &JointLog,
    robot: &Robot,
    given: &ColumnMap,
) -> Result<(Vec<LoggedJoint>, ColumnMap)> {
    let named = logged_joints(log, robot, given)?;
    let count = leading_joints(robot).iter().filter(|name| !name.is_empty()).count();
    let mut map = numbered_columns(log, count, |field| {
        named.iter().any(|own| own.signals.get(field).is_some())
    })?;
    map.extend(given.clone());
    Ok((logged_joints(log, robot, &map)?, map))
}

/// Mappings for numbered columns such as `pos1`, `pos2` or `torques[0]`, where there is one for
/// each of the model's joints. Fields that `is_known` are left alone.
fn numbered_columns(
    log: &JointLog,
    joints: usize,
    is_known: impl Fn(Field) -> bool,
) -> Result<ColumnMap> {
    let mut families = BTreeMap::<(&str, &str), Vec<usize>>::new();
    for heading in log.headings() {
        let end = heading.rfind(|c: char| c.is_ascii_digit()).map_or(0, |last| last + 1);
        let before = heading[..end].trim_end_matches(|c: char| c.is_ascii_digit());
        families
            .entry((before, &heading[end..]))
            .or_default()
            .extend(heading[before.len()..end].parse::<usize>());
    }
    let of_vendor = |before: &str| VENDORS.iter().find(|own| own.0 == before).map(|own| own.1);
    if families.keys().any(|own| of_vendor(own.0).is_some()) {
        families.retain(|own, _| of_vendor(own.0).is_some());
    }
    let (mut map, mut taken) = (ColumnMap::default(), Vec::new());
    for ((before, after), mut numbers) in families {
        numbers.sort_unstable();
        let words = format!("{before}{}", after.split(['[', '(']).next().unwrap_or_default())
            .to_lowercase();
        let spelled =
            Field::spelled(&FILLERS.iter().fold(words, |words, filler| words.replace(filler, "")));
        let (field, joints) = of_vendor(before)
            .map_or((spelled, joints), |own| (Some(own), joints.min(numbers.len())));
        let first =
            [0, 1].into_iter().find(|&first| numbers.iter().copied().eq(first..first + joints));
        if let (Some(field), Some(first)) =
            (field.filter(|own| !is_known(*own) && !taken.contains(own)), first)
        {
            map.insert(&format!("*.{field}"), Mapping::of(format!("{before}{{{first}}}{after}")))?;
            taken.push(field);
        }
    }
    Ok(map)
}

/// A caution if logged positions go well beyond a joint's limits, as degrees read as rad do.
pub fn overrun(joint: &Joint, positions: &Signal) -> Option<String> {
    let [low, high] = joint.limits?;
    let margin = 0.05 * (high - low);
    let stray = positions.iter().find(|x| *x < low - margin || *x > high + margin)?;
    Some(format!(
        "It takes `{0}` to {stray:.3}, beyond its limits. If it is not in SI, head the column like `{0} [deg]`.",
        joint.name
    ))
}

/// The map with `*` written out for each joint, since a scenario numbers only the joints that it lists.
pub fn numbered_by_model(
    map: &ColumnMap,
    joints: &[LoggedJoint],
    robot: &Robot,
) -> Result<ColumnMap> {
    let (known, mut spelled) = (leading_joints(robot), ColumnMap::default());
    if joints.len() == known.iter().filter(|name| !name.is_empty()).count() {
        return Ok(map.clone());
    }
    for (key, mapping) in map.iter().filter(|own| !own.0.starts_with("*.")) {
        spelled.insert(key, mapping.clone())?;
    }
    for (_, field, mapping) in map.of_joints().filter(|own| own.0 == "*") {
        for joint in joints.iter().filter(|own| own.signals.get(field).is_some()) {
            let number = known[..joint.body].iter().filter(|name| !name.is_empty()).count();
            let mut own = mapping.clone();
            own.column = mapping.heading(&joint.name, number);
            // A joint's own mapping is there already, and stays.
            let _ = spelled.insert(&format!("{}.{field}", joint.name), own);
        }
    }
    Ok(spelled)
}
