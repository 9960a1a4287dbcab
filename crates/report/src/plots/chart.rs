//! A chart as plain data: panels of marks, under one title and legend.

use plotters::style::RGBColor;

use super::axis::Axis;
use super::look::Look;
use crate::document::Topic;
use crate::names::file_stem;

pub type Point = (f64, f64);

pub struct Chart {
    pub topic: Topic,
    /// Its file's name, without the suffix.
    pub stem: String,
    pub title: String,
    /// Small lines under the title.
    pub remarks: Vec<String>,
    pub legend: Vec<(String, Key)>,
    /// From the top down.
    pub panels: Vec<Panel>,
}

/// What stands beside a name in a legend.
#[derive(Clone, Copy)]
pub enum Key {
    Line(Look),
    Marker(Look),
    Patch(RGBColor),
}

pub struct Panel {
    pub x: Axis,
    pub y: Axis,
    /// Of the plotting area, in pixels.
    pub height: u32,
    /// Whether a unit is as long on one axis as on the other.
    pub to_scale: bool,
    /// The first is at the back.
    pub marks: Vec<Mark>,
}

pub enum Mark {
    /// A curve, broken at each `None`, with a few markers along it.
    Curve(Vec<Option<Point>>, Look),
    /// A curve that the axes do not widen for.
    Stray(Vec<Option<Point>>, Look),
    /// A line through some points, with no markers.
    Line(Vec<Point>, Look),
    Markers(Vec<Point>, Look),
    /// Many small, pale points.
    Cloud(Vec<Point>, RGBColor),
    /// A pale area, with its low and high edge at each x.
    Band(Vec<(f64, [f64; 2])>, RGBColor),
    /// A rectangle between two corners.
    Patch([Point; 2], RGBColor),
    /// A line across the panel at this y.
    Level(f64, Look),
    /// A line up the panel at this x.
    Upright(f64, Look),
    /// Words centred on a point.
    Label(Point, String, RGBColor),
    /// Words in the middle of the panel, at this y.
    Aside(f64, String),
}

impl Chart {
    pub fn new(topic: Topic, stem: &[&str], title: impl Into<String>) -> Self {
        let (remarks, legend, panels) = (Vec::new(), Vec::new(), Vec::new());
        Self { topic, stem: file_stem(stem), title: title.into(), remarks, legend, panels }
    }

    /// Adds a name to the legend, unless it is there.
    pub fn key(&mut self, name: &str, key: Key) {
        if self.legend.iter().all(|(known, _)| known != name) {
            self.legend.push((name.into(), key));
        }
    }
}

impl Panel {
    pub fn new(x: Axis, y: Axis, height: u32, marks: Vec<Mark>) -> Self {
        Self { x, y, height, to_scale: false, marks }
    }

    /// A panel with one line for each name, the first at y = 0.
    pub fn list(x: Axis, names: Vec<String>, marks: Vec<Mark>) -> Self {
        let height = 22 * names.len() as u32;
        Self::new(x, Axis::list(names), height, marks)
    }
}

impl Mark {
    /// The points that the axes must hold. A coordinate that does not matter is NaN.
    pub fn extent(&self) -> Vec<Point> {
        match self {
            Self::Curve(points, _) => points.iter().flatten().copied().collect(),
            Self::Line(points, _) | Self::Markers(points, _) | Self::Cloud(points, _) => {
                points.clone()
            }
            Self::Band(edges, _) => edges.iter().flat_map(|(x, ys)| ys.map(|y| (*x, y))).collect(),
            Self::Patch(corners, _) => corners.to_vec(),
            Self::Level(y, _) => vec![(f64::NAN, *y)],
            Self::Upright(x, _) => vec![(*x, f64::NAN)],
            Self::Stray(..) | Self::Label(..) | Self::Aside(..) => Vec::new(),
        }
    }
}
