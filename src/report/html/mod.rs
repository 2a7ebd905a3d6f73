//! A report as one HTML page, which needs no script and no network.

mod axis;
mod canvas;
mod plots;
mod seeds;

use maud::{DOCTYPE, Markup, PreEscaped, Render, html};

use super::{
    document::{Block, Headline, Report, Span, Table, Text},
    text::{Tone, plain},
};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
/// A table with more columns than this is set as a list on a phone.
const NARROW_COLUMNS: usize = 2;

pub fn html(report: &Report) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (Shown(&report.title)) }
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body { main {
                header {
                    p.kicker { (Shown(&report.kicker)) }
                    h1 { (Shown(&report.title)) }
                    @if let Some(headline) = &report.headline { (headline) }
                    @for block in &report.lead { (block) }
                }
                @for section in &report.sections {
                    "\n"
                    section id=(section.heading.to_lowercase().replace(' ', "-")) {
                        h2 { (section.heading) }
                        @for block in &section.blocks { "\n" (block) }
                    }
                }
            } }
        }
    };
    page.into_string() + "\n"
}

/// Any string, as text. The page may be printed to a CI log, whose commands are entities here.
struct Shown<'a>(&'a str);

impl Render for Shown<'_> {
    fn render_to(&self, out: &mut String) {
        let escaped = self.0.render().into_string();
        out.push_str(&plain(&escaped.replace("::", ":&#58;").replace("##[", "##&#91;")));
    }
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "good",
        Tone::Bad => "bad",
        Tone::Doubtful => "doubtful",
        Tone::Strong => "neutral",
    }
}

impl Render for Headline {
    fn render(&self) -> Markup {
        html! {
            .headline.(class(self.state.tone())) {
                p.outcome { strong { (self.state.word()) } " " span { (self.meaning) } }
                @for claim in &self.claims {
                    .claim {
                        p.kicker { "Claim" @if let Some(mark) = &claim.mark { " " (mark) } }
                        p.statement { (claim.statement) }
                        @for line in &claim.support { p { (line) } }
                    }
                }
            }
        }
    }
}

impl Render for Block {
    fn render(&self) -> Markup {
        html! {
            @match self {
                Self::Subheading(text) => h3 { (text) },
                Self::Prose(text) => p { (text) },
                Self::Aside(text) => p.aside { (text) },
                Self::Warning(text) => p.warning { (text) },
                Self::List(items) => ul { @for item in items { li { (item) } } },
                Self::Facts(facts) => dl {
                    @for fact in facts {
                        div {
                            dt { (Shown(&fact.label)) }
                            dd { (fact.value) }
                            @if let Some(gloss) = &fact.gloss { dd.gloss { (gloss) } }
                        }
                    }
                },
                Self::Table(table) => (table),
                Self::Figure(figure, caption) => figure {
                    (plots::draw(figure))
                    figcaption { (caption) }
                },
                Self::Code(code) => pre { (Shown(code.trim_end())) },
                Self::Folded(summary, blocks) => details {
                    summary { (Shown(summary)) }
                    @for block in blocks { (block) }
                },
            }
        }
    }
}

impl Render for Table {
    fn render(&self) -> Markup {
        let is_number = |column: usize| column >= self.numbers_from;
        html! {
            table.stacks[self.header.len() > NARROW_COLUMNS] {
                thead { tr {
                    @for (column, name) in self.header.iter().enumerate() {
                        th.number[is_number(column)] scope="col" { (name) }
                    }
                } }
                tbody {
                    @for row in &self.rows {
                        tr {
                            @for (column, (cell, name)) in row.iter().zip(&self.header).enumerate() {
                                td.number[is_number(column)] data-name=(name) { (cell) }
                            }
                        }
                    }
                }
            }
        }
    }
}

impl Render for Text {
    fn render_to(&self, out: &mut String) {
        self.0.iter().for_each(|span| span.render_to(out));
    }
}

impl Render for Span {
    fn render(&self) -> Markup {
        html! {
            @match self {
                Self::Words(words) => (Shown(words)),
                Self::Code(code) => code { (Shown(code)) },
                Self::Mark(tone, word) => span.mark.(class(*tone)) { (Shown(word)) },
                Self::Link(name, address) => a href=(address) { (Shown(name)) },
            }
        }
    }
}
