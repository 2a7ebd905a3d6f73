//! The hashes, and the command that checks them.

use std::collections::BTreeMap;

use super::Subject;
use crate::{
    digest::Digest,
    number::counted,
    report::document::{Block, Section, Text, table},
};

/// A longer study is mostly a list of items, which the record has.
const MAX_STUDY_SHOWN: usize = 16_000;

pub fn section(subject: &Subject) -> Option<Section> {
    let history = subject.history();
    let (current, (_, head)) = history.current.as_ref().zip(history.head())?;
    let mut rows = Vec::new();
    let mut add = |name: &str, value: Text| rows.push(vec![name.into(), value]);
    add("Study", Text::code(subject.study.document.digest));
    add("Pins", Text::code(Digest::of(&current.version.pins)));
    match &subject.replay.verdict {
        None => add("Log", Text::code(head)),
        Some(verdict) => {
            add("Rows", Text::code(verdict.hashes.rows));
            add("Log", Text::code(verdict.hashes.log));
            verdict.git_commit.iter().for_each(|commit| add("Commit", Text::code(commit)));
            add("Version", format!("foreword {}", verdict.foreword).into());
            for machine in &verdict.machines {
                let cores = counted(machine.cores, "core");
                add(
                    "Machine",
                    format!("{}, {cores}, {} on {}", machine.cpu, machine.os, machine.arch).into(),
                );
            }
        }
    }
    let mut blocks = vec![
        Block::Prose(
            "This page was recomputed from the study's record. To check the record yourself:"
                .into(),
        ),
        Block::Code(format!("foreword audit {}", subject.record)),
    ];
    blocks.extend(table(&["Part", "Identity"], 2, rows));
    let files: BTreeMap<_, _> = current.version.pins.values().flat_map(|pin| &pin.files).collect();
    if !files.is_empty() {
        let rows =
            files.iter().map(|(path, hash)| vec![Text::code(path), Text::code(hash.short())]);
        blocks.push(Block::Folded(
            counted(files.len(), "pinned file"),
            table(&["File", "Hash"], 2, rows),
        ));
    }
    let text = &current.version.text;
    if text.len() <= MAX_STUDY_SHOWN {
        blocks.push(Block::Folded("The study's file".into(), vec![Block::Code(text.clone())]));
    }
    Section::of("Record", blocks)
}
