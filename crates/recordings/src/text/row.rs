//! One line of a table, cut into cells. Cells stay bytes, since most are only ever numbers.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;

/// What stands between cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    /// This byte, outside double quotes. Cells may be empty.
    Byte(u8),
    /// Any run of spaces and tabs.
    Blanks,
}

/// A line and its cells. One row is refilled for each line of a file.
#[derive(Default)]
pub struct Row {
    /// Counted from 1.
    pub line: usize,
    pub bytes: Vec<u8>,
    cells: Vec<Range<usize>>,
    /// The first point or comma in any number so far. The other could be a thousands separator.
    decimal_mark: Cell<Option<u8>>,
}

impl Row {
    /// Finds the cells in `bytes`.
    pub fn split(&mut self, separator: Separator) {
        self.cells.clear();
        let (mut start, end) = (0, self.bytes.len());
        match separator {
            Separator::Byte(byte) => {
                let mut quoted = false;
                for at in memchr::memchr2_iter(byte, b'"', &self.bytes) {
                    if self.bytes[at] == b'"' {
                        quoted = !quoted;
                    } else if !quoted {
                        self.cells.push(start..at);
                        start = at + 1;
                    }
                }
                self.cells.push(start..end);
            }
            Separator::Blanks => {
                let text = self.bytes.trim_ascii_end();
                for at in memchr::memchr2_iter(b' ', b'\t', text).chain([text.len()]) {
                    self.cells.extend((at > start).then_some(start..at));
                    start = at + 1;
                }
            }
        }
    }

    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// A cell without its padding and quotes; empty beyond the row's end.
    #[inline]
    pub fn cell(&self, column: usize) -> &[u8] {
        match self.cells.get(column).map_or(&[][..], |range| self.bytes[range.clone()].trim_ascii())
        {
            [b'"', inner @ .., b'"'] => inner.trim_ascii(),
            bare => bare,
        }
    }

    pub fn text(&self, column: usize) -> Cow<'_, str> {
        String::from_utf8_lossy(self.cell(column))
    }

    /// Whether the cells from `column` on are all empty.
    pub fn is_empty_from(&self, column: usize) -> bool {
        (column..self.width()).all(|column| self.cell(column).is_empty())
    }

    pub fn is_comment(&self) -> bool {
        starts_a_comment(self.cell(0))
    }

    /// Refuses a row with fewer cells than `least`, or with something beyond the first `most`.
    pub fn check_width(&self, least: usize, most: usize) -> Result<(), String> {
        let found = self.width();
        if found < least {
            Err(format!("only {found} of {least} cells; the row is cut off"))
        } else if !self.is_empty_from(most) {
            Err(format!("{found} cells where {most} are expected"))
        } else {
            Ok(())
        }
    }

    /// The number in a cell; NaN if the cell is empty or says that there is none.
    #[inline]
    pub fn number(&self, column: usize) -> Result<f64, String> {
        if self.decimal_mark.get() == Some(b'.')
            && let Ok(number) = fast_float2::parse::<f64, _>(self.cell(column))
            && !number.is_infinite()
        {
            return Ok(number);
        }
        self.unusual_number(column)
    }

    fn unusual_number(&self, column: usize) -> Result<f64, String> {
        let text = self.text(column);
        let fault = |cause| {
            Err(format!(
                "`{}` in column {} {cause}",
                text.chars().take(40).collect::<String>().escape_debug(),
                column + 1
            ))
        };
        let Some(number) = lenient_number(&text) else {
            let says_none = ["", "na", "n/a", "#n/a", "null", "none"]
                .iter()
                .any(|none| none.eq_ignore_ascii_case(&text));
            return if says_none { Ok(f64::NAN) } else { fault("is not a number") };
        };
        if let Some(mark) = text.bytes().find(|byte| b".,".contains(byte))
            && self.decimal_mark.replace(Some(mark)).is_some_and(|earlier| earlier != mark)
        {
            return fault(
                "is ambiguous: the file has both points and commas in numbers; save it without thousands separators",
            );
        }
        if number.is_infinite() { fault("is not finite") } else { Ok(number) }
    }
}

/// Whether a first cell starts with `#`, and is not a spreadsheet's `#N/A`, `#DIV/0!` or the like.
pub fn starts_a_comment(cell: &[u8]) -> bool {
    match cell {
        b"#N/A" | [b'#', b'A'..=b'Z', b'A'..=b'Z', .., b'!' | b'?'] => false,
        _ => cell.starts_with(b"#"),
    }
}

/// A number with a decimal point or a decimal comma.
pub fn lenient_number(text: &str) -> Option<f64> {
    fast_float2::parse(text)
        .or_else(|_| fast_float2::parse(text.replace(',', ".").replace('−', "-")))
        .ok()
}
