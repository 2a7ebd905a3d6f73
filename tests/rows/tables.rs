use foreword::{
    rows::{MAX_FILE_BYTES, MAX_LINE_BYTES, locate, read_result, unit_id, unit_kind},
    value::{UnitId, UnitKind::*, Value},
};

use super::*;

#[test]
fn every_way_of_saving_gives_the_same_scores() {
    let saved = [
        "seed,score\n1,0.5\n2,-1200\n",
        "seed,score\n1,0.5\n2,-1200",
        "\u{feff}seed;score\r\n1;0,5\r\n2;-1200\r\n",
        "seed,score\r1,0.5\r2,-1200\r",
        "seed\tscore\n1\t0.5\n2\t-1 200\n",
        "seed|score\n1|0.5\n2|−1200\n",
        " Seed , SCORE \n 1 , 0.5\n 2 , -1200\n",
        "\"seed\", \"score\"\n\"1\", \"0.5\"\n\"2\", \"-1200\"\n",
        "score by seed\n\nseed;score\n1,0;0,5\n2,0;-1.200,00\n",
        "seed,42\nseed,score\n1,0.5\n2,-1200\n",
        "sep=;\nseed;score\n1;0.5\n2;-1.2e3\n",
        "#{\"t_start\": 1.5, \"env\": \"x\"}\nseed,score\r\n1,0.5\r\n\n# again\n2,-1200\n",
        "# seed,score\n1,0.5\n2,-1200\n",
        "seed,score,\n1,0.5,\n,,\n  \n2,-1200,\n",
        "seed,score\n----,-----\n1,0.5\nseed,score\n2,-1200\n",
        "seed,score\n0x1,\"0,5\"\n2.0,\"-1,200.0\"\n",
        ",seed,score,note\n0,1,0.5,\"a,b\"\n1,2,-1200,\"two\nlines\"\n",
        "seed,note,note,score\n1,a,b,0.5\n2,c,d,-1200\n",
        "seed,Score,score\n1,9,0.5\n2,9,-1200\n",
    ];
    for text in saved {
        assert_eq!(scores(text).as_deref(), Ok("1=0.5 2=-1200"), "{text:?}");
    }
    let utf16 = "\u{feff}seed\tscore\r\n1\t0.5\r\n".encode_utf16();
    let little: Vec<_> = utf16.clone().flat_map(u16::to_le_bytes).collect();
    assert_eq!(scores(&little).unwrap(), "1=0.5");
    assert_eq!(scores(utf16.flat_map(u16::to_be_bytes).collect::<Vec<_>>()).unwrap(), "1=0.5");
    assert_refused(scores(&little[2..]), &["UTF-16"]);
}

#[test]
fn cells_of_pandas_and_r_keep_their_meaning() {
    let text =
        "\"\",\"seed\",\"score\",\"ok\"\n\"1\",1e+05,NA,TRUE\n\"2\",7.0,Inf,False\n\"3\",8,,nan\n";
    let expected = [
        r#"seed 100000 [{"ok":true,"score":null}]"#,
        r#"seed 7 [{"ok":false,"score":"Infinity"}]"#,
        r#"seed 8 [{"ok":"NaN","score":null}]"#,
    ];
    assert_eq!(units(text, &reading(&["score", "ok"]), Seed).unwrap(), expected);
}

#[test]
fn long_integers_keep_every_digit() {
    let long = "9".repeat(50);
    let text = format!("seed,score\n1,9007199254740993\n2,{long}\n");
    assert_eq!(scores(text).unwrap(), format!("1=\"9007199254740993\" 2=\"{long}\""));
}

#[test]
fn a_doubtful_number_needs_the_rest_of_the_file_to_settle_it() {
    assert_eq!(scores("seed;score\n1;1,234\n2;0,5\n").unwrap(), "1=1.234 2=0.5");
    assert_eq!(scores("seed;score\n1;1.234\n2;0.5\n").unwrap(), "1=1.234 2=0.5");
    assert_eq!(scores("seed,score\n1,1.234\n2,7\n").unwrap(), "1=1.234 2=7");
    for text in [
        "seed;score\n1;7\n2;1,234\n",
        "seed;score\n1;7\n2;1.234\n",
        "seed;score\n1;0,5\n2;1.234\n",
        "seed,score\n1,0.5\n2,\"1,234\"\n",
        "seed\tscore\n1\t1.234.567\n2\t1.234\n",
        "seed\tscore\n1\t1,234,567\n2\t1,234\n",
        "seed,score\n1,5\n2.000,5\n",
    ] {
        assert_refused(scores(text), &["out:3:", "thousands separator"]);
    }
}

