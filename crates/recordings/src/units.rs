//! Units as files spell them, and headings that carry one.

use std::f64::consts::{PI, TAU};

use crate::LengthUnit;

/// What a unit measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    Time,
    Length,
    Angle,
    Speed,
    Acceleration,
    Effort,
}

/// The dimension of a unit, and its size in SI.
pub fn lookup(unit: &str) -> Option<(Dimension, f64)> {
    use Dimension::{Acceleration, Angle, Effort, Length, Speed, Time};
    let unit = unit.trim().to_lowercase();
    if let Some((travel, time @ ("s" | "sec" | "s2" | "s^2" | "s²"))) = unit.split_once('/') {
        let dimension = if time.ends_with(['2', '²']) { Acceleration } else { Speed };
        return lookup(travel)
            .filter(|found| matches!(found.0, Length | Angle))
            .map(|found| (dimension, found.1));
    }
    Some(match &unit[..] {
        "s" | "sec" | "secs" | "second" | "seconds" => (Time, 1.0),
        "ms" | "msec" | "milliseconds" => (Time, 1e-3),
        "us" | "µs" | "μs" | "usec" | "microseconds" => (Time, 1e-6),
        "ns" | "nsec" | "nanoseconds" => (Time, 1e-9),
        "m" | "meters" | "metres" => (Length, LengthUnit::Metres.metres()),
        "cm" | "centimeters" | "centimetres" => (Length, LengthUnit::Centimetres.metres()),
        "mm" | "millimeters" | "millimetres" => (Length, LengthUnit::Millimetres.metres()),
        "in" | "inch" | "inches" => (Length, LengthUnit::Inches.metres()),
        "rad" | "radians" => (Angle, 1.0),
        "deg" | "degrees" | "°" => (Angle, PI / 180.0),
        "rev" | "turn" | "turns" => (Angle, TAU),
        "mrad" => (Angle, 1e-3),
        "mnm" | "mn·m" | "nmm" | "n·mm" => (Effort, 1e-3),
        "rpm" => (Speed, TAU / 60.0),
        "n" | "nm" | "n m" | "n.m" | "n*m" | "n-m" | "n·m" => (Effort, 1.0),
        _ => return None,
    })
}

/// The size in SI of a unit that must be of one of the given dimensions.
pub fn size(unit: &str, dimensions: &[Dimension]) -> Result<f64, String> {
    let found = lookup(unit).filter(|found| dimensions.contains(&found.0));
    let wanted = || format!("{:?}", dimensions[0]).to_lowercase();
    found
        .map(|found| found.1)
        .ok_or_else(|| format!("`{unit}` is not a known unit of {}", wanted()))
}

/// A heading's name and its unit: `x [mm]`, `x (mm)` and `x_mm` all give `x` and `mm`. An index, as in
/// `q[2]`, is part of the name.
pub fn split_heading(heading: &str) -> (&str, Option<&str>) {
    let heading = heading.trim_start_matches(['#', '%']).trim();
    if let Some((name, unit)) =
        heading.strip_suffix([']', ')']).and_then(|open| open.rsplit_once(['[', '(']))
        && unit.parse::<usize>().is_err()
    {
        return (
            name.trim_end_matches([' ', '_']),
            Some(unit.trim()).filter(|unit| !["", "-"].contains(unit)),
        );
    }
    match heading.rsplit_once(['_', ' ']) {
        Some((name, unit)) if lookup(unit).is_some() => (name, Some(unit)),
        _ => (heading, None),
    }
}

/// A name in lower case without its separators, so that `Joint 1` and `joint_1` are alike.
pub fn plain(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Seconds from a count of ticks. Whole seconds are split off first: an `f64` cannot hold the 19
/// digits of a Unix time in nanoseconds.
pub fn seconds(ticks: i64, per_second: i64) -> f64 {
    (ticks / per_second) as f64 + (ticks % per_second) as f64 / per_second as f64
}
