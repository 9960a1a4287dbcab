//! How a scenario names joints and bodies.

use realgap_formats::Robot;
use realgap_model::{Error, Joint, Result};

/// The index of `name`, which may leave off a prefix that ends in `_` if only one name fits.
pub fn find_by_name(kind: &str, name: &str, known: &[&str]) -> Result<usize> {
    let suffix = format!("_{name}");
    let prefixed: Vec<_> =
        (0..known.len()).filter(|&index| known[index].ends_with(&suffix)).collect();
    (known.iter().position(|&other| other == name))
        .or((prefixed.len() == 1).then(|| prefixed[0]))
        .ok_or_else(|| Error::unknown(kind, name, known.iter().filter(|name| !name.is_empty())))
}

/// The name of each body's joint if it can be driven, and else an empty name.
pub fn leading_joints(robot: &Robot) -> Vec<&str> {
    let leads = |joint: &Joint| joint.kind.has_axis() && joint.mimic.is_none();
    robot
        .bodies
        .iter()
        .map(|body| if leads(&body.joint) { &body.joint.name[..] } else { "" })
        .collect()
}

pub(crate) fn require_distinct<'a>(kind: &str, names: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut seen = std::collections::BTreeSet::new();
    let repeated = names.into_iter().find(|&name| !seen.insert(name));
    repeated.map_or(Ok(()), |name| Err(Error::Input(format!("the {kind} `{name}` is there twice"))))
}
