//! Makes users' names harmless in file names and in text.

use itertools::Itertools;
use realgap_model::checksum::fingerprint;

/// Leaves room for a hash and a suffix within the 255 bytes that file systems allow.
const MAX_STEM_LENGTH: usize = 200;

/// A safe, readable file name from users' names, joined by `_`.
///
/// Names made of letters, digits and `-` are kept as they are. Any other adds a short hash, so
/// that distinct names stay distinct.
///
/// ```
/// assert_eq!(realgap_report::file_stem(&["cube-push", "pgs"]), "cube-push_pgs");
/// assert!(realgap_report::file_stem(&["../x", "pgs"]).starts_with("x_pgs."));
/// ```
pub fn file_stem(parts: &[&str]) -> String {
    let ordinary = |c: char| c.is_alphanumeric() || c == '-';
    let joined = parts.join("_");
    let plain = |part: &&str| !part.is_empty() && part.chars().all(ordinary);
    if parts.iter().all(plain) && (1..=MAX_STEM_LENGTH).contains(&joined.len()) {
        return joined;
    }
    let readable = |part: &&str| {
        let words = part.split(|c| !ordinary(c) && c != '_').filter(|word| !word.is_empty());
        let words = words.collect_vec().join("-");
        let kept = &words[..words.floor_char_boundary(MAX_STEM_LENGTH / parts.len())];
        if kept.is_empty() { "unnamed".to_owned() } else { kept.to_owned() }
    };
    format!("{}.{}", parts.iter().map(readable).join("_"), &fingerprint(&parts)[..8])
}

/// `text` with escapes for the characters that would steer a terminal or break XML.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || reorders || matches!(c, '\u{fffe}' | '\u{ffff}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// `text`, cut to at most `length` characters.
pub fn shortened(text: &str, length: usize) -> String {
    if text.chars().count() <= length {
        return text.into();
    }
    text.chars().take(length - 1).chain(['…']).collect()
}

/// `a`, `a and b`, `a, b and c`; a long list ends with how many more it has.
pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    const MOST: usize = 8;
    let items = items.into_iter().map(|item| item.to_string()).collect_vec();
    match &items[..] {
        all if all.len() > MOST + 1 => {
            format!("{} and {} more", all[..MOST].join(", "), all.len() - MOST)
        }
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}
