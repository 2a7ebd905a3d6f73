//! What goes to standard error while a command works, and how errors look.

mod panic;
mod progress;

use std::{
    io::{IsTerminal, Write},
    path::Path,
};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
pub use panic::without_panics;
pub use progress::{Progress, rate};

use crate::{
    error::{Error, Located, Status, shown},
    problem::Problem,
    report::text::{Page, Tone, plain, wrap},
};

/// Writes styled text to standard error. A closed pipe is no reason to stop a run.
pub fn print(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// One line of news, which may hold a user's text.
pub fn say(line: &str) {
    print(&format!("{}\n", plain(line)));
}

pub fn print_notes(path: &Path, text: &str, notes: &[Problem]) {
    print(&render_notes(&Located { path: shown(path), text: text.into(), problems: notes.into() }));
}

pub fn render_notes(notes: &Located) -> String {
    render_located(&Level::NOTE, notes)
}

/// Wraps a message for a terminal. A log is searched, so there it stays on one line.
fn fitted(text: &str, margin: usize) -> String {
    if std::io::stderr().is_terminal() { wrap(text, margin).join("\n") } else { plain(text) }
}

fn render_located(level: &Level, located: &Located) -> String {
    let render = |problem: &Problem| {
        let place = AnnotationKind::Primary.span(problem.span.clone());
        let snippet = Snippet::source(&located.text).path(plain(&located.path)).annotation(place);
        let help =
            problem.help.iter().map(|help| Level::HELP.message(fitted(help, "    = help: ".len())));
        let group = level
            .clone()
            .primary_title(fitted(&problem.message, "incomplete: ".len()))
            .element(snippet)
            .elements(help);
        // The quoted line is the user's, and a CI runner acts on this mark anywhere in a line.
        Renderer::styled().term_width(80).render(&[group]).replace("##[", "##\\[") + "\n\n"
    };
    located.problems.iter().map(render).collect()
}

pub fn render_error(error: &Error) -> String {
    let word = match error.status {
        Status::Refused => "refused",
        Status::Incomplete => "incomplete",
        _ => "error",
    };
    if let Some(located) = &error.located {
        return render_located(&Level::ERROR.with_name(word), located);
    }
    let mut page = Page::default();
    if !std::io::stderr().is_terminal() {
        page.labelled(Tone::Bad, word, &error.message);
        error.help.iter().for_each(|help| page.labelled(Tone::Strong, "help", help));
        return page.finish();
    }
    // What follows a message's first line is a diff or an arm's output, and is not wrapped.
    let (cause, evidence) = error.message.split_once('\n').unwrap_or((&error.message, ""));
    page.tagged(0, Tone::Bad, &format!("{word}: "), cause);
    page.verbatim(0, evidence);
    for (index, help) in error.help.iter().flat_map(|help| help.lines()).enumerate() {
        let (prose, command) =
            help.find(": foreword ").map_or((help, ""), |colon| help.split_at(colon + 1));
        page.tagged(0, Tone::Strong, if index == 0 { "help: " } else { "      " }, prose);
        page.verbatim("help: ".len(), command.trim_start());
    }
    page.finish()
}
