use serde_json::Value as Json;

use crate::common::{Project, STUDY, edited, real_data};

#[track_caller]
fn floor(project: &Project, arguments: &str) -> Json {
    project.foreword(&format!("floor {arguments} --json")).exits(0).json()
}

fn whole(number: &Json) -> f64 {
    number.as_f64().unwrap().round()
}

#[test]
fn gives_the_published_figures() {
    let project = Project::empty();
    let classic = floor(&project, "--sd 371351 --n 32")["classic"]["floor"].as_f64().unwrap();
    // The published figure rounds z to 1.645.
    assert_eq!((classic * 1.645 / 1.644_853_627).round(), 107_988.0);
    assert_eq!(floor(&project, "--sd 371351 --target 23367")["classic"]["units_needed"], 684);
    assert_eq!(
        floor(&project, "--sd 371351 --target -23367 --method normal --power 0.5")["units_needed"],
        684
    );
    let arguments = "--sd 431420 --pilot 16 --n 64 --target 50_000";
    assert_eq!(floor(&project, arguments)["admitted"], false);
    project
        .foreword(&format!("floor {arguments}"))
        .exits(0)
        .says("80% 142,757 513")
        .says("classic (1.645*sd/sqrt(n)) 50%");
    let halved = floor(&project, "--sd 1 --n 50 --alpha 0.025");
    assert_eq!(floor(&project, "--sd 1 --n 50 --sided two"), halved);
}

#[test]
fn agrees_with_the_gate_on_a_pilots_rows() {
    let designs = [
        ("score", "5", "0", 1),
        ("score", "5", "0", 5),
        ("ok", "0.1", "0", 1),
        ("ok", "0", "-0.1", 1),
    ];
    for (metric, target, threshold, looks) in designs {
        let study = edited(STUDY, ".score", &format!(".{metric}"));
        let study = edited(&study, "target_effect = 25", &format!("target_effect = {target}"));
        let study = edited(&study, "> 0", &format!("> {threshold}"));
        let project = Project::with(&format!("{study}[analysis]\nlooks = {looks}\n"));
        let gate = project.foreword("plan prereg/s.toml --json").exits(4).json();
        let files = "results/s/rows/pilot/new.jsonl results/s/rows/pilot/base.jsonl";
        let design = format!("--n 48 --target {target} --threshold {threshold} --looks {looks}");
        let own = floor(&project, &format!("{files} --metric {metric} {design}"));
        assert_eq!(own["binary"], metric == "ok");
        for key in ["sd", "floor", "units_needed", "admitted"] {
            assert_eq!(own[key], gate["estimates"]["gain"][key], "{key} of {metric}, {design}");
        }
    }
}

#[test]
fn pairs_by_id_or_by_row_and_shows_no_effect() {
    let project = Project::empty();
    project
        .write("a.csv", "seed,x\n1,7781\n2,7792\n3,7803\n9,0\n")
        .write("b.csv", "seed,x\n3,23\n2,13\n1,3\n");
    project.write("c.csv", "x\n3\n13\n23\n");
    assert_eq!(floor(&project, "a.csv b.csv --metric x")["sd"], 1.0);
    assert_eq!(floor(&project, "a.csv b.csv --metric x --by-row")["sd"], 21.0);
    let ran =
        project.foreword("floor a.csv b.csv --metric x --json").says("no partner: 1 unit of a.csv");
    ran.never_says("7779").never_says("7,779");
    project.foreword("floor a.csv c.csv --metric x").exits(2).says("--by-row");
    project.foreword("floor c.csv c.csv --metric x").exits(2).says("no spread");
}

