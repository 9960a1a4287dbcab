//! Files that users keep must open whole in every later release. Never edit those in `stored/`.

mod common;

use common::Lab;
use realgap::calibrate::ParamsFile;

const RESULTS: &str = include_str!("stored/format-1/results.json");
const PARAMS: &str = include_str!("stored/format-1/params.toml");

#[test]
fn results_of_format_1_open_whole_and_serve_as_a_baseline() {
    let lab = Lab::new();
    lab.write("old/results.json", RESULTS);
    lab.write("scenario.toml", include_str!("stored/format-1/scenario.toml"));
    let stored: serde_json::Value = serde_json::from_str(RESULTS).unwrap();
    assert_eq!(serde_json::to_value(lab.results("old")).unwrap(), stored);
    lab.ok("report old");
    lab.ok("run scenario.toml -e pgs --baseline old");
}

#[test]
fn parameters_of_format_1_open_whole() {
    let lab = Lab::new();
    lab.write("params.toml", PARAMS);
    assert_eq!(ParamsFile::load(&lab.path("params.toml")).unwrap().to_toml().unwrap(), PARAMS);
    lab.ok("run -e pgs --params params.toml");
}

#[test]
fn a_file_from_a_later_release_is_refused_as_such() {
    let lab = Lab::new();
    lab.write("new/results.json", RESULTS.replace("\"format\":1", "\"format\":2"));
    lab.write("params.toml", PARAMS.replace("format = 1", "format = 2"));
    assert!(lab.fails(2, "report new").contains("upgrade"));
    assert!(lab.fails(2, "run --params params.toml").contains("newer"));
}
