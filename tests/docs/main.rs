//! The docs' examples, on the real binary.

#[path = "../common/mod.rs"]
mod common;
mod markdown;
mod tutorial;

use clap::error::ErrorKind;
use common::Project;
use foreword::commands::line::parser;
use markdown::{Block, Page, pages, root};

#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "\n{}", faults.join("\n\n"));
}

fn blocks_in(language: &str) -> Vec<Block> {
    let blocks = pages().into_iter().flat_map(|page| page.blocks);
    blocks.filter(|block| block.language == language).collect()
}

#[test]
fn every_toml_block_parses() {
    assert_none(blocks_in("toml").iter().filter_map(|block| {
        let error = block.text.parse::<toml::Table>().err()?;
        Some(format!("{}: {error}", block.place))
    }));
}

/// The files that a study's commands and `inputs` name. `check` wants them there, and reads none.
fn programs(value: &toml::Value, names_files: bool) -> Vec<String> {
    match value {
        toml::Value::Table(table) => table
            .iter()
            .flat_map(|(key, value)| programs(value, key == "command" || key == "inputs"))
            .collect(),
        toml::Value::Array(words) => {
            words.iter().flat_map(|word| programs(word, names_files)).collect()
        }
        toml::Value::String(text) if names_files => {
            let is_path = |word: &&str| {
                word.contains(['/', '.'])
                    && !word.contains(['{', '='])
                    && !word.contains("..")
                    && !word.starts_with(['/', '-'])
                    && !word.ends_with(['/', '.'])
            };
            text.split(' ').filter(is_path).map(|path| path.replace('*', "x")).collect()
        }
        _ => Vec::new(),
    }
}

/// A file that a study reads may be shown on the same page, in a block marked `file=PATH`.
#[test]
fn every_whole_study_passes_check() {
    let (mut faults, mut studies) = (Vec::new(), 0);
    for page in pages() {
        let is_whole = |block: &&Block| {
            block.language == "toml"
                && ["format = 1", "#:schema"].iter().any(|start| block.text.starts_with(start))
        };
        for study in page.blocks.iter().filter(is_whole) {
            let project = Project::empty();
            let keys = toml::Value::Table(study.text.parse().unwrap());
            programs(&keys, false).iter().for_each(|file| _ = project.write(file, "stand-in"));
            for block in &page.blocks {
                block.file.iter().for_each(|file| _ = project.write(file, &block.text));
            }
            let file = study.file.as_deref().unwrap_or("prereg/example.toml");
            let ran = project.write(file, &study.text).foreword(&format!("check {file}"));
            faults.extend(
                (ran.code != Some(0))
                    .then(|| format!("{}:\n{}{}", study.place, ran.stdout, ran.stderr)),
            );
            studies += 1;
        }
    }
    assert!(studies > 0);
    assert_none(faults);
}

/// What the parser says of a shell line that starts with `foreword`, up to its first operator.
fn complaint(line: &str) -> Option<clap::Error> {
    let words = match shell_words::split(line) {
        Ok(words) => words,
        Err(error) => return Some(clap::Error::raw(ErrorKind::UnknownArgument, error)),
    };
    let is_own =
        |word: &String| !word.starts_with(['|', '>', '<', '&', ';']) && !word.starts_with("2>");
    parser()
        .try_get_matches_from(words.into_iter().take_while(is_own))
        .err()
        .filter(clap::Error::use_stderr)
}

fn command_lines(block: &Block) -> Vec<String> {
    let prompts: &[&str] = match block.language.as_str() {
        "console" => &["$ "],
        "sh" | "bash" | "shell" => &["", "$ "],
        "yaml" | "yml" => &["", "- ", "run: ", "- run: "],
        _ => &[],
    };
    let joined = block.text.replace("\\\n", " ");
    let typed = joined
        .lines()
        .flat_map(|line| prompts.iter().filter_map(|prompt| line.trim().strip_prefix(prompt)));
    let commands = typed.flat_map(|line| line.split(" && "));
    commands.filter(|line| line.starts_with("foreword ")).map(String::from).collect()
}

#[test]
fn every_command_line_parses() {
    assert!(complaint("foreword run a.toml --no-such-flag").is_some());
    let (mut faults, mut lines) = (Vec::new(), 0);
    for page in pages() {
        for block in &page.blocks {
            for line in command_lines(block) {
                faults.extend(
                    complaint(&line).map(|error| format!("{}: {line}\n{error}", block.place)),
                );
                lines += 1;
            }
        }
        // Prose may leave arguments out or stand in for them, but names no command or flag that is not there.
        for span in page.code_spans.iter().filter(|span| span.starts_with("foreword ")) {
            let unknown = complaint(&span.replace(['[', ']'], "")).filter(|error| {
                matches!(error.kind(), ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand)
            });
            faults.extend(unknown.map(|error| format!("{}: {span}\n{error}", page.path.display())));
        }
    }
    assert!(lines > 0);
    assert_none(faults);
}

#[test]
fn every_command_has_examples_that_parse() {
    let parser = parser();
    for command in parser.get_subcommands().filter(|own| !own.is_hide_set()).chain([&parser]) {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let examples = Vec::from_iter(
            help.lines().map(str::trim).filter(|line| line.starts_with("foreword ")),
        );
        assert!(!examples.is_empty(), "`{}` has no example", command.get_name());
        assert_none(
            examples
                .iter()
                .filter_map(|line| complaint(line).map(|error| format!("{line}\n{error}"))),
        );
    }
}

#[test]
fn the_reference_has_every_command_and_flag() {
    let page = Page::read(&root().join("docs/commands.md"));
    let words = Vec::from_iter(page.code_spans.iter().flat_map(|span| span.split([' ', '[', ']'])));
    let mut missing = Vec::new();
    for command in parser().get_subcommands().filter(|own| !own.is_hide_set()) {
        let name = command.get_name();
        if !page.anchors.iter().any(|anchor| anchor.split('-').any(|word| word == name)) {
            missing.push(format!("no heading names `{name}`"));
        }
        let arguments =
            command.get_subcommands().chain([command]).flat_map(clap::Command::get_arguments);
        let flags = arguments
            .filter(|flag| !flag.is_hide_set())
            .filter_map(|flag| Some(format!("--{}", flag.get_long()?)));
        missing.extend(
            flags
                .filter(|flag| !words.contains(&flag.as_str()))
                .map(|flag| format!("{name} {flag}")),
        );
    }
    assert_none(missing);
}

#[test]
fn every_relative_link_resolves() {
    let (mut faults, mut links) = (Vec::new(), 0);
    for page in pages() {
        for link in page.targets.iter().filter(|link| !link.contains(':')) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.path.clone()
            } else {
                page.path.parent().unwrap().join(file)
            };
            let resolves = target.exists()
                && (anchor.is_empty()
                    || Page::read(&target).anchors.iter().any(|own| own == anchor));
            faults.extend((!resolves).then(|| format!("{}: {link}", page.path.display())));
            links += 1;
        }
    }
    assert!(links > 0);
    assert_none(faults);
}
