//! Follows the tutorial from its first block to its last, in an empty folder.

use std::{env, path::Path, process::Command};

use crate::{
    common::Project,
    markdown::{Block, Page, root},
};

#[test]
fn the_tutorial_does_what_it_says() {
    let project = Project::empty();
    for block in Page::read(&root().join("docs/tutorial.md")).blocks {
        match (block.language.as_str(), &block.file) {
            (_, Some(file)) => _ = project.write(file, &block.text),
            ("diff", _) => patch(&project, &block),
            ("console", _) => type_in(&project, &block),
            _ => panic!("{}: nothing runs this block", block.place),
        }
    }
    project.foreword("audit").exits(0).says("walk");
}

fn patch(project: &Project, block: &Block) {
    let (header, lines) = block.text.split_once('\n').unwrap();
    let side = |sign| {
        lines.lines().filter_map(|line| line.strip_prefix(sign)).collect::<Vec<_>>().join("\n")
    };
    project.edit(header.trim_start_matches("--- "), &side('-'), &side('+'));
}

/// The lines shown must come in that order among those printed. A failure must be shown by `echo $?`.
fn type_in(project: &Project, block: &Block) {
    let binary = Path::new(env!("CARGO_BIN_EXE_foreword"));
    let path = format!("{}:{}", binary.parent().unwrap().display(), env::var("PATH").unwrap());
    let mut last_exit = 0;
    for step in format!("\n{}", block.text).split("\n$ ").skip(1) {
        let (typed, shown) = step.split_once('\n').unwrap_or((step, ""));
        assert!(
            last_exit == 0 || typed == "echo $?",
            "{}: exit {last_exit} before `{typed}`",
            block.place
        );
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &format!("exec 2>&1; (exit {last_exit}); {typed}")])
            .current_dir(project.root());
        let output = shell
            .env("PATH", &path)
            .env_remove("GITHUB_ACTIONS")
            .env_remove("CLICOLOR_FORCE")
            .output()
            .unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        let mut lines = printed.lines();
        for line in shown.lines().filter(|line| !line.is_empty()) {
            assert!(
                lines.any(|own| own == line),
                "{}: `{typed}` did not print\n{line}\nbut\n{printed}",
                block.place
            );
        }
        last_exit = output.status.code().unwrap();
    }
    assert_eq!(last_exit, 0, "{}: its last command failed", block.place);
}
