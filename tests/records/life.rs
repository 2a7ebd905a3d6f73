//! Amending, withdrawing, requiring and superseding.

use serde_json::json;

use super::*;

const AMEND: &str = "amend prereg/s.toml --reason why";

/// A study that has opened its first units, and stops at seed 1002 until `mended` exists.
fn halted() -> Project {
    let project = Project::with(&small_at(1000));
    project.write("arm.sh", format!("[ $1 != 1002 ] || [ -e mended ] || exit 1\n{ARM}"));
    project.run().exits(6);
    project
}

#[test]
fn before_any_opening_an_amendment_is_gated_again() {
    let project = Project::with(STUDY);
    project.foreword(AMEND).exits(4).says("is a draft");
    project.foreword("freeze prereg/s.toml").exits(0);
    project.foreword(AMEND).exits(2).says("nothing to amend");
    project.edit("prereg/s.toml", "target_effect = 25", "target_effect = 2");
    project.run().exits(4).says("-target_effect = 25");
    project.foreword(AMEND).exits(4);
    project.run().exits(4);
    assert_eq!(project.audit().exits(0).json()["records"][0]["state"], "refused");
    project.foreword("check").exits(0);
    project.edit("prereg/s.toml", "target_effect = 2", "target_effect = 26");
    project.foreword(AMEND).exits(0);
    let verdict = project.run().exits(0).json();
    let change = json!([{ "field": "estimates.gain.target_effect", "from": 2, "to": 26 }]);
    assert_eq!(verdict["amendments"][1]["changes"], change);
    assert_eq!(verdict["refusals"][0]["changes"], change);
    assert_eq!(verdict["amendments"][1]["after_opening"], false);
    project.foreword(AMEND).exits(4).says("has its verdict");
    project.audit().exits(0);
}

#[test]
fn an_amended_script_is_piloted_again() {
    let project = Project::with(STUDY);
    project.foreword("freeze prereg/s.toml").exits(0);
    project.write("arm.sh", format!("{ARM}# mended\n")).run().exits(4).says("arm.sh");
    project.foreword(AMEND).exits(0).says("arm.sh");
    assert_eq!(project.lines("calls.log").len(), 64);
    project.run().exits(0);
    project.audit().exits(0);
}

#[test]
fn after_an_opening_only_prose_and_limits_may_change() {
    let project = halted();
    project
        .edit("prereg/s.toml", "score > 0", "score > 1")
        .foreword(AMEND)
        .exits(4)
        .says("supersedes");
    let limits = edited(&small_at(1000), "[arms.a]", "[arms.a]\nretries = 1\ntimeout = \"9s\"");
    project.write("prereg/s.toml", headed("title = \"Better\"", &limits) + "[budget]\njobs = 1\n");
    project.foreword(AMEND).exits(0);
    project.audit().exits(0);
    let verdict = project.write("mended", "").run().exits(0).json();
    assert_eq!(verdict["amendments"][0]["after_opening"], true);
    assert_eq!([&verdict["attempts"]["finished"], &verdict["attempts"]["failed"]], [4, 1]);
    project.audit().exits(0);
}

#[test]
fn an_edited_script_or_module_is_refused_until_it_is_restored() {
    for file in ["arm.sh", "helper.sh"] {
        let project = Project::with(&small("seeds = { start = 1, count = 10 }"));
        let script = format!(
            "[ $1 != 4 ] || [ -e edited ] || {{ : > edited; echo '#' >> {file}; }}\n. ./helper.sh\n"
        );
        project.write("arm.sh", script).write("helper.sh", ARM);
        let original = project.read(file);
        project.foreword("run prereg/s.toml --jobs 1").exits(4).says(file);
        assert!(project.lines("results/s/rows/main/a.jsonl").len() <= 3);
        project.run().exits(4).says(file);
        project.audit().exits(0).says(&format!("since it was pinned: {file}"));
        project.foreword("check").exits(0).says(file);
        assert_eq!(project.write(file, original).run().exits(0).json()["units"]["analysed"], 10);
        project.audit().exits(0).never_says("note:");
    }
}

