use std::process::{Command, Stdio};

use foreword::{Error, Status, commands::line::parser, terminal::without_panics};

use crate::common::{ARM, Project, Ran, STUDY, edited};

/// What a command prints on a real terminal, both streams together.
fn on_terminal(project: &Project, arguments: &str, no_color: &str) -> String {
    let mut python = Command::new("python3");
    python.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", env!("CARGO_BIN_EXE_foreword")]);
    python.args(arguments.split(' ')).current_dir(project.root()).stdin(Stdio::null());
    python
        .env("TERM", "xterm")
        .env("NO_COLOR", no_color)
        .env_remove("CLICOLOR")
        .env_remove("CLICOLOR_FORCE");
    let shown = String::from_utf8(python.output().unwrap().stdout).unwrap();
    assert!(!shown.is_empty());
    shown
}

#[track_caller]
fn assert_fits(text: &str) {
    for line in text.lines() {
        assert!(line.chars().count() <= 80, "too wide:\n{line}\nin:\n{text}");
    }
}

#[test]
fn each_ending_gives_its_facts_in_80_columns() {
    let long = "pass = \"lower(gain) > 0 and all(new.score + base.score + new.score + base.score + new.score > -1)\"";
    let endings: [(&str, &str, i32, &[&str]); 6] = [
        (
            "pass = \"lower(gain) > 0\"",
            long,
            0,
            &[
                "PASS",
                "pass if lower(gain) > 0 yes",
                "against a target of 25",
                "Cost:",
                "results/s/verdict.json",
            ],
        ),
        (
            "new.score - base.score",
            "base.score - new.score",
            1,
            &["FAIL", "fail if upper(gain) < 25 yes", "rule out"],
        ),
        (
            "pass = ",
            "given = \"sd(new.score) < 1\"\npass = ",
            3,
            &["INCONCLUSIVE", "given sd(new.score) < 1 no"],
        ),
        (
            "[hypotheses",
            "[validity]\nlow = \"all(new.score < 0)\"\n[hypotheses",
            5,
            &["INVALID", "low: all(new.score < 0) no seed 2000"],
        ),
        (
            "effect = 25",
            "effect = 2",
            4,
            &[
                "48 units cannot detect the target effect; it would take",
                "against a target of 2",
                "Cost",
                "foreword run prereg/s.toml",
            ],
        ),
        (
            "new.score - base.score",
            "0 * new.score",
            4,
            &["REFUSED s: the pilot gives no floor for `gain`", "no spread"],
        ),
    ];
    for (from, to, code, facts) in endings {
        let project = Project::with(&edited(STUDY, from, to));
        let ran = facts
            .iter()
            .fold(project.foreword("run prereg/s.toml").exits(code), |ran, fact| ran.says(fact));
        assert_fits(&ran.stdout);
        assert_fits(&project.foreword("status").exits(0).stdout);
    }
}

#[test]
fn colour_needs_a_terminal_and_honours_no_color() {
    let project = Project::with(STUDY);
    let piped = project.foreword("run prereg/s.toml").exits(0);
    assert!(!piped.stdout.contains('\x1b') && !piped.stderr.contains('\x1b'));
    for arguments in ["run prereg/s.toml", "run prereg/none.toml", "--help"] {
        assert!(on_terminal(&project, arguments, "").contains("\x1b["), "{arguments}");
        assert!(!on_terminal(&project, arguments, "1").contains('\x1b'), "{arguments}");
    }
}

