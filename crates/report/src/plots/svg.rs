//! Draws a chart with plotters.

use std::f64::consts::TAU;

use itertools::Itertools;
use plotters::coord::Shift;
use plotters::coord::ranged1d::Ranged;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Axis;
use super::chart::{Chart, Key, Mark, Panel, Point};
use super::look::{DASHES, GREY, INK, Look};
use crate::names::{printable, shortened};

/// Narrow enough to be read on a phone.
const WIDTH: i32 = 480;
/// Plotters rounds to whole units, so a pixel is this many of them and curves stay smooth.
const ZOOM: i32 = 4;
const MARGIN: i32 = 12;
const LINE_HEIGHT: i32 = 17;
const FONT_SIZE: f64 = 12.5;
const CHARACTER_WIDTH: f64 = 7.0;
const MARKERS_ON_A_CURVE: usize = 3;

pub type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;
type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Pixel = (i32, i32);

pub fn draw(chart: &Chart) -> Drawn<String> {
    let wrapped = |text: &str, length| {
        textwrap::wrap(&printable(text), length).into_iter().map(String::from).collect_vec()
    };
    let title = wrapped(&chart.title, 50_usize);
    let remarks = chart.remarks.iter().flat_map(|remark| wrapped(remark, 70)).collect_vec();
    let legend = flow(&chart.legend);
    let text_lines = (title.len() + remarks.len()) as i32;
    let top = (text_lines + legend.last().map_or(0, |entry| entry.0.1 + 1)) * LINE_HEIGHT + MARGIN;
    let height = top + chart.panels.iter().map(full_height).sum::<i32>();

    let mut svg = String::new();
    let size = ((WIDTH * ZOOM) as u32, (height * ZOOM) as u32);
    {
        let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        root.fill(&WHITE)?;
        let at = |x: i32, line: i32| ((MARGIN + x) * ZOOM, (14 + line * LINE_HEIGHT) * ZOOM);
        let heading = font(14.0).style(FontStyle::Bold).color(&INK);
        let lines = title.iter().map(|line| (line, heading.clone()));
        let lines = lines.chain(remarks.iter().map(|line| (line, font(11.5).color(&INK))));
        for (number, (line, style)) in (0..).zip(lines) {
            root.draw_text(line, &style.pos(Pos::new(HPos::Left, VPos::Center)), at(0, number))?;
        }
        for ((x, line), name, key) in &legend {
            draw_key(&root, at(*x, text_lines + line), name, *key)?;
        }
        let mut rest = root.split_vertically(top * ZOOM).1;
        for panel in &chart.panels {
            let (area, below) = rest.split_vertically(full_height(panel) * ZOOM);
            draw_panel(&root, &area, panel)?;
            rest = below;
        }
        root.present()?;
    }
    Ok(finish(&svg, size))
}

/// Sets the size to show it at, and adds the dashes. Plotters would draw each dash as an element
/// of its own, so a line's opacity names its pattern instead, and a style sheet applies it.
fn finish(svg: &str, (width, height): (u32, u32)) -> String {
    let size = |zoom| format!(r#"width="{}" height="{}""#, width / zoom, height / zoom);
    let rules = DASHES.iter().enumerate().skip(1).map(|(dash, lengths)| {
        let (opacity, lengths) = (opacity(dash), lengths.iter().map(|l| l * ZOOM as u32).join(" "));
        format!("polyline[opacity='{opacity}']{{stroke-dasharray:{lengths}}}")
    });
    let style = format!("><style>polyline{{stroke-linejoin:round}}{}</style>", rules.format(""));
    svg.replacen(&size(1), &size(ZOOM as u32), 1).replacen('>', &style, 1)
}

fn opacity(dash: usize) -> f64 {
    (100 - dash) as f64 / 100.0
}

fn font(size: f64) -> FontDesc<'static> {
    // The SVG back end divides sizes by 1.24.
    ("sans-serif", size * 1.24 * f64::from(ZOOM)).into_font()
}

fn text_width(characters: usize) -> i32 {
    (characters as f64 * CHARACTER_WIDTH) as i32
}

/// Lays a legend out in lines. Each entry's place is its x and the number of its line.
fn flow(legend: &[(String, Key)]) -> Vec<(Pixel, String, Key)> {
    let (mut x, mut line) = (0, 0);
    let place = |(name, key): &(String, Key)| {
        let name = shortened(&printable(name), 56);
        let width = text_width(name.chars().count()) + 44;
        if x > 0 && x + width > WIDTH - MARGIN {
            (x, line) = (0, line + 1);
        }
        x += width;
        ((x - width, line), name, *key)
    };
    legend.iter().map(place).collect()
}

