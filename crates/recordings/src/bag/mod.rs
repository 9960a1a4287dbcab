//! ROS 2 bags in MCAP files: poses, odometry, tf and joint states.

mod cdr;
mod messages;
mod tf;

use std::collections::BTreeMap;

use realgap_model::{Quantity, Result};

use crate::joint_log::LogBuilder;
use crate::source::{Source, check_size};
use crate::track::{self, Rate, Track};
use crate::{Format, JointLog, ReadOptions, Recording};
use cdr::Cdr;
use tf::Samples;

/// The bodies are each moving tf link, each topic of poses, and then each chain of tf links.
pub fn read_poses(source: &Source, options: &ReadOptions) -> Result<Recording> {
    if options.rate.is_some() {
        return Err(
            source.fault("`rate` does not apply to a bag, whose topics each have their own")
        );
    }
    let metres = options.metres(1.0);
    let (mut tree, mut topics) = (tf::Tree::default(), BTreeMap::<String, Samples>::new());
    let mut samples = 0;
    messages::for_each(source, |message| {
        let is_list = match message.kind {
            "tf2_msgs/msg/TFMessage" => true,
            "geometry_msgs/msg/Pose"
            | "geometry_msgs/msg/PoseStamped"
            | "geometry_msgs/msg/PoseWithCovarianceStamped"
            | "geometry_msgs/msg/PointStamped"
            | "geometry_msgs/msg/TransformStamped"
            | "nav_msgs/msg/Odometry" => false,
            _ => return Ok(()),
        };
        let is = |name: &str| message.kind.ends_with(name);
        let mut cdr = Cdr::new(message.data)?;
        for _ in 0..if is_list { cdr.count()? } else { 1 } {
            let (time, parent) =
                if is("/Pose") { (message.log_time, "") } else { cdr.header(message.log_time)? };
            let child = if is_list || is("/TransformStamped") || is("/Odometry") {
                cdr.string()?
            } else {
                ""
            };
            let pose = cdr.pose(metres, !is("/PointStamped"))?;
            if !is_list {
                topics.entry(message.topic.into()).or_default().push((time, pose));
            } else {
                tree.add(parent, child, message.topic.ends_with("tf_static"), time, pose);
            }
            samples += 1;
            check_size(tree.links() + topics.len(), samples)?;
        }
        Ok(())
    })?;
    assemble(tree, topics, samples).map_err(|cause| source.fault(cause))
}

fn assemble(
    mut tree: tf::Tree,
    topics: BTreeMap<String, Samples>,
    samples: usize,
) -> Result<Recording, String> {
    let tracks =
        tree.take_moving().into_iter().chain(topics).map(|(name, samples)| track_of(name, samples));
    let mut recording =
        track::recording(Format::Mcap, Rate::Measured, tracks.collect::<Result<_, _>>()?)?;
    let chains = tree.chains(&recording.bodies, samples)?;
    recording.bodies.extend(chains);
    Ok(recording)
}

/// Messages may arrive out of order, so they are sorted by their stamps.
fn track_of(name: String, mut samples: Samples) -> Result<Track, String> {
    samples.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut track = Track::named(name);
    samples.into_iter().try_for_each(|(time, pose)| track.push(time, pose))?;
    Ok(track)
}

/// The joint states on `/joint_states`, or on the only topic that has any.
pub fn read_joints(source: &Source) -> Result<JointLog> {
    let mut topics = BTreeMap::<String, Vec<(f64, Vec<u8>)>>::new();
    let mut values = 0;
    messages::for_each(source, |message| {
        if message.kind == "sensor_msgs/msg/JointState" {
            let (time, _) = Cdr::new(message.data)?.header(message.log_time)?;
            topics.entry(message.topic.into()).or_default().push((time, message.data.into()));
            values += message.data.len() / size_of::<f64>();
        }
        check_size(topics.len(), values)
    })?;
    if topics.len() > 1 && !topics.contains_key("/joint_states") {
        let names = topics.into_keys().collect::<Vec<_>>().join(", ");
        return Err(source.fault(format!(
            "joint states are on several topics ({names}); filter the bag to one"
        )));
    }
    let mut stamped =
        topics.remove("/joint_states").or_else(|| topics.into_values().next()).unwrap_or_default();
    stamped.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut states = LogBuilder::default();
    for (time, data) in stamped {
        add_joint_state(&mut states, time, &data)
            .map_err(|cause| source.fault(format!("joint state at {time} s: {cause}")))?;
    }
    Ok(states.finish())
}

fn add_joint_state(states: &mut LogBuilder, time: f64, data: &[u8]) -> Result<(), String> {
    let mut cdr = Cdr::new(data)?;
    cdr.header(time)?;
    let names = (0..cdr.count()?).map(|_| cdr.string()).collect::<Result<Vec<_>, _>>()?;
    states.start_row(time)?;
    for quantity in Quantity::ALL {
        for index in 0..cdr.count()? {
            states.set_joint(
                names.get(index).ok_or("more values than names")?,
                quantity,
                cdr.double()?,
            )?;
        }
    }
    Ok(())
}
