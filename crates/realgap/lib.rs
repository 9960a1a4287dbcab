//! Measure, explain and close the gap between a physics simulator and a real robot.
//!
//! This crate gathers realgap's libraries under one name, and holds the built-in scenarios.
//!
//! ```
//! use realgap::gap::{Candidate, Entrant, Selection, Study, run};
//!
//! let library = realgap::library();
//! let study = Study::load(&library.scenario("slide", None)?, &library, None, Selection::All, 0)?;
//! let engine = realgap::engines::Catalogue::default().get("pgs")?;
//! let entrant = Entrant::Live(Candidate::nominal(engine, Default::default()));
//! let results = run(&[(&study, vec![entrant])], 0, &())?.results;
//! assert!(results.scenarios[0].rows[0].scores[0].mean_mm < 1.0);
//! # Ok::<(), realgap::model::Error>(())
//! ```

// The command's code names this crate as any other user of it does.
#[cfg(feature = "cli")]
extern crate self as realgap;

#[cfg(feature = "cli")]
#[path = "../cli/mod.rs"]
pub mod cli;

pub use realgap_calibrate as calibrate;
pub use realgap_engines as engines;
pub use realgap_formats as formats;
pub use realgap_gap as gap;
pub use realgap_model as model;
pub use realgap_optimise as optimise;
pub use realgap_recordings as recordings;
pub use realgap_recordings as mocap;
pub use realgap_report as report;
pub use realgap_results as results;
pub use realgap_rollout as rollout;
pub use realgap_scenarios as scenarios;
pub use realgap_studies as studies;
pub use realgap_transfer as transfer;

use include_dir::{Dir, include_dir};

static FIXTURES: Dir = include_dir!("$CARGO_MANIFEST_DIR/fixtures");
static MOCAP_DATA: Dir = include_dir!("$CARGO_MANIFEST_DIR/mocap_data");

/// The built-in scenarios, robots, calibrations and data-set manifests, with data sets looked for
/// in [`recordings::data_dir`].
pub fn library() -> scenarios::Library {
    let mut library = scenarios::Library { data_dir: recordings::data_dir(), ..Default::default() };
    let mut folders = vec![("fixtures", &FIXTURES), ("mocap_data", &MOCAP_DATA)];
    while let Some((root, folder)) = folders.pop() {
        folders.extend(folder.dirs().map(|inner| (root, inner)));
        library.files.extend(folder.files().filter_map(|file| {
            Some((format!("{root}/{}", file.path().display()), file.contents_utf8()?))
        }));
    }
    library
}