#[test]
fn columns_never_shift() {
    assert_refused(
        scores("seed,score\n1,5\n2,1,234\n"),
        &["out:3:", "3 cells under a header of 2"],
    );
    assert_refused(scores("seed,score,note\n1,1,234,\n"), &["out:2:", "4 cells"]);
    assert_refused(scores("seed,score,\n1,0,5\n"), &["out:2:", "3 cells"]);
    assert_refused(scores("seed,score\nr1,1,5\n"), &["out:2:", "row.names"]);
    assert_refused(scores("\"seed\" \"score\"\n\"1\" 7 0.3\n"), &["out:1:", "spaces separate"]);
    assert_refused(scores("seed  score x y\n1 2 3  4\n"), &["out:1:", "spaces"]);
    assert_refused(scores("seed,score,score\n,mean,std\n1,2,3\n"), &["out:1:", "one header row"]);
    assert_refused(scores("seed,Score,SCORE\n1,2,3\n"), &["out:1:", "more than one column"]);
}

#[test]
fn a_file_that_was_cut_short_is_refused() {
    assert_refused(scores("seed,score,moves\n1,5,9\n2,3"), &["out:3:", "cut short"]);
    assert_refused(scores("seed,score,note\n1,5,\"a\n2,3,b\n"), &["out:2:", "never closed"]);
    assert_refused(scores("\n\n"), &["holds no rows"]);
}

#[test]
fn errors_name_the_line_that_an_editor_shows() {
    for end in ["\n", "\r\n", "\r"] {
        let text = "Title\n\nseed,score,note\n1,5,\"a\nb\"\n\n\n,6,\"c\nd\"\n".replace('\n', end);
        assert_refused(scores(text), &["out:8:", "the seed is empty"]);
    }
}

#[test]
fn a_summary_row_is_never_a_unit() {
    assert_refused(scores("seed,score\n1,5\nTotal,5\n"), &["out:3:", "\"Total\""]);
    let text = "item,score\na,5\nb,6\nTotal,11\n";
    assert_refused(scores_by(Item, text), &["out:4:", "summary"]);
    assert_refused(scores_by(Repetition, text), &["out:4:", "summary"]);
    let without = Reading { filter: filter("item != \"Total\""), ..reading(&["score"]) };
    assert_eq!(units(text, &without, Item).unwrap().len(), 2);
    assert_eq!(scores_by(Repetition, "pooling,score\nmean,5\nmean,6\n").unwrap(), "0=5 1=6");
}

