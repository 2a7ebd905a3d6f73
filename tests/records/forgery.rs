//! Records that a forger has edited and then hashed afresh.

use foreword::{digest::Digest, history::replay, store::read_record};
use serde_json::json;

use super::*;

struct Forgery {
    project: Project,
    folder: String,
    log: Vec<Json>,
    verdict: Json,
}

impl Forgery {
    /// A forger with the machine in hand clears the journal too.
    fn of(project: Project, name: &str) -> Self {
        let folder = format!("results/{name}");
        let lines = project.remove(".foreword").lines(&format!("{folder}/log.jsonl"));
        let verdict = project.read(&format!("{folder}/verdict.json")).parse().unwrap();
        let log = lines.iter().map(|line| line.parse().unwrap()).collect();
        let mut forgery = Self { project, folder, log, verdict };
        forgery.audit().exits(0);
        forgery
    }

    fn event(&mut self, kind: &str) -> &mut Json {
        self.log.iter_mut().rfind(|event| event["event"] == kind).unwrap()
    }

    fn edit_rows(&self, arm: &str, mut edit: impl FnMut(&mut Json)) {
        let file = format!("{}/rows/main/{arm}.jsonl", self.folder);
        let line = |line: &String| {
            let mut row = line.parse().unwrap();
            edit(&mut row);
            serde_json_canonicalizer::to_string(&row).unwrap() + "\n"
        };
        self.project.write(&file, self.project.lines(&file).iter().map(line).collect::<String>());
    }

    fn seal(&mut self) {
        let (mut prev, mut cohort, mut taken) = (Json::Null, String::new(), BTreeMap::new());
        for (seq, event) in self.log.iter_mut().enumerate() {
            match event["event"].as_str().unwrap() {
                "opening" => cohort = event["cohort"].as_str().unwrap().into(),
                "rows" => {
                    let file = format!(
                        "{}/rows/{cohort}/{}.jsonl",
                        self.folder,
                        event["arm"].as_str().unwrap()
                    );
                    let (rows, start) = (self.project.lines(&file), taken.entry(file).or_insert(0));
                    let lines = *start..*start + event["lines"].as_u64().unwrap() as usize;
                    *start = lines.end;
                    event["rows"] =
                        json!(Digest::of_bytes((rows[lines].join("\n") + "\n").as_bytes()));
                }
                "verdict" => {
                    self.verdict["hashes"]["log"] = prev.clone();
                    for copied in ["outcome", "earlier_studies"] {
                        event[copied] = self.verdict[copied].clone();
                    }
                    event["verdict"] = json!(Digest::of(&self.verdict));
                }
                _ => {}
            }
            event.as_object_mut().unwrap().remove("hash");
            (event["seq"], event["prev"]) = (seq.into(), prev);
            prev = json!(Digest::of(event));
            event["hash"] = prev.clone();
        }
        let log: String = self.log.iter().map(|event| format!("{event}\n")).collect();
        self.project.write(&format!("{}/log.jsonl", self.folder), log);
        self.project.write(&format!("{}/verdict.json", self.folder), self.verdict.to_string());
    }

    /// Audits the forgery, once every hash in it is right.
    fn audit(&mut self) -> Ran {
        self.seal();
        if let Some(honest) = replay(read_record(&self.project.path(&self.folder)).unwrap()).verdict
        {
            self.verdict["hashes"] = json!(honest.hashes);
        }
        self.seal();
        self.project.audit().never_says("hash").never_says("panicked")
    }
}

fn failing() -> Project {
    let project = Project::with(&edited(STUDY, "shift = 30", "shift = -30"));
    project.run().exits(1);
    project
}

#[test]
fn an_outcome_or_a_bound_that_does_not_follow_from_the_rows() {
    let mut forgery = Forgery::of(failing(), "s");
    forgery.verdict["outcome"] = "pass".into();
    forgery.verdict["estimates"]["gain"]["lower"] = 1.5.into();
    let audit = forgery.audit().exits(7);
    assert_eq!(audit.finding("verdict.json", "outcome")["expected"], "fail");
    assert_eq!(audit.finding("log.jsonl", "outcome")["recorded"], "pass");
    assert_eq!(audit.finding("verdict.json", "estimates.gain.lower")["recorded"], 1.5);
    assert_eq!(audit.json()["records"][0]["outcome"], "fail");
}

#[test]
fn rows_that_do_not_give_the_verdict() {
    let mut forgery = Forgery::of(Project::finished(STUDY), "s");
    forgery.edit_rows("base", |row| row["score"] = (row["score"].as_f64().unwrap() + 64.0).into());
    assert_eq!(forgery.audit().exits(7).finding("verdict.json", "outcome")["expected"], "fail");
}

#[test]
fn a_blanked_score() {
    let mut forgery = Forgery::of(Project::finished(STUDY), "s");
    forgery.edit_rows("base", |row| {
        let is_blanked = row["seed"] == 2007 || row["seed"] == 2011;
        row["score"] = if is_blanked { Json::Null } else { row["score"].take() }
    });
    forgery
        .audit()
        .exits(7)
        .says("seed 2007 should have failed: score is missing")
        .says("seed 2011 should have failed");
}

