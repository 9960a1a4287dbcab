//! Renders the report as one HTML page that needs no other file.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use realgap_results::Results;

use crate::document::{Block, Section, Table};
use crate::sections;

pub fn render(results: &Results) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                title { "realgap " (results.command) }
            }
            body {
                (section(&sections::answer(results)))
                @for details in sections::details(results) { (section(&details)) }
            }
        }
    };
    let PreEscaped(text) = page;
    text
}

fn section(section: &Section) -> Markup {
    html! {
        h2 { (section.title) }
        @for block in &section.blocks {
            @match block {
                Block::Finding(kind, text) => p.finding { strong { (kind) ": " } (text) },
                Block::Text(text) => p { (text) },
                Block::Note(text) => p.note { (text) },
                Block::Table(content) => (table(content)),
            }
        }
    }
}

fn table(table: &Table) -> Markup {
    html! {
        @if !table.title.is_empty() { h3 { (table.title) } }
        div.scrolls tabindex="0" {
            table {
                thead { tr {
                    @for column in &table.columns {
                        th.number[column.numeric] { (column.name) small { (column.unit) } }
                    }
                } }
                tbody {
                    @for (cells, calibrated) in &table.lines {
                        tr.calibrated[*calibrated] {
                            @for (cell, column) in cells.iter().zip(&table.columns) {
                                td.number[column.numeric] { (cell) }
                            }
                        }
                    }
                }
            }
        }
    }
}
