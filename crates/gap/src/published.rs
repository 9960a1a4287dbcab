//! Other simulators' recorded runs, put through the same scoring as live ones.

use realgap_model::{Result, Trajectory, require};
use realgap_recordings::ReadOptions;
use realgap_scenarios::PublishedRun;

use crate::Study;

impl Study {
    /// The other simulators whose runs of this scenario are on record.
    pub fn published(&self) -> &[PublishedRun] {
        &self.rules.published
    }

    pub(crate) fn read_published(&self, run: &PublishedRun) -> Result<Vec<Trajectory>> {
        self.require_recordings()?;
        require(
            self.repeats().is_some() && self.tracks() == self.channels.len(),
            "published runs can be scored only against repeats of poses",
        )?;
        let quaternion =
            if run.w_first { ["qw", "qx", "qy", "qz"] } else { ["qx", "qy", "qz", "qw"] };
        let columns = run.bodies.iter().flat_map(|body| {
            ["x", "y", "z"]
                .into_iter()
                .chain(quaternion)
                .map(move |column| format!("{body}.{column}"))
        });
        let options = ReadOptions {
            rate: Some(self.rules.rate),
            columns: Some(columns.collect()),
            ..ReadOptions::default()
        };
        let source = &self.scenario.source;
        let path = source.folder.join(&run.file);
        let (recording, _) = source.read(&path, |path| realgap_recordings::read(path, &options))?;
        let paths = self
            .scenario
            .tracks
            .iter()
            .map(|track| Ok(recording.body(Some(&track.name))?.trajectory.clone()));
        paths.collect::<Result<_>>().map_err(|error| error.within(path.display()))
    }
}
