//! Finds a model's joints among a log's columns.

use std::collections::BTreeMap;

use realgap_formats::Robot;
use realgap_model::{Joint, Result, Signal};
use realgap_recordings::{ColumnMap, Field, JointLog, JointSignals, Mapping};
use realgap_scenarios::{find_by_name, leading_joints};

/// Words in a numbered heading that say nothing of its field, as in `dof_pos[3]`.
const FILLERS: [&str; 4] = ["joints", "joint", "dof", "motor"];

/// A joint of the model of which a log has something.
pub struct LoggedJoint {
    pub body: usize,
    /// Its name in the log. That may lack a prefix, as in a scenario.
    pub name: String,
    pub signals: JointSignals,
}

/// The joints that a log has, in the model's order.
pub fn logged_joints(log: &JointLog, robot: &Robot, map: &ColumnMap) -> Result<Vec<LoggedJoint>> {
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

/// Mappings for numbered columns such as `pos1`, `pos2` or `torques[0]`, where there is one for
/// each of the model's joints. Fields that `is_known` are left alone.
pub fn numbered_columns(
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
    let (mut map, mut taken) = (ColumnMap::default(), Vec::new());
    for ((before, after), mut numbers) in families {
        numbers.sort_unstable();
        let words = format!("{before}{}", after.split(['[', '(']).next().unwrap_or_default())
            .to_lowercase();
        let field =
            Field::spelled(&FILLERS.iter().fold(words, |words, filler| words.replace(filler, "")));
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
