//! What `audit` may be pointed at, and what it says.

use super::*;

#[test]
fn a_copied_folder_audits_under_any_name_with_nothing_beside_it() {
    let files = files_in(&Project::finished(STUDY).path("results/s"));
    let reviewer = Project::empty();
    reviewer.put("from a friend", &files).put("results/other", &files);
    for path in [
        "'from a friend'",
        "'from a friend/'",
        "'from a friend/verdict.json'",
        "results/other",
        "results",
        ".",
    ] {
        reviewer.foreword(&format!("audit {path}")).exits(0).says("(pass, fresh evidence)");
    }
    for arguments in ["audit", "audit .", "check ."] {
        let mut inside = reviewer.command(arguments);
        Ran::of(inside.current_dir(reviewer.path("from a friend")).spawn().unwrap())
            .exits(0)
            .says("1 record");
    }
    assert_eq!(files_in(reviewer.root()).len(), 2 * files.len());
}

#[test]
fn every_way_to_name_a_record_finds_it() {
    let project = Project::finished(&small_at(1000));
    project.write("prereg/draft.toml", small_at(2000));
    for path in [
        "",
        ".",
        "results",
        "results/s",
        "prereg",
        "prereg/s.toml",
        "results/s/rows/main/a.jsonl",
        "prereg/../results/s prereg/s.toml",
    ] {
        project.foreword(&format!("audit {path}")).exits(0).says("1 record audited");
    }
    project.foreword("audit prereg/draft.toml").exits(7).says("there is no record");
    project.foreword("audit prereg/typo.toml").exits(2);
    project.foreword("audit results/s/rows/main/absent/x").exits(2);
    Project::empty().write("empty/file", "").foreword("audit empty").exits(7);
}

#[test]
fn a_record_that_cannot_be_read_does_not_hide_the_others() {
    let project = Project::finished(&small_at(1000));
    project
        .write("results/empty/log.jsonl", "")
        .write("results/noise/log.jsonl", b"\xff\xfe\x00[[[");
    project.write("results/deep/log.jsonl", "[".repeat(100_000) + "\n");
    project.write("results/folder/verdict.json", "{}").write("results/folder/log.jsonl/x", "");
    let audit = project.audit().exits(7).never_says("panicked").json();
    let states: Vec<_> =
        audit["records"].as_array().unwrap().iter().map(|own| own["state"].clone()).collect();
    assert_eq!(states, ["unreadable", "unreadable", "unreadable", "unreadable", "finished"]);
    project.foreword("check").exits(2).says("results/noise");
}

#[test]
fn every_edit_is_named_with_both_values() {
    let project = Project::finished(STUDY);
    let lower = project.run().json()["estimates"]["gain"]["lower"].take();
    project.edit("results/s/verdict.json", &lower.to_string(), "99.5");
    project.edit("results/s/verdict.json", "\"evidence\": \"fresh\"", "\"evidence\": \"reused\"");
    project.edit("results/s/prereg.toml", "lower(gain) > 0", "lower(gain) > -9");
    project.edit("prereg/s.toml", "target_effect = 25", "target_effect = 26");
    project.edit("results/s/rows/pilot/base.jsonl", "\"seed\":1003", "\"seed\":1003,\"x\":1");
    let audit = project.audit().exits(7).says("results/s/rows/pilot/base.jsonl");
    let bound = audit.finding("results/s/verdict.json", "estimates.gain.lower");
    assert_eq!((&bound["recorded"], &bound["expected"]), (&99.5.into(), &lower));
    audit.finding("results/s/verdict.json", "evidence");
    assert_eq!(
        audit.finding("results/s/prereg.toml", "hypotheses.ahead.pass")["expected"],
        "lower(gain) > 0"
    );
    let study = audit.finding("prereg/s.toml", "estimates.gain.target_effect");
    assert_eq!([&study["recorded"], &study["expected"], &study["line"]], [26, 25, 23]);
}

#[test]
fn a_folder_in_a_project_has_its_studys_name() {
    let project = Project::finished(&small_at(1000));
    fs::rename(project.path("results/s"), project.path("results/t")).unwrap();
    let finding = project.audit().exits(7).finding("results/t", "the folder's name");
    assert_eq!([&finding["recorded"], &finding["expected"]], ["t", "s"]);
}

#[test]
fn annotations_are_escaped_and_leave_the_json_whole() {
    let project = Project::with("");
    project.remove("prereg").attempt("a,b:c", &headed("title = \"t\"", &small_at(1000))).exits(0);
    project.edit("prereg/a,b:c.toml", "\"t\"", "\"100%\\n::error::x\"");
    let in_actions = |arguments: &str| {
        let mut command = project.command(arguments);
        command.env("GITHUB_ACTIONS", "true").env("GITHUB_WORKSPACE", project.root());
        Ran::of(command.current_dir(project.path("prereg")).spawn().unwrap())
    };
    for (command, code) in [("audit", 7), ("check", 4)] {
        let ran = in_actions(command).exits(code).says("100%25");
        let lines = ran.stdout.lines().chain(ran.stderr.lines());
        let commands: Vec<_> = lines.filter(|line| line.trim_start().starts_with("::")).collect();
        assert!(
            matches!(commands[..], [only] if only.starts_with("::error file=prereg/a%2Cb%3Ac.toml,")),
            "{commands:?}"
        );
        in_actions(&format!("{command} --json")).exits(code).says("::error file=").json();
        project.foreword(command).never_says("::error file=");
    }
}
