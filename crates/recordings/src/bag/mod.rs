//! Bags of ROS 1 and ROS 2: their poses, their joints, and any other field of any topic.

mod definition;
mod joints;
mod message;
mod poses;
mod storage;
mod streams;
mod tf;

use std::collections::BTreeMap;
use std::path::Path;

use realgap_model::{Error, Result};

use crate::ReadOptions;

pub use joints::read_joints;
pub use poses::read_poses;
pub use storage::{files, format_of, is_folder};

/// Refuses options that a bag has no use for, and topics that it does not have.
fn check_options(
    path: &Path,
    options: &ReadOptions,
    kinds: &BTreeMap<String, String>,
) -> Result<()> {
    if options.rate.is_some() || options.columns.is_some() {
        return Err(Error::in_file(
            path,
            "`rate` and `columns` do not apply to a bag, whose topics each have their own",
        ));
    }
    let stray = options.topics.iter().flatten().find(|own| !kinds.contains_key(*own));
    stray.map_or(Ok(()), |own| {
        Err(Error::unknown("topic", own, kinds.keys()).within(path.display()))
    })
}

/// The error for a bag that has nothing of some kind.
fn lacks(path: &Path, what: &str, kinds: &BTreeMap<String, String>) -> Error {
    let topics =
        Vec::from_iter(kinds.iter().take(40).map(|(name, kind)| format!("{name} ({kind})")));
    let listed = if topics.is_empty() {
        "It has no topics".into()
    } else {
        format!("Its topics are {}", topics.join(", "))
    };
    Error::in_file(
        path,
        format!(
            "it holds no {what}. {listed}. `topics` reads the numbers of any whose type the bag defines"
        ),
    )
}
