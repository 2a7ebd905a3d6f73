//! `check`.

use foreword::commands::schema::Schema;
use serde_json::json;

use super::*;

#[test]
fn it_reports_every_file_and_neither_runs_nor_writes() {
    let project = Project::with(&edited(
        STUDY,
        "[run]",
        "[run]\nbuild = \"touch built\"\npreflight = [\"touch flown\"]",
    ));
    project.write("prereg/key.toml", edited(&study_at(3000), "title", "titel"));
    project.write("prereg/more/rule.toml", edited(&study_at(5000), "lower(gain)", "gain"));
    project.write("prereg/unpinned.toml", edited(&study_at(7000), "arm.sh", "absent.sh"));
    let before = files_in(project.root());
    let report =
        project.foreword("check --json").exits(2).says("names no file of the project").json();
    let places: Vec<_> = report["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|own| json!([own["file"], own["line"]]))
        .collect();
    assert_eq!(
        places,
        [
            json!(["prereg/key.toml", 2]),
            json!(["prereg/more/rule.toml", 27]),
            json!(["prereg/unpinned.toml", 7])
        ]
    );
    assert_eq!(report["studies"][2], json!({ "path": "prereg/s.toml", "ok": true }));
    assert_eq!(files_in(project.root()), before);
    project.foreword("check prereg/s.toml").exits(0);
    project.foreword("check prereg/absent.toml").exits(2).says("there is no file");
}

#[test]
fn a_program_that_the_build_has_yet_to_make_is_no_fault() {
    let built = edited(STUDY, "command = \"sh arm.sh", "build = \"make\"\ncommand = \"./built");
    Project::with(&built).foreword("check").exits(0);
}

#[test]
fn drafts_that_want_the_same_seeds_are_refused() {
    let project = Project::with(STUDY);
    project
        .write("prereg/t.toml", study_at(2000))
        .foreword("check")
        .exits(4)
        .says("prereg/t.toml")
        .says("leased by study `s`");
    project.write("prereg/t.toml", study_at(3000)).foreword("check").exits(0);
}

#[test]
fn an_edit_after_the_freeze_is_refused_and_a_comment_is_not() {
    let project = Project::with(&small("items = \"ids.txt\"").replace("{seed}", "{item}"));
    project.write("ids.txt", "1\n2\n").foreword("freeze prereg/s.toml").exits(0);
    project.edit("prereg/s.toml", "format = 1", "format=1 # a comment").foreword("check").exits(0);
    project.write("ids.txt", "1\n3\n").foreword("check").exits(4).says("ids.txt");
    project.write("ids.txt", "1\n2\n").run().exits(0);
    project.remove("ids.txt").remove("arm.sh").foreword("check").exits(0);
    project
        .edit("prereg/s.toml", "score > 0", "score > 1")
        .foreword("check")
        .exits(4)
        .says("hypotheses.positive.pass");
}

#[test]
fn min_sd_is_held_against_the_target_and_a_refusal_on_record_is_no_fault() {
    let project =
        Project::with(&edited(STUDY, "target_effect = 25", "target_effect = 2\nmin_sd = 40"));
    project.foreword("check").exits(4).says("48 units cannot detect the target");
    project.edit("prereg/s.toml", "min_sd = 40", "").run().exits(4);
    project.foreword("check").exits(0);
}

#[test]
fn two_files_cannot_share_a_name() {
    let project = Project::with(STUDY);
    project.write("prereg/old/S.toml", study_at(3000));
    for arguments in ["check", "check prereg/s.toml"] {
        project.foreword(arguments).exits(2).says("would share one record");
    }
}

#[test]
fn it_says_when_git_ignores_the_records() {
    let project = Project::repository();
    project.write("prereg/s.toml", STUDY).foreword("check").exits(0).never_says("ignores");
    for rule in ["results/", "*.jsonl"] {
        project
            .write(".gitignore", format!("{rule}\n"))
            .foreword("check")
            .exits(0)
            .says(&format!("{rule} (.gitignore:1)"));
        project.write(".gitignore", format!("{rule}\n!/results/\n!/results/**\n"));
        project.foreword("check").exits(0).never_says("ignores");
    }
}

#[test]
fn records_are_held_to_the_schemas() {
    let project = Project::finished(&small_at(1000));
    project.edit("results/s/verdict.json", "\"evidence\": \"fresh\"", "\"evidence\": 3");
    project.edit("results/s/log.jsonl", "\"event\":\"opening\"", "\"event\":\"closing\"");
    project
        .foreword("check results/s")
        .exits(2)
        .says("evidence breaks the schema")
        .says("log.jsonl:4");
}

#[test]
fn a_fault_in_the_settings_is_placed() {
    let project = Project::with(STUDY);
    project.write("foreword.toml", "[banks.final]\nseed = [1]\n");
    project
        .foreword("check foreword.toml")
        .exits(2)
        .says("foreword.toml:2")
        .says("did you mean `seeds`?");
}

#[test]
fn the_study_schema_refuses_what_the_parser_does() {
    let study = |text: &str| toml::from_str::<Json>(text).unwrap();
    assert_eq!(Schema::Prereg.faults(&study(STUDY)), []);
    for (table, key) in [
        ("[run]", "data = \"a.csv\""),
        ("[run]", "units_factor = 2"),
        ("[arms.new]", "build = \"make\""),
        ("[arms.new]", "preflight = []"),
        ("[arms.new]", "conditions = { a = [1] }"),
    ] {
        let text = edited(STUDY, table, &format!("{table}\n{key}"));
        assert_ne!(Schema::Prereg.faults(&study(&text)), [], "{key}");
        Project::with(&text).foreword("check").exits(2);
    }
    assert!(!Schema::Prereg.text().contains("\"null\""));
}

/// `FOREWORD_WRITE_SCHEMAS=1` brings them up to date.
#[test]
fn the_published_schemas_are_not_stale() {
    for name in ["prereg", "event", "verdict"] {
        let path =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("schemas/{name}.schema.json"));
        let printed = Project::empty().foreword(&format!("schema {name}")).exits(0).stdout;
        if std::env::var_os("FOREWORD_WRITE_SCHEMAS").is_some() {
            fs::write(&path, &printed).unwrap();
        }
        assert!(
            fs::read_to_string(&path).unwrap() == printed,
            "{name} is stale; run this test with FOREWORD_WRITE_SCHEMAS=1"
        );
    }
}
