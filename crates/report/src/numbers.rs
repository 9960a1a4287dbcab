//! How numbers are shown to a reader.

use itertools::Itertools;
use realgap_model::Value;

/// `value` to so many significant digits, with an exponent if it is very large or small.
pub fn significant(value: f64, digits: usize) -> String {
    if value == 0.0 {
        "0".into()
    } else if (1e-3..1e6).contains(&value.abs()) {
        let decimals = digits as f64 - 1.0 - value.abs().log10().floor();
        format!("{value:.0$}", decimals.max(0.0) as usize)
    } else {
        format!("{value:.0$e}", digits - 1)
    }
}

/// `value` to so many decimals, or to two digits where those would show none.
pub fn fixed(value: f64, decimals: usize) -> String {
    let shows = (0.1_f64.powi(decimals as i32)..1e6).contains(&value.abs());
    if shows { format!("{value:.decimals$}") } else { significant(value, 2) }
}

/// A length in mm, to one decimal, or to two digits below 1 mm.
pub fn mm(value: f64) -> String {
    if value.abs() < 1.0 { significant(value, 2) } else { fixed(value, 1) }
}

/// An error in this unit: mm as [`mm`] does, and any other to three digits.
pub fn amount(value: f64, unit: &str) -> String {
    if unit == "mm" { mm(value) } else { significant(value, 3) }
}

/// An interval, with each end shown by `show`.
pub fn span([low, high]: [f64; 2], show: impl Fn(f64) -> String) -> String {
    format!("{} to {}", show(low), show(high))
}

/// Some values as one number if they all show alike, and else as their range. `None` if there are none.
pub fn range(
    values: impl IntoIterator<Item = f64>,
    show: impl Fn(f64) -> String,
) -> Option<String> {
    let (low, high) = values.into_iter().minmax().into_option()?;
    let dash = if low < 0.0 || show(low).contains('-') { " to " } else { "–" };
    Some([show(low), show(high)].iter().dedup().join(dash))
}

/// The narrowest interval that holds all of these.
pub fn hull(intervals: impl IntoIterator<Item = [f64; 2]>) -> Option<[f64; 2]> {
    intervals.into_iter().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

/// A share of 1, in whole percent.
pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

/// A row's cost, in ms of one core for each simulated second.
pub fn cost_ms(cost: f64) -> String {
    significant(cost * 1e3, 3)
}

/// A parameter's value, to at most five digits.
pub fn setting(value: &Value) -> String {
    let rounded = value.number().and_then(|number| format!("{number:.4e}").parse().ok());
    rounded.map_or_else(|| value.to_string(), |number| Value::Number(number).to_string())
}

/// `1 run`, `2 runs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The mean of some numbers, if there are any and none is missing.
pub fn mean(values: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    let values: Vec<f64> = values.into_iter().collect::<Option<_>>()?;
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}
