//! Records of format 1, which every later version must audit clean.

use std::{collections::BTreeSet, path::PathBuf};

use foreword::commands::schema::Schema;

use super::*;

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/records/format-1")
}

/// A pilot, a refusal, an amendment, a retry, an agent, looks and a withdrawal.
fn sequential(project: &Project) {
    let script = format!("[ $1 != 2003 ] || [ -e failed ] || {{ : > failed; exit 1; }}\n{ARM}");
    let study = edited(STUDY, "[run]", "[analysis]\nlooks = 2\n\n[run]\nretries = 1\ninputs = []");
    let study = edited(&edited(&study, "arm.sh", "flaky.sh"), "count = 48", "count = 32");
    project
        .write("flaky.sh", script)
        .attempt("sequential", &edited(&study, "effect = 25", "effect = 2"))
        .exits(4);
    let file = "prereg/sequential.toml";
    project.write(file, &study).foreword(&format!("freeze {file} --sign key")).exits(0);
    project.edit(file, "Is new ahead?", "Is new ahead of base?");
    project.foreword(&format!("amend {file} --reason 'a clearer title' --sign key")).exits(0);
    project.foreword(&format!("run {file} --jobs 1 --on env --sign key")).exits(0);
    project.foreword(&format!("withdraw {file} --reason 'the arm was flaky' --sign key")).exits(0);
}

/// No pilot cohort, attempts that are lost, and a stop.
fn stopped(project: &Project) {
    let script = format!(
        "[ $1 != 4002 ] || [ -e touched ] || {{ : > touched; touch halts.sh; }}\n[ $1 != 4018 ] || exit 1\n{ARM}"
    );
    let pilot = "[cohorts.pilot]\nrole = \"pilot\"\nseeds = { start = 3000, count = 16 }\n\n";
    let study = edited(
        &edited(&study_at(3000), pilot, ""),
        "[run]\ncommand = \"sh arm.sh",
        "[run]\ninputs = []\ncommand = \"sh halts.sh",
    );
    project.write("halts.sh", script).write("prereg/stopped.toml", study);
    project.foreword("run prereg/stopped.toml --jobs 1").exits(6);
    project.foreword("stop prereg/stopped.toml --reason 'seed 4018 crashes'").exits(0);
}

/// Files of results on clustered items, with a bootstrap, a ratio and a rate.
fn files(project: &Project) {
    let table = |header: &str, row: &dyn Fn(usize) -> String| {
        (0..40).fold(format!("{header}\n"), |text, item| format!("{text}q{item},{}\n", row(item)))
    };
    project.write("questions.csv", table("item,topic", &|item| format!("t{}", item / 2)));
    for (arm, shift) in [("base", 0), ("new", 9)] {
        let row = |item: usize| {
            format!("{},{}", 50 + shift + item * (7 + shift) % 11, (item + shift) % 3 < 2)
        };
        project.write(&format!("{arm}.csv"), table("item,score,right", &row));
    }
    let study = r#"format = 1
supersedes = "stopped"

[arms.base]
data = "base.csv"

[arms.new]
data = "new.csv"

[cohorts.main]
role = "confirm"
items = "questions.csv"
cluster = "topic"

[estimates.gain]
value = "mean(new.score - base.score)"
target_effect = 8
method = "bootstrap"

[estimates.ratio]
value = "mean(new.score) / mean(base.score)"

[estimates.right]
value = "mean(new.right)"

[hypotheses.ahead]
pass = "lower(gain) > 0"

[validity]
positive = "all(base.score > 0)"

[analysis]
resamples = 2000
"#;
    project.attempt("files", study).exits(0);
}

/// Long tails, a dropped unit's stand-in, and discordant pairs that all go one way.
fn skewed(project: &Project) {
    for (arm, gain) in [("slow", 1.0), ("fast", 1.5)] {
        let row = |at: usize| {
            let z = foreword::stats::normal_quantile((at as f64 + 0.5) / 64.0);
            let score = if (arm, at) == ("fast", 5) {
                String::new()
            } else {
                format!("{:.3}", gain * z.exp())
            };
            format!("r{at},{score},{}\n", arm == "fast" || at > 11)
        };
        project.write(
            &format!("{arm}.csv"),
            format!("item,score,right\n{}", String::from_iter((0..64).map(row))),
        );
    }
    let study = r#"format = 1
arms.slow.data = "slow.csv"
arms.fast = { data = "fast.csv", on_failure = { drop = 0.05 } }
cohorts.main.role = "confirm"
estimates.gain = { value = "mean(fast.score - slow.score)", target_effect = 0.7 }
estimates.right.value = "mean(fast.right - slow.right)"
hypotheses.ahead.pass = "lower(gain) > 0"
hypotheses.near = { primary = false, pass = "upper(gain) < 2" }
"#;
    project.attempt("skewed", study).exits(0).says("t-hall-tail");
}

#[test]
#[ignore = "replaces the fixtures, which is right only while format 1 is unreleased"]
fn write_the_fixtures() {
    let project = Project::empty();
    let signers = signatures::key(&project, "key");
    [sequential, stopped, files, skewed].iter().for_each(|make| make(&project));
    let _ = fs::remove_dir_all(folder());
    for (name, text) in files_in(&project.path("results")) {
        if !name.contains("/output/") && !name.ends_with(".gitignore") {
            fs::create_dir_all(folder().join(&name).parent().unwrap()).unwrap();
            fs::write(folder().join(name), text).unwrap();
        }
    }
    fs::write(folder().join("allowed_signers"), signers).unwrap();
}

#[test]
fn records_of_format_1_audit_clean() {
    let project = Project::empty();
    let audit =
        project.put("golden", &files_in(&folder())).foreword("audit golden --json").exits(0).json();
    let outcomes: Vec<_> =
        audit["records"].as_array().unwrap().iter().map(|own| own["outcome"].clone()).collect();
    assert_eq!(outcomes, ["pass", "pass", "pass", "inconclusive"]);
    project.foreword("audit golden/sequential --allowed-signers golden/allowed_signers").exits(0);
    project.foreword("check golden").exits(0);
}

/// Its scores are skewed, so the latest edition would bound them otherwise.
#[test]
fn a_record_is_judged_by_its_own_edition_of_the_methods() {
    let record = files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("results/depth-strata"));
    assert!(!record["log.jsonl"].contains("\"edition\":"));
    Project::empty().put("depth-strata", &record).foreword("audit depth-strata").exits(0);
}

#[test]
fn they_hold_every_kind_of_event() {
    let logs = files_in(&folder()).into_iter().filter(|(name, _)| name.ends_with("log.jsonl"));
    let logs: String = logs.map(|(_, text)| text).collect();
    let name = |value: &Json| value.as_str().unwrap().to_owned();
    let held: BTreeSet<_> =
        logs.lines().map(|line| name(&line.parse::<Json>().unwrap()["event"])).collect();
    let schema = Schema::Event.json();
    let kinds = schema["oneOf"].as_array().unwrap().iter();
    assert_eq!(held, kinds.map(|kind| name(&kind["properties"]["event"]["const"])).collect());
}
