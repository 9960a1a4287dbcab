//! A text file as a table: its separator, its first lines, and a stream of its rows.

use std::fmt::Display;
use std::io::{BufRead, Read};
use std::ops::ControlFlow;

use realgap_model::{Error, Result};

use super::clock::{Clock, moment};
use super::row::{Row, Separator, lenient_number, starts_a_comment};
use crate::source::Source;
use crate::units::plain;

/// How many lines that are not blank are searched for a header.
const HEAD_LINES: usize = 200;
/// How many rows of numbers are enough to judge a file by.
const SAMPLE_ROWS: usize = 16;
/// The longest line, in MiB.
const MAX_LINE_MIB: u64 = 1;
/// Where two give as many numbers, the earlier is taken.
const SEPARATORS: [Separator; 5] = [
    Separator::Byte(b'\t'),
    Separator::Byte(b';'),
    Separator::Byte(b','),
    Separator::Byte(b'|'),
    Separator::Blanks,
];

/// A line near the start of a file or a section.
pub struct Line {
    /// Counted from 1.
    pub number: usize,
    pub cells: Vec<String>,
}

impl Line {
    fn of(row: &Row) -> Self {
        Self {
            number: row.line,
            cells: (0..row.width()).map(|column| row.text(column).into()).collect(),
        }
    }

    /// Empty beyond the line's end.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// Whether a cell is this [`plain`] word.
    pub fn says(&self, column: usize, word: &str) -> bool {
        plain(self.cell(column)) == word
    }

    /// The count of cells up to the last that is not empty.
    pub fn filled_width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn is_comment(&self) -> bool {
        starts_a_comment(self.cell(0).as_bytes())
    }

    fn numbers(&self) -> usize {
        self.cells
            .iter()
            .filter(|cell| lenient_number(cell).or_else(|| moment(cell)).is_some())
            .count()
    }

    /// Whether this is a row of numbers. One with a damaged cell still is, so that it is refused
    /// rather than skipped as a title.
    fn is_data(&self) -> bool {
        let numbers = self.numbers();
        let words = self.cells.iter().filter(|cell| !cell.is_empty()).count() - numbers;
        let is_remark = self.is_comment() || (self.cell(0).contains('_') && words == 1);
        !is_remark && numbers >= 2 + 3 * words
    }
}

/// A text file.
pub struct Sheet<'a> {
    pub source: &'a Source<'a>,
    pub separator: Separator,
    /// The first lines that are not blank.
    pub head: Vec<Line>,
}

impl<'a> Sheet<'a> {
    /// Reads the head. The separator is the one that finds the most numbers in a line.
    pub fn open(source: &'a Source) -> Result<Self> {
        let mut sheet = Self { source, separator: Separator::Blanks, head: Vec::new() };
        let (mut most_numbers, mut judged) = ([0; SEPARATORS.len()], 0);
        sheet.scan(1, |row| {
            if row.bytes.contains(&0) {
                return Err(
                    "not UTF-8 text, nor a known binary format; save the file as UTF-8".into()
                );
            }
            let text = row.bytes.trim_ascii_end();
            if text.windows(2).any(|pair| pair[0] == b'\r' && pair[1] != b'\n') {
                return Err(
                    "its lines end in a lone carriage return; save it with LF or CRLF line ends"
                        .into(),
                );
            }
            if !row.is_comment() {
                for (most, separator) in most_numbers.iter_mut().zip(SEPARATORS) {
                    row.split(separator);
                    *most = Line::of(row).numbers().max(*most);
                }
                judged += usize::from(
                    row.bytes
                        .iter()
                        .find(|byte| byte.is_ascii_alphanumeric())
                        .is_some_and(u8::is_ascii_digit),
                );
            }
            Ok(stop_if(judged == SAMPLE_ROWS))
        })?;
        let best =
            SEPARATORS.into_iter().zip(most_numbers).rev().max_by_key(|candidate| candidate.1);
        sheet.separator = best.map_or(sheet.separator, |best| best.0);
        sheet.head = sheet.lines(1, HEAD_LINES)?;
        if sheet.head.is_empty() {
            return Err(source.fault("the file is empty"));
        }
        Ok(sheet)
    }

    /// Up to `count` lines that are not blank, from line `first` on. A few rows of numbers end them.
    pub fn lines(&self, first: usize, count: usize) -> Result<Vec<Line>> {
        let (mut lines, mut data_rows) = (Vec::new(), 0);
        self.scan(first, |row| {
            if !row.is_empty_from(0) {
                let line = Line::of(row);
                data_rows += usize::from(line.is_data());
                lines.push(line);
            }
            Ok(stop_if(lines.len() == count || data_rows == SAMPLE_ROWS))
        })?;
        Ok(lines)
    }

