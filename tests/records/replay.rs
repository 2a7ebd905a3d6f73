//! `audit --replay`.

use super::*;

#[test]
fn only_the_flag_runs_an_arm_and_the_record_is_left_alone() {
    let project = Project::finished(STUDY);
    let before = files_in(&project.path("results"));
    project.remove("calls.log").audit().exits(0);
    assert!(!project.path("calls.log").exists());
    let audit = project.foreword("audit --replay 3 --json").exits(0).json();
    assert_eq!(audit["records"][0]["replayed"].as_array().unwrap().len(), 3);
    assert_eq!(project.lines("calls.log").len(), 6);
    assert_eq!(files_in(&project.path("results")), before);
    project.foreword("audit --replay 0").exits(2);
}

#[test]
fn a_field_that_differs_or_an_arm_that_fails_is_named() {
    let project = Project::with(&small_at(1000));
    project
        .write("arm.sh", "n=$(cat unpinned) && echo \"{\\\"score\\\": $1, \\\"n\\\": $n}\"\n")
        .write("unpinned", "1");
    project.run().exits(0);
    let audit = project.write("unpinned", "2").foreword("audit --replay 99 --json").exits(7);
    let finding = audit.finding("rows/main/a.jsonl", "n");
    assert_eq!([&finding["recorded"], &finding["expected"]], [1, 2]);
    assert_eq!(audit.json()["findings"].as_array().unwrap().len(), 4);
    project
        .remove("unpinned")
        .foreword("audit --replay 1")
        .exits(7)
        .says("failed when it was run again");
}

#[test]
fn changed_pins_and_damaged_records_run_nothing() {
    let project = Project::finished(&small_at(1000));
    project.remove("calls.log").write("arm.sh", format!("{ARM}# edited\n"));
    project.foreword("audit --replay 1").exits(7).says("arm.sh");
    project.write("arm.sh", ARM).edit("results/s/log.jsonl", "{seed} 5", "{seed} 6");
    project.foreword("audit --replay 1").exits(7).says("nothing was run again");
    assert!(!project.path("calls.log").exists());
}

#[test]
fn a_missing_program_is_built_and_a_copied_record_uses_the_project_here() {
    let study = small_at(1000).replace("sh arm.sh", "sh built.sh")
        + "[run]\nbuild = \"cp arm.sh built.sh\"\n";
    let project = Project::finished(&study);
    project.put("copy", &files_in(&project.path("results/s"))).remove("built.sh");
    project.foreword("audit copy --replay 2").exits(0).says("2 units run again");
}

#[test]
fn workers_batches_conditions_and_many_rows_replay() {
    let rows = r#"echo "{\"rows\": [{\"q\": 2, \"score\": $1}, {\"q\": 1, \"score\": $2}]}""#;
    let worker = r#"while read -r line; do echo "${line%\}}, \"score\": 1}"; done"#;
    let batch = r#"{ echo seed,score; for seed in $(seq $1 $(($1 + $2 - 1))); do echo $seed,$seed; done; } > $3"#;
    for (script, keys, more) in [
        (rows, "{seed} {size}\"\nrow_id = \"q\"", "[run]\nconditions = { size = [3, 4] }\n"),
        (worker, "\"\nmode = \"worker\"", ""),
        (batch, "{start} {count} {out}\"\nmode = \"batch\"", ""),
    ] {
        let project = Project::with(&(edited(&small_at(1000), "{seed} 5\"", keys) + more));
        project.write("arm.sh", script).run().exits(0);
        project.foreword("audit --replay 3").exits(0).says("3 units run again");
    }
}