fn draw_key(root: &Area, (x, y): Pixel, name: &str, key: Key) -> Drawn {
    let along = |pixels: i32, up: i32| (x + pixels * ZOOM, y + up * ZOOM);
    match key {
        Key::Line(look) => {
            draw_line(root, vec![along(0, 0), along(24, 0)], look)?;
            draw_marker(root, along(12, 0), look)?;
        }
        Key::Marker(look) => draw_marker(root, along(16, 0), look)?,
        Key::Patch(colour) => {
            root.draw(&Rectangle::new([along(8, -5), along(24, 5)], colour.filled()))?
        }
    }
    let style = font(FONT_SIZE).color(&INK).pos(Pos::new(HPos::Left, VPos::Center));
    root.draw_text(name, &style, along(28, 0))
}

fn draw_line(root: &Area, mut points: Vec<Pixel>, look: Look) -> Drawn {
    points.dedup();
    let width = if look == Look::plain(INK) { 9 } else { 6 };
    root.draw(&PathElement::new(points, look.colour.mix(opacity(look.dash)).stroke_width(width)))
}

fn draw_marker(root: &Area, (x, y): Pixel, look: Look) -> Drawn {
    // Corners, turn and radius of a circle, a square, a triangle, a diamond and a wedge.
    const SHAPES: [(u32, f64, f64); 5] =
        [(12, 0.0, 3.6), (4, 0.125, 4.4), (3, 0.0, 4.8), (4, 0.0, 4.6), (3, 0.5, 4.8)];
    let Some(shape) = look.shape else { return Ok(()) };
    let (corners, turn, radius) = SHAPES[shape % SHAPES.len()];
    let corner = |k: u32| {
        let (sin, cos) = ((f64::from(k) / f64::from(corners) + turn) * TAU).sin_cos();
        let radius = radius * f64::from(ZOOM);
        (x + (radius * sin).round() as i32, y - (radius * cos).round() as i32)
    };
    let fill = if look.dash == 0 { look.colour } else { WHITE };
    root.draw(&Polygon::new((0..corners).map(corner).collect_vec(), fill.filled()))?;
    root.draw(&PathElement::new(
        (0..corners + 2).map(corner).collect_vec(),
        look.colour.stroke_width(5),
    ))
}

fn space_below(panel: &Panel) -> i32 {
    if panel.x.label.is_empty() { 22 } else { 42 }
}

fn full_height(panel: &Panel) -> i32 {
    6 + panel.height as i32 + space_below(panel)
}

fn draw_panel(root: &Area, area: &Area, panel: &Panel) -> Drawn {
    let extent = panel.marks.iter().flat_map(Mark::extent).collect_vec();
    let mut x = panel.x.fitted(extent.iter().map(|point| point.0));
    let mut y = panel.y.fitted(extent.iter().map(|point| point.1));
    let left = text_width(y.longest_name().unwrap_or(6)) + if y.label.is_empty() { 8 } else { 26 };
    let (width, height) = (f64::from(WIDTH - left - 4 - MARGIN), f64::from(panel.height));
    if panel.to_scale {
        let per_pixel = (x.span() / width).max(y.span() / height);
        x.widen(per_pixel * width);
        y.widen(per_pixel * height);
    }
    let mut frame = (ChartBuilder::on(area).margin_top(6 * ZOOM).margin_left(4 * ZOOM))
        .margin_right(MARGIN * ZOOM)
        .x_label_area_size(space_below(panel) * ZOOM)
        .y_label_area_size(left * ZOOM)
        .build_cartesian_2d(x.clone(), y.clone())?;
    let text = font(FONT_SIZE).color(&INK);
    let x_tick_width = x.longest_name().map_or(48, |longest| text_width(longest) + 6);
    let y_tick_height = if y.longest_name().is_some() { 15 } else { 24 };
    (frame.configure_mesh().max_light_lines(0))
        .x_labels((width as i32 / x_tick_width) as usize)
        .y_labels((panel.height / y_tick_height) as usize)
        .x_label_formatter(&|value| x.tick(*value))
        .y_label_formatter(&|value| y.tick(*value))
        .x_desc(&x.label)
        .y_desc(&y.label)
        .label_style(text.clone())
        .axis_desc_style(text)
        .bold_line_style(RGBColor(0xe6, 0xe8, 0xeb).stroke_width(3))
        .axis_style(GREY.stroke_width(3))
        .set_all_tick_mark_size(3 * ZOOM)
        .draw()?;
    let canvas = Canvas { root, pixel: &|point| frame.backend_coord(&point), x: &x, y: &y };
    let curves = panel.marks.iter().filter(|mark| matches!(mark, Mark::Curve(..))).count();
    panel.marks.iter().try_for_each(|mark| canvas.draw(mark))?;
    // Curves that coincide hide each other, so their markers are staggered and drawn last.
    let marked = panel.marks.iter().filter_map(|mark| match mark {
        Mark::Curve(points, look) => Some((points, look)),
        _ => None,
    });
    for (number, (points, look)) in marked.enumerate() {
        let place = |k: usize| {
            (2 * (k * curves + number) + 1) * points.len() / (2 * curves * MARKERS_ON_A_CURVE)
        };
        let chosen = (0..MARKERS_ON_A_CURVE).filter_map(|k| *points.get(place(k))?);
        canvas.draw(&Mark::Markers(chosen.collect(), *look))?;
    }
    Ok(())
}

