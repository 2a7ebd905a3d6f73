use foreword::{
    rows::{Line, Reported, parse_line},
    value::Value,
};

use super::*;

fn parse(line: &str) -> Line {
    let reading = Reading { keep_others: true, ..reading(&["score"]) };
    parse_line(line.as_bytes(), &reading, UnitKind::Seed)
}

#[track_caller]
fn reported(line: &str) -> Reported {
    match parse(line) {
        Line::Object(reported) => reported,
        other => panic!("{line:?} was read as {other:?}"),
    }
}

#[test]
fn a_row_carries_its_echo_and_its_short_scalars() {
    let line = format!(
        r#"{{"seed": 7, "score": NaN, "ok": true, "a": [1], "log": "{}"}}"#,
        "x".repeat(257)
    );
    let Reported { echo, rows, missing, flaw } = reported(&line);
    assert_eq!((echo, missing, flaw), (Some(Value::Number(7.0)), Vec::new(), None));
    assert_eq!(json(&rows), r#"[{"ok":true,"score":"NaN"}]"#);
}

#[test]
fn a_line_may_hold_many_rows() {
    let read = reported(r#"{"rows": [{"score": 1}, {"at": 2}], "seed": 7, "moves": 3}"#);
    assert_eq!(json(&read.rows), r#"[{"moves":3,"score":1},{"at":2,"moves":3}]"#);
    assert_eq!((read.echo, read.missing), (Some(Value::Number(7.0)), Vec::new()));
    assert_eq!(json(&reported(r#"{"rows": [1, 2], "score": 1}"#).rows), r#"[{"score":1}]"#);
}

#[test]
fn a_log_line_is_never_a_result() {
    for line in
        ["", "loading", "INFO {\"score\": 1}", "[{\"score\": 1}]", "{\"score\": 1} ok}", "{x}"]
    {
        assert_eq!(parse(line), Line::Log, "{line}");
    }
    assert_eq!(reported(r#"{"level": "info"}"#).missing, ["score"]);
    assert_eq!(parse("{'score': np.float64(0.5)}"), Line::PythonRepr);
}

#[test]
fn a_repeated_key_gives_no_number() {
    let read = reported(r#"{"score": 1, "score": 2}"#);
    assert_eq!(json(&read.rows), r#"[{"score":null}]"#);
    assert!(read.missing.is_empty() && read.flaw.unwrap().contains("more than once"));
}
