//! `completions` and `man`, both made from the argument parser.

use clap_complete::Shell;
use clap_mangen::{
    Man,
    roff::{Roff, bold, roman},
};
use serde_json::json;

use super::Output;
use crate::error::Status;

fn printed(bytes: &[u8]) -> Output {
    let text = String::from_utf8_lossy(bytes).into_owned();
    Output { status: Status::Success, json: json!({ "text": text }), text }
}

pub fn completions(shell: Shell, mut command: clap::Command) -> Output {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "foreword", &mut script);
    printed(&script)
}

/// One page for every command, since a single file is all that can be piped to `man`.
pub fn man(command: clap::Command) -> Output {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let (man, mut page) = (Man::new(command.clone()), Vec::new());
    for section in [Man::render_title, Man::render_name_section, Man::render_synopsis_section] {
        section(&man, &mut page).expect("writing to memory cannot fail");
    }
    let mut body = Roff::new();
    body.control("SH", ["DESCRIPTION"]);
    help(&mut body, &command);
    body.control("SH", ["COMMANDS"]);
    for subcommand in command.get_subcommands().filter(|own| !own.is_hide_set()) {
        body.control("PP", []).text([bold(format!("foreword {}", subcommand.get_name()))]);
        body.control("RS", ["2"]);
        help(&mut body, subcommand);
        body.control("RE", []);
    }
    page.extend(body.render().into_bytes());
    printed(&page)
}

/// A command's help, as it is laid out already, narrowed to fit inside a page's margins.
fn help(body: &mut Roff, command: &clap::Command) {
    body.control("nf", []);
    for line in command.clone().term_width(69).render_help().to_string().lines() {
        body.text([roman(line)]);
    }
    body.control("fi", []);
}