#[test]
fn takes_the_reading_keys_as_flags() {
    let project = Project::empty();
    for (file, period) in [("a.json", 2), ("b.json", 3)] {
        let samples = (0..80).map(|row| {
            let grade = if row / 2 % period == 0 { "C" } else { "I" };
            serde_json::json!({ "doc": format!("q{}", row / 2), "epoch": row % 2, "score": { "grade": grade } })
        });
        project.write(file, serde_json::json!({ "samples": Json::from_iter(samples) }).to_string());
    }
    let files = "a.json b.json --rows samples --id doc --metric score.grade";
    project.foreword(&format!("floor {files} --values C=1,I=0")).exits(2).says("--row-id");
    project.foreword(&format!("floor {files} --row-id epoch")).exits(2).says("--values");
    let one = floor(&project, &format!("{files} --values C=1,I=0 --where 'epoch == 0'"));
    let both = floor(&project, &format!("{files} --values C=1,I=0 --row-id epoch"));
    assert_eq!((&one["n"], &one["binary"]), (&40.into(), &true.into()));
    assert_eq!((&both["n"], &both["binary"]), (&40.into(), &false.into()));
}

#[test]
fn bad_input_names_its_cause() {
    let project = Project::empty();
    project.write("a.csv", "seed,x\n1,1\n2,\n3,4\n").write("b.csv", "seed,x\n1,2\n2,5\n3,3\n");
    project.write("far.csv", "seed,x\n7,1\n").write("two.csv", "seed,x\n1,8\n2,3\n");
    for (arguments, cause) in [
        ("--sd 0 --n 9", "above 0"),
        ("--sd -1 --n 9", "above 0"),
        ("--sd nan --n 9", "finite"),
        ("--sd 1,5 --n 9", "finite"),
        ("--sd 1 --n 1", "whole number from 2"),
        ("--sd 1 --n 2.5", "whole number"),
        ("--sd 1 --n 1e30", "whole number"),
        ("--sd 1 --n 9 --alpha 5", "such as 0.05"),
        ("--sd 1 --n 9 --power 80", "such as 0.8"),
        ("--sd 1 --n 9 --pilot 2", "from 3"),
        ("--sd 1 --n 9 --looks 0", "from 1 to 100"),
        ("--sd 1 --target 0", "the threshold itself"),
        ("--sd 1", "needs --n, --target or both"),
        ("--n 9", "--sd"),
        ("a.csv b.csv", "--metric"),
        ("a.csv b.csv --metric x", "a.csv, seed 2: x is missing"),
        ("a.csv b.csv --metric y", "no column"),
        ("a.csv none.csv --metric x", "no such file"),
        ("far.csv b.csv --metric x", "no unit in common"),
        ("two.csv b.csv --metric x", "needs 3"),
        ("b.csv b.csv --metric x --pilot 4", "hold 3 pairs"),
    ] {
        project.foreword(&format!("floor {arguments}")).exits(2).says(cause);
    }
    for extreme in [
        "--sd 1e149 --target 1e-200",
        "--sd 1e-149 --n 1e12 --target 1e200 --looks 3",
        "--sd 1 --n 2 --pilot 3 --alpha 1e-9 --power 0.9999",
    ] {
        project.foreword(&format!("floor {extreme}")).exits(0).never_says("NaN").never_says("inf");
    }
}

#[test]
#[ignore = "needs FOREWORD_REAL_DATA"]
fn gives_the_published_figures_from_the_real_games() {
    let project = Project::empty();
    let file =
        |name: &str| shell_words::quote(real_data().join(name).to_str().unwrap()).into_owned();
    let games = format!("{} {} --metric score", file("drop7/d5s7.csv"), file("drop7/d4s7.csv"));
    assert_eq!(whole(&floor(&project, &games)["sd"]), 371_351.0);
    let planned = floor(&project, &format!("{games} --pilot 16 --n 64 --target 50000"));
    assert_eq!((whole(&planned["floor"]), whole(&planned["units_needed"])), (142_757.0, 513.0));
    let episodes = ["td3", "sac"]
        .map(|agent| file(&format!("sb3-zoo/{agent}-Pendulum-v1.monitor.csv")))
        .join(" ");
    let sd = floor(&project, &format!("{episodes} --metric r"))["sd"].as_f64().unwrap();
    assert!((sd - 29.905).abs() < 0.0005);
}
