//! Killing the runner at random moments.

use std::{collections::HashMap, time::Instant};

use foreword::stats::Mulberry32;
use serde_json::Value as Json;

use crate::{
    common::{ARM, Project, STUDY, edited},
    verdict,
};

fn project(mode: &str) -> Project {
    let body = edited(ARM, "seed=$1 shift=$2\n", "")
        .replace(r#"{\"score\""#, r#"{\"seed\": $seed, \"score\""#);
    let (command, driver) = match mode {
        "unit" => ("{seed}\"", "seed=$2; play"),
        "worker" => {
            ("\"", "while read -r line; do seed=${line##*:}; seed=$((${seed%\\}})); play; done")
        }
        _ => (
            "{start} {count} {out}\"\nbatch_size = 5",
            "seed=$2; while [ $seed -lt $(($2 + $3)) ]; do play; seed=$((seed + 1)); done > \"$4\"",
        ),
    };
    let study =
        edited(STUDY, "{seed} {shift}\"", &format!("{{shift}} {command}\nmode = \"{mode}\""));
    let project = Project::with(&format!(
        "{}[analysis]\nlooks = 4\n",
        edited(&edited(&study, "shift = 30", "shift = 14"), "count = 48", "count = 80")
    ));
    project.write("arm.sh", format!("shift=$1\nplay() {{\n{body}}}\n{driver}\n"));
    project
}

/// Each result that has reached a rows file whole, as `calls.log` would name it.
fn recorded(project: &Project) -> Vec<String> {
    let files =
        ["pilot", "main"].into_iter().flat_map(|cohort| ["base", "new"].map(|arm| (cohort, arm)));
    let calls = files.flat_map(|(cohort, arm)| {
        let rows = project.lines(&format!("results/s/rows/{cohort}/{arm}.jsonl"));
        rows.into_iter().filter_map(move |row| {
            Some(format!("{arm} {}", serde_json::from_str::<Json>(&row).ok()?["seed"]))
        })
    });
    calls.collect()
}

fn kill_at_random(kills: usize) {
    let mut random = Mulberry32::new(7);
    let mut stages = HashMap::<&str, usize>::new();
    for (turn, mode) in ["unit", "worker", "batch"].into_iter().enumerate() {
        let (reference, began) = (project(mode), Instant::now());
        let unbroken = reference.run().json();
        let (mut window, code) = (began.elapsed(), reference.run().code.unwrap());
        let mut left = (kills + turn) / 3;
        while left > 0 {
            let project = project(mode);
            let mut run = project.spawn("run prereg/s.toml");
            let delay = window.mul_f64(f64::from(random.next_u32()) / f64::from(u32::MAX));
            std::thread::sleep(delay);
            run.kill().unwrap();
            if run.wait().unwrap().code().is_some() {
                // It had finished, so this was no kill.
                window = window.mul_f64(0.9).max(delay.mul_f64(0.5));
                continue;
            }
            left -= 1;
            let reached = ["verdict", "look", "freeze", "opening"]
                .into_iter()
                .find(|event| !project.events("s", event).is_empty());
            *stages.entry(reached.unwrap_or("start")).or_default() += 1;
            let (before, calls) = (recorded(&project), project.lines("calls.log"));

            let resumed = verdict(&project, code);
            assert_eq!(
                (&resumed["estimates"], &resumed["hashes"]["rows"]),
                (&unbroken["estimates"], &unbroken["hashes"]["rows"]),
                "{mode}"
            );
            let (after, later_calls) =
                (recorded(&project), project.lines("calls.log").split_off(calls.len()));
            for result in &before {
                assert_eq!(
                    after.iter().filter(|own| *own == result).count(),
                    1,
                    "{mode}: {result} was lost or doubled"
                );
                assert!(!later_calls.contains(result), "{mode}: {result} ran again");
            }
        }
    }
    println!("kills, by the last stage reached: {stages:?}");
}

#[test]
fn a_few_kills_lose_nothing() {
    kill_at_random(9);
}

#[test]
#[ignore = "takes a minute or two"]
fn two_hundred_kills_lose_nothing() {
    kill_at_random(200);
}

/// A kill rarely lands in the last few writes, so this makes each state that one could leave there.
#[test]
fn every_state_around_the_last_writes_resumes() {
    let finished = project("unit");
    let unbroken = finished.run();
    let (code, unbroken, log) =
        (unbroken.code.unwrap(), unbroken.json(), finished.read("results/s/log.jsonl"));
    let line_starts: Vec<usize> = log.match_indices('\n').map(|(at, _)| at + 1).collect();
    let last = line_starts[line_starts.len() - 2];
    for cut in
        [log.len(), log.len() - 1, log.len() - 40, last, line_starts[line_starts.len() - 3] + 9]
    {
        let project = project("unit");
        for file in [
            "prereg.toml",
            "rows/pilot/base.jsonl",
            "rows/pilot/new.jsonl",
            "rows/main/base.jsonl",
            "rows/main/new.jsonl",
        ] {
            project
                .write(&format!("results/s/{file}"), finished.read(&format!("results/s/{file}")));
        }
        project.write("results/s/log.jsonl", &log[..cut]);
        assert_eq!(verdict(&project, code)["hashes"]["rows"], unbroken["hashes"]["rows"]);
        assert!(!project.path("calls.log").exists());
    }
}
