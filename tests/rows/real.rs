//! Files written by real tools. `FOREWORD_REAL_DATA` names their folder.

use std::path::PathBuf;

use foreword::{
    rows::{locate, read_items, unit_kind},
    value::{Row, UnitId, UnitKind::*},
};

use super::*;

fn real(pattern: &str) -> PathBuf {
    let folder = std::env::var("FOREWORD_REAL_DATA").expect("FOREWORD_REAL_DATA is not set");
    locate(Path::new(&folder), pattern).unwrap()
}

fn read(pattern: &str, reading: &Reading) -> Vec<(UnitId, Vec<Row>)> {
    let path = real(pattern);
    read_units(&path, reading, unit_kind(&path, reading).unwrap(), &|_| true).unwrap()
}

fn mean(units: &[(UnitId, Vec<Row>)], field: &str) -> f64 {
    let values = units.iter().map(|(_, rows)| rows[0].get(field).unwrap().as_number().unwrap());
    values.sum::<f64>() / units.len() as f64
}

#[test]
#[ignore = "needs FOREWORD_REAL_DATA"]
fn tables_of_pandas_and_r() {
    let shape = |name: &str| scores(std::fs::read(real(&format!("shapes/{name}"))).unwrap());
    for name in ["pandas_default.csv", "pandas_utf8sig_semicolon.csv"] {
        assert_eq!(shape(name).unwrap(), r#"1=0.5 2=null 3="Infinity""#);
    }
    for name in ["r_write_csv.csv", "r_write_csv2.csv"] {
        assert_eq!(shape(name).unwrap(), r#"100000=0.3 200000=null 2770145280="Infinity""#);
    }
    assert_refused(shape("pandas_seed_float.csv"), &[":2:", "2^53-1"]);
    assert_refused(shape("pandas_multiheader.csv"), &[":1:", "one header row"]);
    assert_refused(shape("r_write_table.txt"), &[":1:", "spaces"]);
    assert_refused(shape("python_print.txt"), &[":1:", "json.dumps"]);
    assert_refused(shape("node_stringify.jsonl"), &[":1:", "2^53-1"]);
    assert_refused(shape("python_dumps.jsonl"), &[":1:", "2^53-1"]);
    let in_order = scores_by(Repetition, std::fs::read(real("shapes/python_dumps.jsonl")).unwrap());
    assert_eq!(in_order.unwrap(), r#"0="NaN" 1="Infinity" 2="-Infinity" 3=null 4=1e-7 5="0.1""#);
}

#[test]
#[ignore = "needs FOREWORD_REAL_DATA"]
fn logs_of_inspect_and_lm_eval() {
    let field = "scores.includes.value";
    let inspect = Reading {
        id: Some("id".into()),
        row_id: names(&["epoch"]),
        rows: Some("samples".into()),
        ..reading(&[field])
    };
    let units = read("shapes/inspect_*.json", &inspect);
    let grades: Vec<_> =
        units.iter().flat_map(|(_, rows)| rows).map(|row| row.get(field)).collect();
    assert_eq!(json(&grades), r#"["C","C","C","I",null,null]"#);

    let strict = filter("filter == \"strict-match\"");
    let lm_eval =
        Reading { id: Some("doc_id".into()), filter: strict, ..reading(&["exact_match"]) };
    let units = read("lm-eval/base/samples_gsm8k_*.jsonl", &lm_eval);
    assert_eq!((&units[0].0, mean(&units, "exact_match")), (&UnitId::Item("16".into()), 2.0 / 3.0));
}

#[test]
#[ignore = "needs FOREWORD_REAL_DATA"]
fn published_means_are_reproduced() {
    let games = read("drop7/d4s7.csv", &reading(&["score"]));
    assert_eq!((&games[0].0, mean(&games, "score")), (&UnitId::Seed(0xa51d_1000), 398_498.234_375));
    for (agent, published) in [("sac", -156.995), ("td3", -151.855)] {
        let episodes = read(&format!("sb3-zoo/{agent}-*.csv"), &reading(&["r"]));
        assert_eq!(episodes.len(), 750);
        assert!((mean(&episodes, "r") - published).abs() < 5e-4);
    }
}

#[test]
#[ignore = "needs FOREWORD_REAL_DATA"]
fn one_agent_is_taken_from_the_atari_table() {
    let dqn = Reading {
        id: Some("game".into()),
        row_id: names(&["run"]),
        filter: filter("agent == \"DQN\""),
        ..reading(&["score"])
    };
    let runs: Vec<_> =
        read("atari/final_scores.csv", &dqn).iter().map(|(_, rows)| rows.len()).collect();
    assert_eq!(runs, [5; 60]);
    let games = read_items(&real("atari/human_random.csv"), None).unwrap();
    assert_eq!(
        (games.len(), json(&games[0])),
        (55, r#"["alien",{"human":7127.7,"random":227.8}]"#.into())
    );
}
