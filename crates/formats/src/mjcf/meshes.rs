//! The meshes of an MJCF file. Each is read only if a geom needs its shape or its mass.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nalgebra::Quaternion;
use realgap_model::{Error, Hull, Inertia, Result, Rotation, Vector};

use super::attributes::{Attributes, Classes};
use super::document::find;
use super::settings::Settings;
use crate::mesh::{Concave, Mesh, read_parts};
use crate::xml::Element;

pub struct Meshes<'a> {
    /// That of the main file, and that of the meshes within it.
    folders: (&'a Path, PathBuf),
    strips_paths: bool,
    concave: Concave,
    declared: HashMap<&'a str, Attributes<'a>>,
    read: HashMap<&'a str, Result<Arc<Mesh>>>,
    hulls: HashMap<&'a str, Result<Vec<Arc<Hull>>>>,
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

impl<'a> Meshes<'a> {
    pub fn new(
        root: &'a Element,
        classes: &Classes<'a>,
        settings: &Settings,
        concave: Concave,
    ) -> Result<Self> {
        let mut declared = HashMap::new();
        for element in root.within("asset").filter(|own| own.tag == "mesh") {
            let stem = element
                .get("file")
                .map(file_name)
                .map(|own| own.rsplit_once('.').map_or(own, |own| own.0));
            let name = element
                .get("name")
                .or(stem)
                .ok_or_else(|| element.fault("it needs a `name` or a `file`"))?;
            declared.insert(name, classes.apply(element, "mesh", "main")?);
        }
        let inner = settings
            .compiler
            .text("meshdir")
            .or(settings.compiler.text("assetdir"))
            .unwrap_or_default();
        Ok(Self {
            folders: (root.file.parent().unwrap_or(Path::new("")), inner.into()),
            strips_paths: settings.compiler.switch("strippath", false)?,
            concave,
            declared,
            read: HashMap::new(),
            hulls: HashMap::new(),
        })
    }

    fn path(&self, own: &Attributes) -> Result<Option<PathBuf>> {
        let Some(name) = own.text("file") else { return Ok(None) };
        let (element, (main, inner)) = (own.source("file"), &self.folders);
        let name = if self.strips_paths { file_name(name).into() } else { name.replace('\\', "/") };
        let found = find(inner.join(&name), main, element).or_else(|| find(&name, main, element));
        found.map(Some).ok_or_else(|| {
            element.fault(format!("`{}` is missing", main.join(inner).join(name).display()))
        })
    }

    /// Whether every file is there, also of those that are only drawn.
    pub fn are_complete(&self) -> bool {
        self.declared.values().all(|own| self.path(own).is_ok())
    }

    /// The name of a geom's mesh, which must be declared.
    pub fn name(&self, geom: &Attributes<'a>) -> Result<&'a str> {
        let name = geom.required("mesh")?;
        if self.declared.contains_key(name) {
            return Ok(name);
        }
        let mut known = Vec::from_iter(self.declared.keys());
        known.sort();
        Err(geom.source("mesh").fault(Error::unknown("mesh", name, known)))
    }

    fn load(&self, name: &str) -> Result<Arc<Mesh>> {
        let own = Attributes(self.declared[name].0.clone())
            .only("file content_type scale vertex face normal texcoord facetexcoord smoothnormal refpos refquat inertia maxhullvert")?;
        let element = own.source("");
        element.children.first().map_or(Ok(()), |plugin| Err(plugin.stray()))?;
        let mut mesh = match self.path(&own)? {
            Some(path) => Mesh::joined(&read_parts(&path).map_err(|cause| element.fault(cause))?),
            None => Mesh {
                vertices: own
                    .list("vertex")?
                    .as_chunks::<3>()
                    .0
                    .iter()
                    .map(|&own| own.into())
                    .collect(),
                triangles: own
                    .list("face")?
                    .as_chunks::<3>()
                    .0
                    .iter()
                    .map(|own| own.map(|k| k as u32))
                    .collect(),
            },
        };
        if mesh
            .triangles
            .as_flattened()
            .iter()
            .any(|&corner| corner as usize >= mesh.vertices.len())
        {
            return Err(element.fault("a face names a vertex that it does not have"));
        }
        let [w, x, y, z] = own.exact("refquat")?.unwrap_or([1.0, 0.0, 0.0, 0.0]);
        let (turn, origin) = (
            Rotation::new_normalize(Quaternion::new(w, x, y, z)).inverse(),
            own.vector("refpos", Vector::zeros())?,
        );
        mesh.vertices.iter_mut().for_each(|vertex| *vertex = turn * (*vertex - origin));
        Ok(Arc::new(mesh.scaled(own.vector("scale", Vector::repeat(1.0))?)))
    }

    fn mesh(&mut self, name: &'a str) -> Result<Arc<Mesh>> {
        if !self.read.contains_key(name) {
            self.read.insert(name, self.load(name));
        }
        self.read[name].clone()
    }

    fn flat(&self, name: &str) -> Error {
        self.declared[name].source("").fault("the mesh encloses no finite volume")
    }

    /// The shapes that it collides as.
    pub fn hulls(&mut self, name: &'a str) -> Result<Vec<Arc<Hull>>> {
        if !self.hulls.contains_key(name) {
            let hulls = self
                .mesh(name)
                .and_then(|mesh| self.concave.hulls(&mesh).ok_or_else(|| self.flat(name)));
            self.hulls.insert(name, hulls);
        }
        self.hulls[name].clone()
    }

    /// Its mass properties at a density of 1, by the method that it names.
    pub fn inertia(&mut self, name: &'a str) -> Result<Inertia> {
        let method = self.declared[name].word("inertia", &["legacy", "exact", "convex"])?;
        let mesh = self.mesh(name)?;
        let inertia = if method == "convex" || mesh.triangles.is_empty() {
            mesh.hull().map(|hull| {
                Mesh { vertices: hull.vertices, triangles: hull.triangles }.inertia(false)
            })
        } else {
            Some(mesh.inertia(method == "exact"))
        };
        inertia.filter(|own| own.mass > 0.0).ok_or_else(|| self.flat(name))
    }
}
