//! Where in an MJCF file's text each body's values are, so that they can be changed there.

use std::path::{Path, PathBuf};

use realgap_model::{Body, JointState, Pose, Result};

use super::attributes::Classes;
use super::bodies::Draft;
use super::document::{find, parse_with_files};
use super::meshes::Meshes;
use super::settings::Settings;
use crate::mesh::Concave;
use crate::xml::Element;

/// The number of a file, and the offset of an element in it.
pub type Place = (usize, usize);

/// The elements of one body of a robot.
#[derive(Clone, Copy, Default)]
pub struct BodyPlace {
    /// `None` if it only carries a joint.
    pub body: Option<Place>,
    /// With `body_from_frame` of any frames around it.
    pub inertial: Option<(Place, Pose)>,
    /// With its `ref`, in rad or m.
    pub joint: Option<(Place, f64)>,
}

pub struct Outline {
    /// The path and the text of the main file, and of each that it includes.
    pub files: Vec<(PathBuf, String)>,
    pub bodies: Vec<Body>,
    pub places: Vec<BodyPlace>,
    /// Each `<compiler>` that makes MuJoCo ignore or rescale the stated inertias.
    pub overrides: Vec<Place>,
    /// One unit of the file's angles, in rad.
    pub angle: f64,
    /// The meshes and textures that it names by relative paths, as far as they are there.
    pub assets: Vec<PathBuf>,
}

fn assets(root: &Element, settings: &Settings) -> Vec<PathBuf> {
    let of_asset = |element: &Element, name: &str| {
        let own =
            settings.compiler.text(if element.tag == "texture" { "texturedir" } else { "meshdir" });
        let name =
            Path::new(own.or(settings.compiler.text("assetdir")).unwrap_or_default()).join(name);
        find(&name, root.file.parent()?, element).filter(|_| name.is_relative())
    };
    let named = root.within("asset").flat_map(|element| {
        let files = element.attributes.iter().filter(|own| own.0.starts_with("file"));
        files.filter_map(move |own| of_asset(element, &own.1))
    });
    named.collect()
}

pub fn outline(text: &str, path: &Path) -> Result<Outline> {
    let (root, files) = parse_with_files(text, path)?;
    let (settings, classes) = (Settings::new(&root)?, Classes::new(&root)?);
    let mut draft = Draft::read(
        &root,
        &settings,
        &classes,
        Meshes::new(&root, &classes, &settings, Concave::Hull)?,
    )?;
    let place = |own: &Element| {
        (
            files.iter().position(|file| *file.0 == *own.file).expect("each file is listed"),
            own.offset,
        )
    };
    let of_joint = |(source, rest): (&&Element, &JointState)| BodyPlace {
        // A lossy free joint is read as several of ours, whose values cannot differ in the file.
        joint: (source.tag == "joint"
            && draft.sources.iter().filter(|own| std::ptr::eq(**own, *source)).count() == 1)
            .then(|| (place(source), rest.axis().0)),
        ..BodyPlace::default()
    };
    let mut places = Vec::from_iter(draft.sources.iter().zip(&draft.rest).map(of_joint));
    for (&link, (body, inertial)) in draft.links[1..].iter().zip(&draft.link_sources) {
        places[link].body = Some(place(body));
        places[link].inertial =
            inertial.map(|(own, body_from_frame)| (place(own), body_from_frame));
    }
    let overrides = root.all("compiler").filter(|own| {
        own.get("inertiafromgeom") == Some("true") || own.get("settotalmass").is_some()
    });
    let (overrides, bodies) =
        (overrides.map(place).collect(), std::mem::take(&mut draft.scene.bodies));
    Ok(Outline {
        assets: assets(&root, &settings),
        angle: settings.angle,
        files,
        bodies,
        places,
        overrides,
    })
}