#[test]
fn a_fault_in_a_later_row_of_a_unit() {
    let study =
        edited(&small_at(0), "sh arm.sh {seed} 5\"", "sh rows.sh {out}\"\nrow_id = \"step\"");
    let faults = [
        ("score", Json::Null, "score is missing"),
        ("step", json!(2), "two rows have step \"2\""),
        ("step", Json::Null, "a row has no step"),
    ];
    for (field, value, fault) in faults {
        let project = Project::with(&study);
        project.write("rows.sh", r#"printf '{"step": %s, "score": 1}\n' 1 2 3 > "$1""#);
        project.run().exits(0);
        let mut forgery = Forgery::of(project, "s");
        forgery.edit_rows("a", |row| {
            if row["seed"] == 1 && row["step"] == 3 {
                row[field] = value.clone();
            }
        });
        forgery.audit().exits(7).says(&format!("seed 1 should have failed: {fault}"));
    }
}

#[test]
fn a_floor_that_does_not_follow_from_the_pilot() {
    let mut forgery = Forgery::of(Project::finished(STUDY), "s");
    forgery.event("freeze")["plan"]["gate"]["estimates"]["gain"]["floor"] = 1.into();
    forgery.verdict["estimates"]["gain"]["floor"] = 1.into();
    assert_eq!(
        forgery.audit().exits(7).finding("log.jsonl", "plan.gate.estimates.gain.floor")["recorded"],
        1.0
    );
}

#[test]
fn a_gate_that_is_left_out() {
    let mut forgery = Forgery::of(Project::finished(STUDY), "s");
    forgery.event("freeze")["plan"].as_object_mut().unwrap().remove("gate");
    forgery.audit().exits(7).finding("log.jsonl", "plan.gate");
}

/// Amended after its confirm units were opened.
fn amended() -> Forgery {
    let project = Project::with(STUDY);
    project
        .write("arm.sh", format!("[ $1 != 2002 ] || [ -e mended ] || exit 1\n{ARM}"))
        .run()
        .exits(6);
    project
        .edit("prereg/s.toml", "Is new", "Is newer")
        .foreword("amend prereg/s.toml --reason title")
        .exits(0);
    project.write("mended", "").run().exits(0);
    Forgery::of(project, "s")
}

#[test]
fn an_amendment_that_changes_the_edition_of_the_methods() {
    let mut forgery = amended();
    forgery.event("amendment")["version"]["edition"] = "first".into();
    forgery.audit().exits(7).says("it changes the edition of the methods");
}

#[test]
fn a_gate_that_an_amendment_slips_in() {
    let mut forgery = amended();
    forgery.event("amendment")["plan"]["gate"]["units_needed"] = 1.into();
    forgery.audit().exits(7).finding("log.jsonl", "plan.gate.units_needed");
}

#[test]
fn a_study_that_check_would_refuse() {
    let mut forgery = Forgery::of(Project::finished(STUDY), "s");
    forgery.event("draft")["text"] = edited(STUDY, "target_effect = 25", "").into();
    forgery.audit().exits(7).says("its study is one that `check` refuses");
}

#[test]
fn an_earlier_failure_that_is_dropped_or_dressed_up() {
    let project = failing();
    project.attempt("t", &headed("supersedes = \"s\"", &study_at(3000))).exits(0);
    let mut forgery = Forgery::of(project, "t");
    forgery.verdict["earlier_studies"][0]["outcome"] = "pass".into();
    assert_eq!(
        forgery.audit().exits(7).finding("verdict.json", "earlier_studies.0.outcome")["expected"],
        "fail"
    );
    forgery.verdict["earlier_studies"] = json!([]);
    forgery.audit().exits(7).says("`s` (fail)").finding("log.jsonl", "earlier_studies");
}

#[test]
fn a_requirement_that_was_never_met() {
    let project = Project::finished(&small_at(1000));
    project.attempt("t", &headed("requires = \"s\"", &small_at(2000))).exits(0);
    project.remove(".foreword").remove("results/s").audit().exits(7).says("requires `s`");
}

#[test]
fn reworded_prose_is_pointed_out() {
    let mut forgery = Forgery::of(failing(), "s");
    forgery.verdict["hypotheses"]["ahead"]["reason"] = "It all but passed.".into();
    forgery.audit().exits(0).says("hypotheses.ahead.reason is worded differently now");
}

#[test]
fn a_listed_seed_that_is_opened_before_the_gate_admits_it() {
    let seeds = Vec::from_iter((0..48).map(|position| 2000 + position * 37 % 101));
    let pilot = "[cohorts.pilot]\nrole = \"pilot\"\nseeds = { start = 1000, count = 16 }";
    let study =
        edited(&edited(STUDY, pilot, ""), "{ start = 2000, count = 48 }", &format!("{seeds:?}"));
    let mut forgery = Forgery::of(Project::finished(&study), "s");
    let first = forgery.log.iter_mut().find(|event| event["event"] == "attempts").unwrap();
    let (_, handed) = first["arms"].as_object_mut().unwrap().iter_mut().next().unwrap();
    let stretches = handed["seeds"].as_array_mut().unwrap();
    stretches.push(json!({ "start": seeds[47], "count": 1 }));
    stretches.sort_by_key(|stretch| stretch["start"].as_u64());
    forgery.audit().exits(7).says("it opens units that the gate has not admitted");
}