/// The plotting area of one panel.
struct Canvas<'a, 'svg> {
    root: &'a Area<'svg>,
    pixel: &'a dyn Fn(Point) -> Pixel,
    x: &'a Axis,
    y: &'a Axis,
}

impl Canvas<'_, '_> {
    fn draw(&self, mark: &Mark) -> Drawn {
        let (root, pixel, across, up) = (self.root, self.pixel, self.x.range(), self.y.range());
        let line = |points: &[Point], look| {
            draw_line(root, points.iter().map(|p| pixel(*p)).collect(), look)
        };
        let words = |text: &str, colour, at| {
            let style = font(11.5).color(colour).pos(Pos::new(HPos::Center, VPos::Center));
            root.draw_text(&printable(text), &style, at)
        };
        match mark {
            Mark::Curve(points, look) | Mark::Stray(points, look) => {
                self.stretches(points).iter().try_for_each(|stretch| line(stretch, *look))
            }
            Mark::Line(points, look) => line(points, *look),
            Mark::Level(y, look) => line(&[(across.start, *y), (across.end, *y)], *look),
            Mark::Upright(x, look) => line(&[(*x, up.start), (*x, up.end)], *look),
            Mark::Markers(points, look) => {
                points.iter().try_for_each(|point| draw_marker(root, pixel(*point), *look))
            }
            Mark::Cloud(points, colour) => {
                // Points that would cover each other are drawn once, which bounds the file's size.
                let apart = |&(x, y): &Pixel| (x / (5 * ZOOM), y / (5 * ZOOM));
                let mut centres = points.iter().map(|point| pixel(*point)).unique_by(apart);
                centres.try_for_each(|at| root.draw(&Circle::new(at, 10, colour.mix(0.5).filled())))
            }
            Mark::Band(edges, colour) => {
                let low = edges.iter().map(|(x, [low, _])| pixel((*x, *low)));
                let high = edges.iter().rev().map(|(x, [_, high])| pixel((*x, *high)));
                root.draw(&Polygon::new(low.chain(high).collect_vec(), colour.mix(0.25).filled()))
            }
            Mark::Patch(corners, colour) => {
                root.draw(&Rectangle::new(corners.map(pixel), colour.filled()))
            }
            Mark::Label(point, text, colour) => words(text, colour, pixel(*point)),
            Mark::Aside(y, text) => {
                let [left, right] = [across.start, across.end].map(|x| pixel((x, *y)));
                words(text, &INK, (left.0.midpoint(right.0), left.1))
            }
        }
    }

    /// The unbroken parts of a curve that lie within the axes.
    fn stretches(&self, points: &[Option<Point>]) -> Vec<Vec<Point>> {
        let within = |share: f64| (0.0..=1.0).contains(&share);
        let shown = |p: &Option<Point>| {
            p.is_some_and(|(x, y)| within(self.x.share(x)) && within(self.y.share(y)))
        };
        let parts = points.split(|point| !shown(point)).filter(|part| !part.is_empty());
        parts.map(|part| part.iter().flatten().copied().collect()).collect()
    }
}
