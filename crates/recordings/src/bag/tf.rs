//! The tf tree: links between frames, and the chains from its roots.

use std::collections::HashMap;

use realgap_model::{Pose, Trajectory};

use crate::TrackedBody;
use crate::source::check_size;
use crate::track::Track;

/// Poses with their times, in the order of arrival. A dropout has no pose.
pub type Samples = Vec<(f64, Option<Pose>)>;

/// Why a frame of a chain is left out.
const BROKEN_CHAIN: &str = "no transform for part of the tf chain";

struct Link {
    parent: String,
    child: String,
    /// `parent_from_child`, if it is static.
    fixed: Option<Pose>,
    samples: Samples,
}

/// The links, in the order of their first messages.
#[derive(Default)]
pub struct Tree {
    links: Vec<Link>,
    index_of: HashMap<String, usize>,
}

fn name(parent: &str, child: &str) -> String {
    format!("{parent}>{child}")
}

impl Tree {
    pub fn links(&self) -> usize {
        self.links.len()
    }

    pub fn add(
        &mut self,
        parent: &str,
        child: &str,
        is_static: bool,
        time: f64,
        pose: Option<Pose>,
    ) {
        let [parent, child] = [parent, child].map(|frame| frame.trim_start_matches('/'));
        let index = *self.index_of.entry(name(parent, child)).or_insert_with(|| {
            self.links.push(Link {
                parent: parent.into(),
                child: child.into(),
                fixed: None,
                samples: Vec::new(),
            });
            self.links.len() - 1
        });
        if is_static {
            self.links[index].fixed = pose.filter(|own| own.rotation.norm() > 0.0);
        } else {
            self.links[index].samples.push((time, pose));
        }
    }

    /// Hands over the name and samples of each link that moves.
    pub fn take_moving(&mut self) -> Vec<(String, Samples)> {
        let moving = self.links.iter_mut().filter(|link| !link.samples.is_empty());
        moving
            .map(|link| (name(&link.parent, &link.child), std::mem::take(&mut link.samples)))
            .collect()
    }

    /// `root>frame` for each moving frame two or more links from its root, at the times of the
    /// chain's busiest link. `bodies` has the moving links, and the file had `samples` poses.
    pub fn chains(
        &self,
        bodies: &[TrackedBody],
        mut samples: usize,
    ) -> Result<Vec<TrackedBody>, String> {
        let paths: HashMap<&str, &Trajectory> =
            bodies.iter().map(|body| (&body.name[..], &body.trajectory)).collect();
        let links: Vec<_> = self
            .links
            .iter()
            .map(|link| (link, paths.get(&name(&link.parent, &link.child)[..]).copied()))
            .collect();
        let holder: HashMap<&str, _> =
            links.iter().rev().map(|entry| (&entry.0.child[..], entry)).collect();
        let mut chains = Vec::new();
        for last in &links {
            let upwards = std::iter::successors(Some(last), |(link, _)| {
                holder.get(&link.parent[..]).copied()
            });
            let chain: Vec<_> = upwards.take(links.len() + 1).collect();
            let busiest =
                chain.iter().filter_map(|(_, path)| *path).max_by_key(|path| path.times.len());
            // A chain of more links than there are goes round a cycle, and has no root.
            let Some(busiest) = busiest.filter(|_| (2..=links.len()).contains(&chain.len())) else {
                continue;
            };
            samples += busiest.times.len();
            check_size(0, samples)?;
            let mut track = Track::named(name(&chain[chain.len() - 1].0.parent, &last.0.child));
            for &time in &busiest.times {
                let root_from_frame =
                    chain.iter().try_fold(Pose::identity(), |below, (link, path)| {
                        Some(path.map_or(link.fixed, |path| path.at(time))? * below)
                    });
                track.push(time, root_from_frame)?;
            }
            let mut body = track.finish()?;
            if let Some(broken) = body.left_out.remove("dropout") {
                body.left_out.insert(BROKEN_CHAIN.into(), broken);
            }
            chains.push(body);
        }
        Ok(chains)
    }
}
