//! Records against the journal, and records that are in the middle of being written.

use super::{common::wait_until, *};

const LOG: &str = "results/s/log.jsonl";

#[test]
fn a_cut_tail_is_named() {
    let project = Project::finished(&small_at(1000));
    let lines = project.lines(LOG);
    project.write(LOG, lines[..lines.len() - 1].join("\n") + "\n");
    project.audit().exits(7).says("tail may have been cut");
    let finding = project
        .remove("results/s/verdict.json")
        .audit()
        .exits(7)
        .finding(LOG, "the number of events");
    assert_eq!([&finding["recorded"], &finding["expected"]], [lines.len() - 1, lines.len()]);
    project.run().exits(4).says("behind the journal");
}

#[test]
fn a_deleted_or_replaced_record_is_named_even_after_the_project_moves() {
    let repeated = small("count = 3").replace("{seed}", "7");
    let project = Project::empty();
    project.write("old/arm.sh", ARM).write("old/prereg/s.toml", repeated);
    project.foreword("run old/prereg/s.toml").exits(0);
    fs::rename(project.path("old"), project.path("new")).unwrap();
    project.foreword("audit new").exits(0);
    project.remove("new/results").foreword("audit new").exits(7).says("has been deleted");
    project.foreword("audit new/prereg/s.toml").exits(7).says("has been deleted");
    let again = project.foreword("run new/prereg/s.toml --json").exits(0).json();
    assert_eq!(again["earlier_studies"][0]["study"], "s");
    project.foreword("audit new").exits(7).says("has been replaced");
}

#[test]
fn a_deleted_draft_is_a_note_and_may_be_begun_again() {
    let project = Project::repository();
    project.write("prereg/s.toml", STUDY).foreword("plan prereg/s.toml").exits(0);
    project.remove("results").audit().exits(0).says("a draft's record has been deleted");
    project.foreword("plan prereg/s.toml").exits(0);
    project.commit().remove("results").commit().audit().exits(0).says("draft's record");
    project.run().exits(0);
    project.commit().audit().exits(0);
    project.foreword("check").exits(0);
}

#[test]
fn a_damaged_journal_is_a_finding_and_not_a_crash() {
    let project = Project::finished(&small_at(1000));
    let file = files_in(&project.path(".foreword/journal")).into_keys().next().unwrap();
    project.write(&format!(".foreword/journal/{file}"), "?").audit().exits(7).says(&file);
}

#[test]
fn a_running_or_killed_study_is_no_alarm() {
    let project = Project::with(&edited(STUDY, "count = 48", "count = 300"));
    let mut run = project.spawn("run prereg/s.toml");
    wait_until("the confirm cohort has rows", || project.path("results/s/rows/main").exists());
    run.kill().unwrap();
    run.wait().unwrap();
    project.audit().exits(0);
    project.foreword("check").exits(0);
    let mut run = project.spawn("run prereg/s.toml");
    while run.try_wait().unwrap().is_none() {
        project.audit().exits(0);
    }
    Ran::of(run).exits(0);
}

#[test]
fn a_crash_before_the_verdicts_file_is_told_from_its_deletion() {
    let project = Project::finished(&small_at(1000));
    let (file, staged) = ("results/s/verdict.json", "results/s/verdict.json.tmp");
    let verdict = project.read(file);
    project.remove(file).audit().exits(7).says("it is missing");
    project.write(staged, edited(&verdict, "\"pass\"", "\"fail\"")).audit().exits(7);
    project.write(staged, &verdict).audit().exits(0).says("cut short");
    project.run().exits(0);
    assert_eq!(project.read(file), verdict);
    assert!(!project.path(staged).exists());
}
