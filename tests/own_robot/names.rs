//! Users' names stay text in every output, and never choose where a file goes.

use std::path::{Path, PathBuf};

use crate::common::Lab;

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn awkward_names_stay_text_and_inside_the_output_folder() {
    for name in ["<script>alert(1)</script>", "=1+1", "../x", "../../../x"] {
        let lab = Lab::with_tutorial();
        let in_xml = name.replace('<', "&lt;");
        lab.write("arm.urdf", lab.read("arm.urdf").replace("\"hand\"", &format!("\"{in_xml}\"")));
        lab.write("take.csv", lab.read("takes/take_1.csv").replace("Gripper", name));
        lab.ok("init . --urdf arm.urdf --recording take.csv --commands commands.csv");
        let scenario = lab.read("scenario.toml");
        let own_name = scenario.lines().find(|line| line.starts_with("name =")).unwrap();
        lab.write("scenario.toml", scenario.replacen(own_name, &format!("name = \"{name}\""), 1));
        let (inputs, out) = (files_under(&lab.path("")), lab.path("a/b/out"));
        for command in [
            "run scenario.toml -e pgs",
            "sweep scenario.toml -e pgs --vary dt=0.002,0.004",
            "calibrate scenario.toml --fit marker.*.x --budget 16",
            "compare take.csv take.csv",
        ] {
            lab.ok(&format!("{command} --out a/b/out"));
            for file in files_under(&lab.path("")).iter().filter(|file| !inputs.contains(file)) {
                assert!(file.starts_with(&out), "{command} wrote {}", file.display());
                let is_markup = file.extension().is_some_and(|e| e == "html" || e == "svg");
                let text = std::fs::read_to_string(file).unwrap();
                assert!(!(is_markup && text.contains("<script>alert")), "{}", file.display());
            }
            let line = lab.csv("a/b/out/summary.csv").remove(0);
            assert_eq!(line["body"].trim_start_matches('\''), name);
            assert!(line.values().all(|cell| !cell.starts_with('=')), "{line:?}");
            assert!(lab.read("a/b/out/report.html").contains(&in_xml.replace('>', "&gt;")));
        }
    }
}
