//! The poses in a bag: those of topics, of named bodies within a message, and of tf.

use std::collections::BTreeMap;
use std::path::Path;

use realgap_model::{Error, Pose, Result};

use super::message::Value;
use super::storage::{self, Topic};
use super::tf::{self, Samples};
use crate::source::check_size;
use crate::track::{self, Rate, Track};
use crate::{Format, ReadOptions, Recording};

#[derive(Default)]
struct Bodies {
    tree: tf::Tree,
    others: BTreeMap<String, Samples>,
    samples: usize,
}

impl Bodies {
    fn push(&mut self, name: &str, time: f64, pose: Option<Pose>) {
        match self.others.get_mut(name) {
            Some(samples) => samples.push((time, pose)),
            None => _ = self.others.insert(name.into(), vec![(time, pose)]),
        }
        self.samples += 1;
    }

    fn add(
        &mut self,
        topic: &str,
        log_time: f64,
        message: &Value,
        metres: f64,
    ) -> Result<(), String> {
        let time = message.stamp().unwrap_or(log_time);
        if let Some(pose) = message.pose(metres) {
            self.push(topic, time, pose?);
        }
        for (_, field) in message.fields() {
            let Value::List(items) = field else { continue };
            for (index, item) in items.iter().enumerate() {
                let Some(pose) = item.pose(metres).transpose()? else { break };
                let time = item.stamp().unwrap_or(time);
                let parent = item.get(&["header"]).and_then(|own| own.get(&["frame_id"])?.text());
                let own_name = item.fields().find(|own| own.0.ends_with("name")).map(|own| own.1);
                if let Some((parent, child)) =
                    parent.zip(item.get(&["child_frame_id"]).and_then(Value::text))
                {
                    self.tree.add(parent, child, topic.ends_with("tf_static"), time, pose);
                    self.samples += 1;
                } else if let Some(name) =
                    own_name.or(message.list(&["name"]).get(index)).and_then(Value::text)
                {
                    self.push(&format!("{topic}:{name}"), time, pose);
                }
            }
        }
        check_size(self.tree.links() + self.others.len(), self.samples)
    }

    /// Each moving tf link, each other body, and then each chain of tf links.
    fn assemble(mut self, format: Format) -> Result<Recording, String> {
        let moving = self.tree.take_moving().into_iter().chain(self.others);
        let tracks =
            moving.map(|(name, samples)| track_of(name, samples)).collect::<Result<_, _>>()?;
        let mut recording = track::recording(format, Rate::Measured, tracks)?;
        let chains = self.tree.chains(&recording.bodies, self.samples)?;
        recording.bodies.extend(chains);
        Ok(recording)
    }
}

/// Messages may arrive out of order, so they are sorted by their stamps.
fn track_of(name: String, mut samples: Samples) -> Result<Track, String> {
    samples.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut track = Track::named(name);
    samples.into_iter().try_for_each(|(time, pose)| track.push(time, pose))?;
    Ok(track)
}

/// Reads only the topics of the `wanted` bodies, if they are named after topics or tf frames.
pub fn read_poses(path: &Path, options: &ReadOptions, wanted: &[&str]) -> Result<Recording> {
    let are_known = !wanted.is_empty() && wanted.iter().all(|own| own.contains(['/', '>']));
    let wants = |topic: &Topic| {
        let Ok(definition) = &topic.definition else { return false };
        let is_of = |body: &&str| match body.contains('>') {
            true => definition.member("transforms").is_some(),
            false => {
                body.split(':').next().is_some_and(|own| own.eq_ignore_ascii_case(&topic.name))
            }
        };
        let is_chosen = options.topics.as_ref().is_none_or(|own| own.contains(&topic.name));
        definition.has_pose
            && !definition.is_bulky
            && is_chosen
            && (!are_known || wanted.iter().any(is_of))
    };
    let (mut bodies, metres) = (Bodies::default(), options.metres(1.0));
    let (format, kinds) = storage::for_each(path, &wants, &mut |topic, time, message| {
        bodies.add(&topic.name, time, message, metres)
    })?;
    super::check_options(path, options, &kinds)?;
    match bodies.samples {
        0 if are_known => read_poses(path, options, &[]),
        0 => Err(super::lacks(path, "poses", &kinds)),
        _ => bodies.assemble(format).map_err(|cause| Error::in_file(path, cause)),
    }
}