#[test]
fn repetitions_keep_their_places() {
    assert_eq!(scores_by(Repetition, "score\n5\n\"\"\n\n7\n").unwrap(), "0=5 1=null 2=7");
    assert_eq!(scores_by(Repetition, "score,t\n5,1\n,\n").unwrap(), "0=5");
    assert_refused(scores_by(Repetition, "score,t\n5,1\n,\n7,1\n"), &["out:3:", "empty row"]);
    assert_refused(scores_by(Repetition, "score,t\nms,s\n7,1\n"), &["out:2:", "second header"]);
    let only_b = Reading { filter: filter("agent == \"b\""), ..reading(&["wall time"]) };
    let read = units("agent,wall time\na,1\nb,2\na,3\nb,4\n", &only_b, Repetition).unwrap();
    assert_eq!(read, [r#"repetition 0 [{"wall time":2}]"#, r#"repetition 1 [{"wall time":4}]"#]);
    assert_eq!(units("wall time\n1\n2\n", &reading(&["wall time"]), Repetition).unwrap().len(), 2);
}

#[test]
fn an_item_keeps_its_text() {
    let text = "item,score\n007,1\n7,2\n1e3,3\nNA,4\n#5,5\n";
    assert_eq!(scores_by(Item, text).unwrap(), "007=1 7=2 1e3=3 NA=4 #5=5");
    assert_refused(scores_by(Item, b"item,score\ncaf\xe9,1\n"), &["out:2:", "not UTF-8"]);
    assert_eq!(scores(b"seed,score,note\n1,2,caf\xe9\n").unwrap(), "1=2");
}

#[test]
fn a_repeated_unit_names_both_lines() {
    let text = "seed,epoch,score\n2,1,5\n1,1,6\n2,2,7\n";
    assert_refused(scores(text), &["out:4:", "seed 2 is also on line 2", "row_id", "where"]);
    let by_epoch = Reading { row_id: names(&["epoch"]), ..reading(&["score"]) };
    let expected = [
        r#"seed 2 [{"epoch":1,"score":5},{"epoch":2,"score":7}]"#,
        r#"seed 1 [{"epoch":1,"score":6}]"#,
    ];
    assert_eq!(units(text, &by_epoch, Seed).unwrap(), expected);
    assert_refused(
        units(format!("{text}2,1.0,8\n"), &by_epoch, Seed),
        &["out:5:", "epoch", "line 2"],
    );
}

#[test]
fn units_outside_the_cohort_are_not_examined() {
    let text = "seed,score\n1,\"1,234\"\n1,x\n2,5\n";
    let wanted = |unit: &UnitId| *unit == UnitId::Seed(2);
    let read =
        with_file("a.csv", text, |path| read_units(path, &reading(&["score"]), Seed, &wanted));
    assert_eq!(json(&read.unwrap()), r#"[[{"seed":2},[{"score":5}]]]"#);
}

#[test]
fn a_missing_column_lists_those_there_are() {
    assert_refused(scores("seed,points\n1,5\n"), &["out:1:", "\"score\"", "\"seed\", \"points\""]);
    let filtered = Reading { filter: filter("agent == 1"), ..reading(&[]) };
    assert_refused(units("seed,points\n1,5\n", &filtered, Seed), &["no column \"agent\""]);
}

#[test]
fn a_unit_may_report_a_table() {
    let reading = Reading { keep_others: true, ..reading(&["score"]) };
    let text = format!("seed,Score,gpus,log\n7,1,\"0,1\",{}\n7,2,0,ok\n", "x".repeat(257));
    let rows = with_file("out.json", text, |path| read_result(path, &reading, Seed)).unwrap();
    assert_eq!(json(&rows), r#"[{"gpus":"0,1","score":1},{"gpus":0,"log":"ok","score":2}]"#);
    assert_refused(
        with_file("out", "score\n", |path| read_result(path, &reading, Seed)),
        &["no rows"],
    );
}

#[test]
fn seeds_are_whole_and_exact() {
    let seed = |value: Value| unit_id(&value, Seed);
    for (text, number) in [("7", 7), ("7.0", 7), ("1e+05", 100_000), ("0xa51d1000", 0xa51d_1000)] {
        assert_eq!(seed(text.into()), Ok(UnitId::Seed(number)));
    }
    assert_eq!(seed("9007199254740991".into()), Ok(UnitId::Seed((1 << 53) - 1)));
    for text in ["9007199254740992", "0x20000000000001", "", "7.5", "-1", "NaN", "inf", "x"] {
        assert!(seed(text.into()).is_err(), "{text}");
    }
    assert!(seed(Value::Bool(true)).is_err());
    assert_refused(scores("seed,score\n9007199254740992.0,1\n"), &["out:2:", "2^53-1"]);
}

#[test]
fn the_id_column_decides_the_kind() {
    let kind = |text: &str, id: Option<&str>| {
        let reading = Reading { id: id.map(Name::from), ..reading(&["score"]) };
        with_file("out", text, |path| unit_kind(path, &reading)).unwrap()
    };
    assert_eq!(kind("Seed,item,score\n1,a,2\n", None), Seed);
    assert_eq!(kind("seed,item,score\n1,a,2\n", Some("item")), Item);
    assert_eq!(kind("{\"item\": 1, \"score\": 2}\n", None), Item);
    assert_eq!(kind("{\"seed\": 1, \"rows\": [{\"score\": 2}]}\n", None), Seed);
    assert_eq!(kind("seed,42\nvaried,score,t\nseed,2,1\n", None), Repetition);
}

#[test]
fn a_glob_must_match_one_file() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    std::fs::create_dir_all(root.join("logs/deep")).unwrap();
    for name in ["logs/a_1.csv", "logs/a_2.csv", "logs/deep/b[1].csv", "logs/deep/.b.csv"] {
        std::fs::write(root.join(name), "").unwrap();
    }
    for pattern in ["logs/deep/b[1].csv", "./**/b*.csv", "*/d???/*.{csv,tsv}"] {
        assert_eq!(locate(root, pattern).unwrap(), root.join("logs/deep/b[1].csv"));
    }
    assert!(locate(root, "logs/c*.csv").unwrap_err().is_missing());
    let several = locate(root, "logs/a_*").unwrap_err();
    assert!(
        !several.is_missing() && several.to_string().contains(r#""logs/a_1.csv", "logs/a_2.csv""#)
    );
    let absent = shown(&root.join("logs/c.csv"), &reading(&[]), Seed).unwrap_err();
    assert!(absent.is_missing());
    assert!(absent.relative_to(Path::new("/elsewhere")).to_string().starts_with("c.csv: "));
}

#[test]
fn input_past_a_limit_is_refused() {
    let long = "x".repeat(MAX_LINE_BYTES + (1 << 20));
    assert_refused(scores(format!("{{\"seed\": 1, \"score\": 2}}\n{long}")), &["out:2:", "64 MiB"]);
    assert_refused(scores(format!("seed,score\n1,2\n2,\"{long}")), &["out:3:", "64 MiB"]);
    let sparse = with_file("out", "", |path| {
        std::fs::File::create(path).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
        shown(path, &reading(&[]), Seed)
    });
    assert_refused(sparse, &["16 GiB"]);
}
