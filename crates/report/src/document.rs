//! The content of a report, written once for both the terminal and the page.

use crate::names::printable;

/// What a section is about, and so which figures the page shows with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Answer,
    Scenario(usize),
    Calibration,
    Diagnosis,
    Bench,
    Transfer,
}

/// A heading and what follows it. All its text has been made printable.
pub struct Section {
    pub topic: Topic,
    pub title: String,
    pub blocks: Vec<Block>,
}

pub enum Block {
    /// A finding, after a few words that say what kind it is.
    Finding(String, String),
    Text(String),
    /// Small print.
    Note(String),
    Table(Table),
    /// A table that the page shows on request, and the terminal not at all.
    Details(Table),
}

pub struct Table {
    pub title: String,
    pub columns: Vec<Column>,
    /// Each line's cells, and whether it is of a calibrated row.
    pub lines: Vec<(Vec<String>, bool)>,
}

pub struct Column {
    pub name: String,
    pub unit: String,
    pub numeric: bool,
}

/// One line of a table, with its headings. Every line of a table names the same columns.
#[derive(Default)]
pub struct Line {
    cells: Vec<(Column, String)>,
    calibrated: bool,
}

impl Line {
    /// With a cell of words.
    pub fn text(self, name: &str, cell: impl AsRef<str>) -> Self {
        self.with(name, "", false, cell.as_ref())
    }

    /// With a cell that holds a number, or nothing.
    pub fn number(self, name: &str, unit: &str, cell: impl Into<Option<String>>) -> Self {
        self.with(name, unit, true, &cell.into().unwrap_or_default())
    }

    /// Marked as calibrated, or not.
    pub fn calibrated(self, calibrated: bool) -> Self {
        Self { calibrated, ..self }
    }

    fn with(mut self, name: &str, unit: &str, numeric: bool, cell: &str) -> Self {
        let column = Column { name: printable(name), unit: printable(unit), numeric };
        self.cells.push((column, printable(cell)));
        self
    }
}

impl Table {
    /// A table without its empty columns; `None` if it has no lines.
    pub fn new(title: &str, lines: impl IntoIterator<Item = Line>) -> Option<Self> {
        let lines: Vec<Line> = lines.into_iter().collect();
        let filled = |column: usize| lines.iter().any(|line| !line.cells[column].1.is_empty());
        let filled: Vec<bool> = (0..lines.first()?.cells.len()).map(filled).collect();
        let mut table = Self { title: printable(title), columns: Vec::new(), lines: Vec::new() };
        for line in lines {
            let kept = line.cells.into_iter().zip(&filled).filter(|(_, filled)| **filled);
            let (columns, cells) = kept.map(|(cell, _)| cell).unzip();
            table.columns = columns;
            table.lines.push((cells, line.calibrated));
        }
        Some(table)
    }
}

impl Section {
    pub fn new(topic: Topic, title: &str) -> Self {
        Self { topic, title: printable(title), blocks: Vec::new() }
    }

    pub fn finding(&mut self, kind: &str, text: impl AsRef<str>) {
        self.blocks.push(Block::Finding(printable(kind), printable(text.as_ref())));
    }

    pub fn text(&mut self, text: impl AsRef<str>) {
        if !text.as_ref().is_empty() {
            self.blocks.push(Block::Text(printable(text.as_ref())));
        }
    }

    pub fn note(&mut self, text: impl AsRef<str>) {
        self.blocks.push(Block::Note(printable(text.as_ref())));
    }

    pub fn table(&mut self, title: &str, lines: impl IntoIterator<Item = Line>) {
        self.blocks.extend(Table::new(title, lines).map(Block::Table));
    }

    pub fn details(&mut self, title: &str, lines: impl IntoIterator<Item = Line>) {
        self.blocks.extend(Table::new(title, lines).map(Block::Details));
    }
}