#[test]
fn errors_wrap_on_a_terminal_and_leave_commands_whole() {
    let project = Project::with(&edited(STUDY, "lower(gain) > 0", "gain > 0"));
    let shown = |arguments| on_terminal(&project, arguments, "1");
    assert_fits(&shown("run prereg/s.toml"));
    project.write("prereg/s.toml", STUDY).run().exits(0);
    let refusal = shown("amend prereg/s.toml --reason late");
    assert_fits(&refusal);
    assert!(
        refusal
            .lines()
            .any(|line| line.trim() == "foreword withdraw prereg/s.toml --reason \"...\""),
        "{refusal}"
    );
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    let project = Project::with(&edited(STUDY, "new.score - base.score", "base.score - new.score"));
    let closed = || std::io::pipe().unwrap().1;
    let status =
        project.command("run prereg/s.toml").stdout(closed()).stderr(closed()).status().unwrap();
    assert_eq!(status.code(), Some(1));
    for (arguments, code) in [
        ("run prereg/s.toml", 1),
        ("status", 0),
        ("--help", 0),
        ("man", 0),
        ("completions zsh", 0),
        ("schema --json", 0),
    ] {
        let ran = Ran::of(project.command(arguments).stdout(closed()).spawn().unwrap()).exits(code);
        assert_eq!(ran.stderr, "", "{arguments}");
    }
}

#[test]
fn a_users_text_stays_text() {
    let text = r"x\u001b]0;t\u0007\u001b[2J\r\u009b\u202e\n::error::a ##[error]b";
    let project =
        Project::with(&edited(&edited(STUDY, "Is new ahead?", text), "New outscores base.", text));
    let check = |arguments: &str, code| {
        let ran = Ran::of(project.command(arguments).env("CLICOLOR_FORCE", "1").spawn().unwrap())
            .exits(code);
        let shown = ran.stdout + &ran.stderr;
        for mark in ["\x1b]", "\x07", "\x1b[2J", "\r", "\u{9b}", "\u{202e}", "##[error]"] {
            assert!(!shown.contains(mark), "{mark:?} is in {shown:?}");
        }
        assert!(!shown.lines().any(|line| line.trim_start().starts_with("::")), "{shown}");
        assert!(shown.contains("error]b"), "{shown}");
    };
    let raw = "\x1b]0;t\x07\x1b[2J\u{202e} ##[error]b";
    let fail =
        format!("[ -e fail ] && {{ echo '{raw}' >&2; echo ::error::a >&2; exit 1; }}\n{ARM}");
    project.write("arm.sh", fail).write("fail", "");
    check("run prereg/s.toml", 6);
    std::fs::remove_file(project.path("fail")).unwrap();
    check("run prereg/s.toml", 0);
    project.foreword(&format!("withdraw prereg/s.toml --reason '{raw}\n::error::a'")).exits(0);
    check("status prereg/s.toml", 0);
    check("run prereg/s.toml", 4);
    project
        .write(&format!("prereg/{raw}.toml"), "")
        .write("prereg/t.toml", format!("title = \"{raw}\""));
    check("status", 0);
    check("run prereg/t.toml", 2);
}

#[test]
fn help_completions_and_the_manual_cover_every_command() {
    let project = Project::empty();
    assert_fits(&project.foreword("--help").exits(0).says("Exit codes").stdout);
    let manual = project.foreword("man").exits(0).says(".TH foreword 1").stdout;
    let scripts = ["bash", "zsh", "fish"]
        .map(|shell| project.foreword(&format!("completions {shell}")).exits(0).stdout);
    for command in parser().get_subcommands().filter(|own| !own.is_hide_set()) {
        let name = command.get_name();
        assert_fits(&project.foreword(&format!("{name} --help")).exits(0).says("Examples:").stdout);
        assert!(manual.contains(&format!("\\fBforeword {name}\\fR")), "{name}");
        assert!(scripts.iter().all(|script| script.contains(name)), "{name}");
    }
    let complete =
        "COMP_WORDS=(foreword wi); COMP_CWORD=1; _foreword foreword wi foreword; echo $COMPREPLY";
    let completed =
        Command::new("bash").args(["-c", &format!("{}\n{complete}", scripts[0])]).output().unwrap();
    assert_eq!(completed.stdout, b"withdraw\n");
}

#[test]
fn a_panic_is_an_error_that_asks_for_a_report() {
    let Error { status, message, help, .. } = without_panics::<()>(|| panic!("oops")).unwrap_err();
    assert_eq!(status, Status::Error);
    assert!(message.contains("has a bug: it panicked at"), "{message}");
    assert!(help.unwrap().contains("please report it"));
}
