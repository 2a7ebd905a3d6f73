use foreword::{rows::read_result, value::UnitKind::*};

use super::*;

#[test]
fn every_layout_gives_the_same_scores() {
    let (one, two) = (r#"{"seed": 1, "score": 0.5}"#, r#"{"score": -12e2, " SEED": "2"}"#);
    let laid_out = [
        format!("{one}\n{two}\n"),
        format!("\u{feff}# note\r\n{one}\r\n\r\n{two}"),
        format!("[{one}, {two}]"),
        format!("[\n{one},\n{two}\n]\n"),
        format!("{one}\n{two}\n").replace(", ", ",\n"),
        format!("{{\"rows\": [{one}, {two}], \"seed\": 9, \"score\": 9}}"),
        format!("{{\"rows\": [{one}\n,{two}\n]}}"),
        "{\"rows\": [{\"score\": 0.5}], \"seed\": 1}\n{\"seed\": 2, \"rows\": 7, \"score\": -1200}"
            .into(),
    ];
    for text in laid_out {
        assert_eq!(scores(&text).as_deref(), Ok("1=0.5 2=-1200"), "{text}");
    }
}

#[test]
fn numbers_that_are_not_finite_are_values() {
    let rows = [
        r#"{"seed": 1, "score": NaN}"#,
        r#"{"seed": 2, "score": -Infinity}"#,
        r#"{"seed": 3, "score": 1e-07, "loss": [NaN, Infinity, -nan]}"#,
        r#"{"seed": 4, "note": "a \" NaN \\", "score": inf}"#,
        r#"{"seed": 5, "score": 1e999}"#,
        r#"{"seed": 6, "score": 340282366920938463463374607431768211455}"#,
    ];
    let expected = r#"1="NaN" 2="-Infinity" 3=1e-7 4="Infinity" 5="Infinity" 6="340282366920938463463374607431768211455""#;
    assert_eq!(scores(rows.join("\n")).unwrap(), expected);
    assert_eq!(scores(format!("[{}]", rows.join(","))).unwrap(), expected);
}

#[test]
fn a_sample_with_no_score_stays_among_the_units() {
    let log = r#"{"log": {"samples": [
        {"id": "q1", "epoch": 1, "scores": {"match": {"value": "C"}}},
        {"id": 16, "epoch": 1, "scores": null},
        {"id": "q1", "epoch": 2, "scores": {"match": {"value": "I"}}}
    ]}, "status": "success"}"#;
    let reading = Reading {
        id: Some("id".into()),
        row_id: names(&["epoch"]),
        rows: Some("log.samples".into()),
        filter: filter("status == \"success\""),
        ..reading(&["scores.match.value"])
    };
    let expected = [
        r#"item "q1" [{"epoch":1,"scores.match.value":"C"},{"epoch":2,"scores.match.value":"I"}]"#,
        r#"item "16" [{"epoch":1}]"#,
    ];
    assert_eq!(units(log, &reading, Item).unwrap(), expected);

    let repeated = Reading { row_id: Vec::new(), ..reading.clone() };
    assert_refused(units(log, &repeated, Item), &["out:4:", "also on line 2"]);
    let elsewhere = Reading { rows: Some("samples".into()), ..reading.clone() };
    assert_refused(units(log, &elsewhere, Item), &["no list of rows", "\"log\", \"status\""]);
    assert_refused(units(log, &Reading { rows: None, ..reading }, Item), &["no column", "`rows`"]);
}

#[test]
fn a_top_level_score_never_stands_in_for_a_missing_one() {
    let text = r#"{"score": 0.9, "rows": [{"seed": 1, "score": 0.9}, {"seed": 2}]}"#;
    assert_eq!(scores(text).unwrap(), "1=0.9 2=null");
}

#[test]
fn paths_reach_into_objects_and_lists() {
    let text =
        r#"{"doc": {"id": 16.0}, "resps": [["a", "b"]], "val.loss": 1, "acc,none": 2, "n": 3}"#;
    let fields = ["resps.0.1", "resps[0][0]", "val.loss", "acc,none", "n"];
    let reading =
        Reading { id: Some("doc.id".into()), optional: names(&["N"]), ..reading(&fields) };
    let expected =
        r#"item "16" [{"acc,none":2,"n":3,"resps.0.1":"b","resps[0][0]":"a","val.loss":1}]"#;
    assert_eq!(units(text, &reading, Item).unwrap(), [expected]);
}

