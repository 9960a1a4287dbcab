//! The vertices of a COLLADA (DAE) scene. A hull needs no faces, materials or normals.
//!
//! The file's up axis is ignored, as ROS ignores it.

use std::collections::HashMap;

use nalgebra::Matrix4;
use roxmltree::Node;

use realgap_model::Vector;

/// The most triangles in one mesh file.
pub const MAX_TRIANGLES: usize = 2_000_000;
/// The most nodes to visit, which also ends a node that instances itself.
const MAX_NODES: usize = 100_000;

type ById<'a> = HashMap<&'a str, Node<'a, 'a>>;

/// The vertices of each geometry where the scene places it, in m.
pub fn parts(text: &str) -> Result<Vec<Vec<Vector>>, String> {
    let xml =
        roxmltree::Document::parse(text).map_err(|cause| format!("not valid XML: {cause}"))?;
    let by_id: ById =
        xml.descendants().filter_map(|node| Some((node.attribute("id")?, node))).collect();
    let root = xml.root_element();
    let unit = child(root, "asset")
        .and_then(|asset| child(asset, "unit"))
        .ok()
        .and_then(|unit| unit.attribute("meter"));
    let unit: f64 = unit.unwrap_or("1").trim().parse().map_err(|_| "its <unit> is not a number")?;
    let scene = match child(root, "scene").and_then(|scene| child(scene, "instance_visual_scene")) {
        Ok(instance) => target(instance, "url", &by_id)?,
        Err(_) => child(child(root, "library_visual_scenes")?, "visual_scene")?,
    };

    let (mut parts, mut vertex_count) = (Vec::new(), 0);
    let mut waiting = vec![(scene, Matrix4::new_scaling(unit))];
    let mut visited = 0;
    while let Some((node, mut mesh_from_node)) = waiting.pop() {
        // A node's transforms come before its contents, and apply from the last to the first.
        for element in node.children().filter(Node::is_element) {
            match element.tag_name().name() {
                "matrix" | "translate" | "rotate" | "scale" => {
                    mesh_from_node *= transform(element)?
                }
                "node" => waiting.push((element, mesh_from_node)),
                "instance_node" => waiting.push((target(element, "url", &by_id)?, mesh_from_node)),
                "instance_geometry" => {
                    let points = vertices(target(element, "url", &by_id)?, &by_id)?;
                    vertex_count += points.len();
                    parts.push(
                        points
                            .iter()
                            .map(|&point| mesh_from_node.transform_point(&point.into()).coords)
                            .collect(),
                    );
                }
                _ => {}
            }
            visited += 1;
            if visited > MAX_NODES || vertex_count > 3 * MAX_TRIANGLES {
                return Err(format!(
                    "more than the limit of {MAX_NODES} nodes or {MAX_TRIANGLES} triangles"
                ));
            }
        }
    }
    Ok(parts)
}

fn transform(element: Node) -> Result<Matrix4<f64>, String> {
    let numbers = numbers(element)?;
    match (element.tag_name().name(), &numbers[..]) {
        ("matrix", rows) if rows.len() == 16 => Ok(Matrix4::from_row_slice(rows)),
        ("translate", &[x, y, z]) => Ok(Matrix4::new_translation(&Vector::new(x, y, z))),
        ("scale", &[x, y, z]) => Ok(Matrix4::new_nonuniform_scaling(&Vector::new(x, y, z))),
        ("rotate", &[x, y, z, degrees]) => {
            let axis = Vector::new(x, y, z).try_normalize(0.0).unwrap_or_default();
            Ok(Matrix4::new_rotation(axis * degrees.to_radians()))
        }
        _ => Err(fault(element, "has the wrong count of numbers")),
    }
}

fn vertices(geometry: Node, by_id: &ById) -> Result<Vec<Vector>, String> {
    let listed = child(child(geometry, "mesh")?, "vertices")?;
    let input = listed.children().find(|input| input.attribute("semantic") == Some("POSITION"));
    let source = target(input.ok_or_else(|| fault(listed, "has no positions"))?, "source", by_id)?;
    let coordinates = numbers(child(source, "float_array")?)?;
    Ok(coordinates.as_chunks::<3>().0.iter().map(|&point| point.into()).collect())
}

fn numbers(element: Node) -> Result<Vec<f64>, String> {
    let words = element.text().unwrap_or_default().split_whitespace();
    words
        .map(|word| {
            word.parse()
                .map_err(|_| fault(element, &format!("holds `{word}`, which is not a number")))
        })
        .collect()
}

fn child<'a>(node: Node<'a, 'a>, tag: &str) -> Result<Node<'a, 'a>, String> {
    node.children()
        .find(|child| child.has_tag_name(tag))
        .ok_or_else(|| fault(node, &format!("has no <{tag}>")))
}

/// The element that an attribute such as `url="#id"` refers to.
fn target<'a>(node: Node, attribute: &str, by_id: &ById<'a>) -> Result<Node<'a, 'a>, String> {
    let id = node.attribute(attribute).unwrap_or_default().trim_start_matches('#');
    by_id
        .get(id)
        .copied()
        .ok_or_else(|| fault(node, &format!("refers to `{id}`, which is not in the file")))
}

fn fault(node: Node, cause: &str) -> String {
    let line = node.document().text_pos_at(node.range().start).row;
    format!("line {line}: <{}> {cause}", node.tag_name().name())
}