    /// Visits each row from line `first` on, and gives a visitor's error its place.
    pub fn scan(
        &self,
        first: usize,
        mut visit: impl FnMut(&mut Row) -> Result<ControlFlow<()>, String>,
    ) -> Result<()> {
        let (mut reader, mut row, mut lines_read) = (self.source.reader()?, Row::default(), 1);
        loop {
            row.line += lines_read;
            lines_read =
                read_record(&mut reader, &mut row.bytes).map_err(|e| self.source.fault(e))?;
            let length = row.bytes.len();
            if length as u64 == MAX_LINE_MIB << 20 {
                return Err(self.fault(
                    row.line,
                    format!("the line is longer than the limit of {MAX_LINE_MIB} MiB"),
                ));
            }
            if lines_read > 1 && ends_inside_quotes(&row.bytes) {
                return Err(self.fault(row.line, "a quoted cell is never closed"));
            }
            if length == 0 {
                return Ok(());
            }
            if row.bytes.starts_with("\u{feff}".as_bytes()) {
                row.bytes.drain(..3);
            }
            if row.line >= first {
                row.split(self.separator);
                if visit(&mut row).map_err(|cause| self.fault(row.line, cause))?.is_break() {
                    return Ok(());
                }
            }
        }
    }

    /// The lines of the head above the first row of numbers.
    pub fn preamble(&self) -> &[Line] {
        &self.head[..self.head.iter().position(Line::is_data).unwrap_or(self.head.len())]
    }

    /// The first row of numbers.
    pub fn first_data(&self) -> Result<&Line> {
        self.head
            .get(self.preamble().len())
            .ok_or_else(|| self.source.fault("no rows of numbers; is this a recording?"))
    }

    /// Whether topics fill different rows from `first` on: by PlotJuggler's headings, or because rows
    /// that follow each other have no filled column in common but the `clock`.
    pub fn is_sparse(&self, headings: &[String], first: &Line, clock: Option<Clock>) -> bool {
        let Some(clock) = clock else { return false };
        let filled = |line: &Line| {
            Vec::from_iter(
                (0..headings.len()).filter(|&own| !clock.has(own) && !line.cell(own).is_empty()),
            )
        };
        let rows = Vec::from_iter(
            self.head
                .iter()
                .filter(|own| own.number >= first.number && !own.is_comment())
                .map(filled),
        );
        let are_apart = |[a, b]: &&[Vec<usize>; 2]| {
            !a.is_empty() && !b.is_empty() && a.iter().all(|own| !b.contains(own))
        };
        headings[clock.column] == "__time" || rows.array_windows().filter(are_apart).count() >= 2
    }

    /// The first line of the head below `line` that is no comment.
    pub fn below(&self, line: &Line) -> Result<&Line> {
        let next = self.head.iter().find(|next| next.number > line.number && !next.is_comment());
        next.ok_or_else(|| self.fault(line.number, "the file ends after its header"))
    }

    /// Bad input on a line.
    pub fn fault(&self, line: usize, cause: impl Display) -> Error {
        Error::at_line(self.source.path, line, cause)
    }
}

/// Reads a line, and the lines that a quoted cell in it runs on over. Gives how many that is.
fn read_record(reader: &mut impl BufRead, bytes: &mut Vec<u8>) -> std::io::Result<usize> {
    let (mut reader, mut lines) = (reader.take(MAX_LINE_MIB << 20), 1);
    bytes.clear();
    while reader.read_until(b'\n', bytes)? > 0 && ends_inside_quotes(bytes) {
        lines += 1;
    }
    Ok(lines)
}

/// Whether a cell has opened with a quote that is not yet closed. A quote within a cell, such as
/// the mark for inches, opens nothing, and nor does one in a comment.
fn ends_inside_quotes(line: &[u8]) -> bool {
    let starts_a_cell = |at: usize| at == 0 || b"\t;,|\"".contains(&line[at - 1]);
    let quotes = memchr::memchr_iter(b'"', line);
    quotes.fold(false, |inside, at| !inside && starts_a_cell(at)) && !starts_a_comment(line)
}

/// What a visitor of rows returns.
pub fn stop_if(done: bool) -> ControlFlow<()> {
    if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}