#[test]
fn where_chooses_among_an_item_s_rows() {
    let text = "{\"item\": 1, \"filter\": \"strict\", \"score\": 0}\n{\"item\": 1, \"filter\": \"loose\", \"score\": 1}\n";
    let strict = Reading { filter: filter("filter == \"strict\""), ..reading(&["score"]) };
    assert_eq!(units(text, &strict, Item).unwrap(), [r#"item "1" [{"score":0}]"#]);
    let other_shape = format!(r#"{text}{{"filter": "all", "score": [0, 1]}}"#);
    assert_eq!(units(other_shape, &strict, Item).unwrap().len(), 1);
    let undecided = format!(r#"{text}{{"item": 2, "filter": "strict", "filter": "loose"}}"#);
    assert_refused(units(undecided, &strict, Item), &["out:3:", "more than once"]);
}

#[test]
fn faults_name_their_line_and_cause() {
    let faults = [
        (r#"{"seed": 2, "score": 1, "score": 2}"#, "more than once"),
        (r#"{"seed": 2, "score": [1]}"#, "a list or an object"),
        (r#"{"seed": 9007199254740993, "score": 1}"#, "2^53-1"),
        (r#"{"score": 1}"#, "has no \"seed\""),
        (r#"{"seed": 2, "score": 1,5}"#, "not valid JSON"),
        ("17", "not a JSON object"),
    ];
    let good = r#"{"seed": 1, "score": 1, "x": 1, "x": 2}"#;
    for (row, cause) in faults {
        assert_refused(scores(format!("{good}\n\n{row}\n")), &["out:3:", cause]);
        assert_refused(scores(format!("[\n{good},\n{row}]")), &["out:3:", cause]);
    }
    assert_refused(
        scores(format!("{good}\n{{\"seed\": 2, \"score\": 1")),
        &["out:2:", "cut short"],
    );
    assert_refused(
        scores(format!("[{good},\n{good}").replacen('1', "2", 1)),
        &["out:2:", "cut short"],
    );
    assert_refused(scores("{'seed': 1, 'score': np.float64(0.5)}\n"), &["out:1:", "json.dumps"]);
    assert_refused(scores("[{'seed': 1}]\n"), &["out:1:", "json.dumps"]);
    assert_refused(
        scores("{\"seed\": 1, \"points\": 1}\n"),
        &["\"score\"", "\"seed\", \"points\""],
    );
    assert_refused(scores_by(Item, b"{\"item\": \"\xe9\", \"score\": 1}\n"), &["out:1:", "UTF-8"]);
    let banner =
        with_file("a.jsonl", format!("loading\n{good}\n"), |path| shown(path, &reading(&[]), Seed));
    assert_refused(banner, &["a.jsonl:1:", "log lines"]);
}

#[test]
fn a_long_document_on_one_line_is_read_whole() {
    let rows: Vec<_> =
        (0..20_000).map(|seed| format!("{{\"seed\":{seed},\"score\":NaN}}")).collect();
    let read = scores(format!("{{\"rows\":[{}]}}", rows.join(","))).unwrap();
    assert_eq!(read.matches("=\"NaN\"").count(), 20_000);
}

#[test]
fn a_unit_may_report_an_object_on_many_lines() {
    let reading = Reading { keep_others: true, ..reading(&["score"]) };
    let result = |text: &str| with_file("out", text, |path| read_result(path, &reading, Seed));
    assert_eq!(json(&result("{\n \"score\": 1,\n \"deep\": {}\n}\n").unwrap()), r#"[{"score":1}]"#);
    let rows = result("{\n\"rows\": [{\"score\": 1}, {\"score\": 2}],\n\"moves\": 9}").unwrap();
    assert_eq!(json(&rows), r#"[{"moves":9,"score":1},{"moves":9,"score":2}]"#);
    assert_refused(result("{\"rows\": []}"), &["no rows"]);
}
