use std::collections::HashSet;

use crate::common::{Project, Ran, STUDY, edited};

fn starts(project: &Project, name: &str) -> Vec<i64> {
    let study: toml::Table = project.read(&format!("prereg/{name}.toml")).parse().unwrap();
    ["pilot", "main"]
        .map(|cohort| study["cohorts"][cohort]["seeds"]["start"].as_integer().unwrap())
        .into()
}

#[test]
fn the_sample_runs_as_it_is_and_again_in_a_used_project() {
    let project = Project::empty();
    for name in ["first", "second-try"] {
        let made = project.foreword(&format!("new {name} --json")).exits(0).json();
        project.foreword(&format!("check prereg/{name}.toml")).exits(0).never_says("note:");
        let next = made["next"].as_str().unwrap().strip_prefix("foreword ").unwrap();
        let verdict = project.foreword(&format!("{next} --json")).exits(0).json();
        assert_eq!((&verdict["outcome"], &verdict["evidence"]), (&"pass".into(), &"fresh".into()));
    }
    assert_eq!(project.read("schemas/prereg.schema.json"), project.foreword("schema").stdout);
    project.foreword("audit").exits(0);
}

#[test]
fn the_sample_passes_on_the_highest_seeds() {
    let project = Project::empty();
    project
        .write("foreword.toml", "[banks.most]\nseeds = { start = 0, count = 9007199254730000 }\n");
    project.foreword("new high").exits(0);
    assert!(starts(&project, "high")[0] >= 9_007_199_254_730_000);
    project.foreword("run prereg/high.toml").exits(0).says("PASS");
}

#[test]
fn seeds_avoid_drafts_rough_files_and_deleted_records() {
    let project = Project::with(STUDY);
    project.run().exits(0);
    std::fs::remove_dir_all(project.path("results")).unwrap();
    std::fs::remove_file(project.path("prereg/s.toml")).unwrap();
    let moved = |pilot, main| edited(&edited(STUDY, "start = 1000", pilot), "start = 2000", main);
    project.write("prereg/draft.toml", moved("start = 3000", "start = 4000"));
    project.write("prereg/rough.toml", moved("start = 5000", "start = 6000") + "[misspelt]\n");
    project.write("prereg/torn.toml", "format = ");
    project.foreword("new fresh").exits(0);
    assert_eq!(starts(&project, "fresh"), [7000, 8000]);
}

#[test]
fn studies_made_at_once_get_different_seeds() {
    let project = Project::empty();
    let children = Vec::from_iter((0..6).map(|index| project.spawn(&format!("new s{index}"))));
    children.into_iter().for_each(|child| _ = Ran::of(child).exits(0));
    let all: HashSet<_> = (0..6).flat_map(|index| starts(&project, &format!("s{index}"))).collect();
    assert_eq!(all.len(), 12);
}

#[test]
fn nothing_is_overwritten() {
    for file in ["prereg/x.toml", "arms/x/play.sh", "results/x/log.jsonl"] {
        let project = Project::empty();
        project.write(file, "mine").foreword("new x").exits(2).says("exists already");
        assert_eq!(project.read(file), "mine");
        assert!(!project.path("schemas").exists());
    }
    let project = Project::empty();
    project.write("schemas/prereg.schema.json", "mine").foreword("new x").exits(0);
    assert_eq!(project.read("schemas/prereg.schema.json"), "mine");
}

#[test]
fn a_failed_write_leaves_no_half_study() {
    let project = Project::empty();
    project.write("arms", "a file").foreword("new x").exits(2).says("cannot write arms/x/play.sh");
    assert!(!project.path("prereg/x.toml").exists());
}

#[test]
fn a_name_is_never_a_path_or_a_command() {
    let project = Project::empty();
    for name in ["../x", "a/b", "x.toml", "'a b'", "'a\"b'", "''", "foreword", &"x".repeat(300)] {
        project.foreword(&format!("new {name}")).exits(2).says("cannot name a study");
    }
    assert_eq!(std::fs::read_dir(project.root()).unwrap().count(), 0);
}
