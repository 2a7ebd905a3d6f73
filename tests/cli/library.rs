use foreword::{Conclusion, Outcome, Status};

use crate::common::{Project, STUDY, edited};

#[test]
fn checks_runs_and_audits_a_study() {
    let project = Project::with(&edited(STUDY, "target_effect", "target_efect"));
    let (file, record) = (project.path("prereg/s.toml"), project.path("results/s"));
    assert_eq!(foreword::check(&file).unwrap_err().status, Status::Error);
    assert!(foreword::audit(&record)[0].message.contains("no record"));

    project.edit("prereg/s.toml", "target_efect = 25", "target_effect = 2");
    foreword::check(&file).unwrap();
    let Conclusion::Refused(gate) = foreword::run(&file, None).unwrap() else {
        panic!("it was admitted")
    };
    assert!(gate.units_needed.unwrap() > gate.units);
    assert_eq!(foreword::run(&file, Some(0)).unwrap_err().status, Status::Error);

    project.write("prereg/s.toml", STUDY);
    let Conclusion::Verdict(verdict) = foreword::run(&file, Some(2)).unwrap() else {
        panic!("it was refused")
    };
    assert_eq!((verdict.outcome, Status::of(&verdict)), (Outcome::Pass, Status::Success));
    assert_eq!(
        serde_json::to_value(&verdict).unwrap()["hashes"],
        project.run().exits(0).json()["hashes"]
    );
    assert!(foreword::audit(&record).is_empty());
    project.edit("results/s/verdict.json", "\"outcome\": \"pass\"", "\"outcome\": \"fail\"");
    assert!(foreword::audit(&record).iter().any(|finding| finding.file.ends_with("verdict.json")));
}