#[test]
fn a_withdrawn_verdict_stays_readable_and_supports_nothing() {
    let project = Project::with(&small_at(1000));
    let withdraw = "withdraw prereg/s.toml --reason 'a bug in the arm'";
    project.foreword(withdraw).exits(4).says("no verdict");
    project.run().exits(0);
    project.attempt("built", &headed("requires = \"s\"", &small_at(2000))).exits(0);
    let before = files_in(&project.path("results/s"));
    project.foreword(withdraw).exits(0);
    assert_eq!(project.read("results/s/verdict.json"), before["verdict.json"]);
    project.foreword(withdraw).exits(4).says("already");
    project.run().exits(4).says("a bug in the arm");
    let later = headed("requires = \"s\"", &small_at(3000));
    project.attempt("later", &later).exits(4).says("was withdrawn");
    project.audit().exits(0).says("withdrawn; was pass").says("requires `s`, which was withdrawn");
    project.remove("results/s").put("results/s", &before);
    project.attempt("later", &later).exits(4).says("was withdrawn");
    project.audit().exits(7).says("the log has been cut");
}

#[test]
fn only_a_true_pass_meets_a_requirement() {
    let project = Project::with(&small_at(1000).replace("score > 0", "score > 900"));
    project.run().exits(1);
    let next = headed("requires = [\"s\"]", &small_at(2000));
    project.attempt("next", &next).exits(4).says("its outcome is fail");
    project.edit("results/s/verdict.json", "\"fail\"", "\"pass\"");
    project.attempt("next", &next).exits(4).says("does not audit clean");
}

#[test]
fn a_successor_closes_its_forerunner_and_lists_every_try() {
    let project = halted();
    let successor =
        |name: &str, start| headed(&format!("supersedes = \"{name}\""), &small_at(start));
    project
        .attempt("second", &successor("nothing", 2000))
        .exits(2)
        .says("no record of a study `nothing`");
    project.attempt("second", &successor("s", 2000).replace("score > 0", "score > 900")).exits(1);
    project.write("mended", "").run().exits(4).says("`second` supersedes it");
    let third = project
        .attempt("third", &successor("second", 3000).replace("{seed} 5", "{seed} 6"))
        .exits(0)
        .json();
    let earlier = |study, superseded, same_arms, outcome: Option<&str>| json!({ "study": study, "superseded": superseded, "same_arms": same_arms, "outcome": outcome, "withdrawn": false });
    assert_eq!(
        third["earlier_studies"],
        json!([earlier("s", true, false, None), earlier("second", true, false, Some("fail"))])
    );
    let fourth = project.attempt("fourth", &small_at(4000)).exits(0).json();
    assert_eq!(
        fourth["earlier_studies"],
        json!([earlier("s", false, true, None), earlier("second", false, true, Some("fail"))])
    );
    project.audit().exits(0).never_says("note:");
    project.foreword("check").exits(0);
}

#[test]
fn a_file_is_external_only_if_it_came_after_the_freeze() {
    let study =
        |start| edited(&small_at(start), "command = \"sh arm.sh {seed} 5\"", "data = \"a.csv\"");
    let rows: String = (0..8).map(|seed| format!("{seed},1\n")).collect();
    let project = Project::with(&study(0));
    project.foreword("check").exits(0).says("a.csv");
    project.run().exits(6);
    project.write("a.csv", format!("seed,score\n{rows}"));
    assert_eq!(project.run().exits(0).json()["evidence"], "external");
    assert_eq!(project.attempt("after", &study(4)).exits(0).json()["evidence"], "retrospective");
    let weakest = project.attempt("both", &(study(4) + "reuse = \"again\"\n")).exits(0).json();
    assert_eq!(weakest["evidence"], "retrospective");
    project.remove("a.csv").audit().exits(0);
    project.foreword("check").exits(0);
}
