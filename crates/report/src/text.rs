//! Renders sections for a terminal.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Width, presets};
use itertools::Itertools;

use crate::document::{Block, Section, Table};

const WIDTH: u16 = 112;

pub fn render(sections: &[Section]) -> String {
    sections.iter().filter(|section| !section.blocks.is_empty()).map(section).join("\n")
}

fn section(section: &Section) -> String {
    let mut text = format!("== {} ==\n", section.title);
    let options = textwrap::Options::new(WIDTH.into())
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .subsequent_indent("  ");
    let paragraph = |words: &str| textwrap::fill(words, &options) + "\n";
    for block in &section.blocks {
        match block {
            Block::Finding(kind, words) => text += &paragraph(&format!("{kind}: {words}")),
            Block::Text(words) | Block::Note(words) => text += &paragraph(words),
            Block::Details(_) => {}
            Block::Table(table) => {
                text = format!("{}\n\n", text.trim_end());
                if !table.title.is_empty() {
                    text += &paragraph(&table.title);
                }
                text += &format!("{}\n\n", grid(table));
            }
        }
    }
    format!("{}\n", text.trim_end())
}

fn grid(table: &Table) -> String {
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::NOTHING)
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_width(WIDTH + 2)
        .set_header(
            table.columns.iter().map(|c| format!("{}\n{}", c.name, c.unit).trim().to_owned()),
        )
        .add_rows(table.lines.iter().map(|(cells, _)| cells));
    let widths = grid.column_max_content_widths();
    for ((drawn, column), width) in grid.column_iter_mut().zip(&table.columns).zip(widths) {
        drawn.set_padding((0, 2));
        // Only long words give way: a number or a name that is split can be misread.
        let least = if column.numeric { width } else { width.min(20) };
        drawn.set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(least + 2)));
        if column.numeric {
            drawn.set_cell_alignment(CellAlignment::Right);
        }
    }
    grid.trim_fmt()
}
