//! Renders the report as one HTML page that needs no other file.

use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use realgap_results::{Results, ScenarioResult};

use crate::document::{Block, Section, Table, Topic};
use crate::names::printable;
use crate::plots::{Palette, Plot};
use crate::{replay, sections};

const STYLE: &str = include_str!("../assets/page.css");
const SCRIPTS: [&str; 3] = [
    include_str!("../assets/geometry.js"),
    include_str!("../assets/scene.js"),
    include_str!("../assets/replay.js"),
];

pub fn render(results: &Results, plots: &[Plot]) -> String {
    let (details, palette) = (sections::details(results), Palette::of(results));
    let title = format!("realgap {}", results.command.name());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                h1 { (title) }
                section.answer { (blocks(&sections::answer(results))) }
                nav {
                    @for (number, section) in details.iter().enumerate() {
                        a href={ "#section-" (number) } { (section.title) }
                    }
                    a href="#sources" { "Sources and settings" }
                }
                @for (number, section) in details.iter().enumerate() {
                    section id={ "section-" (number) } {
                        (blocks(section))
                        @if let Topic::Scenario(index) = section.topic {
                            (replay::player(&results.scenarios[index], &palette).unwrap_or_default())
                        }
                        (figures(plots, section.topic))
                    }
                }
                section #sources { (sources(results)) }
                script type="module" { @for script in SCRIPTS { (PreEscaped(script)) } }
            }
        }
    };
    page.into_string()
}

fn blocks(section: &Section) -> Markup {
    html! {
        h2 { (section.title) }
        @for block in &section.blocks {
            @match block {
                Block::Finding(kind, text) => p.finding { strong { (kind) ": " } (prose(text)) },
                Block::Text(text) => p { (prose(text)) },
                Block::Note(text) => p.note { (prose(text)) },
                Block::Table(content) => {
                    @if !content.title.is_empty() { h3 { (content.title) } }
                    (table(content))
                },
                Block::Details(content) => details { summary { (content.title) } (table(content)) },
            }
        }
    }
}

/// Text, with what is between backticks set as code.
fn prose(text: &str) -> Markup {
    html! {
        @for (number, part) in text.split('`').enumerate() {
            @if number % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

fn figures(plots: &[Plot], topic: Topic) -> Markup {
    html! {
        div.plots {
            @for plot in plots.iter().filter(|plot| plot.topic == topic) {
                figure role="img" aria-label=(plot.title) { (PreEscaped(&plot.svg)) }
            }
        }
    }
}

fn sources(results: &Results) -> Markup {
    let engines = results.engines.iter().map(|(name, version)| format!("{name} ({version})"));
    let references = results.scenarios.iter().map(|scenario| &scenario.reference);
    html! {
        h2 { "Sources and settings" }
        @for credit in references.filter_map(|r| r.credit.as_ref()).unique() {
            p { "Recordings: " (printable(credit)) }
        }
        p { "Made by realgap " (printable(&results.realgap)) " with seed " (results.seed) "." }
        @if !results.engines.is_empty() { p { "Engines: " (printable(&engines.format(", ").to_string())) "." } }
        @for scenario in &results.scenarios {
            @if let Some(checksum) = &scenario.reference.checksum {
                p.note { "SHA-256 of the recordings of " (printable(&scenario.name)) ": " code { (checksum) } }
            }
            @if results.sweep.is_none() { (settings(scenario)) }
        }
    }
}

fn settings(scenario: &ScenarioResult) -> Markup {
    let rows = scenario.rows.iter().filter(|row| !row.values.is_empty()).collect_vec();
    html! {
        @if !rows.is_empty() {
            details {
                summary { "Settings of each row of " (printable(&scenario.name)) }
                @for row in rows {
                    details {
                        summary { (printable(&sections::row_label(row))) }
                        pre {
                            @for (name, value) in &row.values { (printable(&format!("{name} = {value}"))) "\n" }
                        }
                    }
                }
            }
        }
    }
}

fn table(table: &Table) -> Markup {
    html! {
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
