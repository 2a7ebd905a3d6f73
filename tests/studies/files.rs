//! Files of results as other programs write them. Each case has a small file of its own kind, and
//! is also run on the file that the real program wrote.

use crate::{
    common::{Project, real_data},
    verdict,
};

enum Expect {
    /// The value of the estimate.
    Value(f64),
    Exit(i32, &'static str),
}
use Expect::*;

/// A file's name, its stand-in, and for each cohort and estimate what must come of it.
type Case = (&'static str, &'static str, &'static [(&'static str, &'static str, Expect)]);

const SUM: &str = "sum(a.score) + 10 * count(a.ok)";
const PANDAS: &[(&str, &str, Expect)] = &[
    ("seeds = [1]", SUM, Value(10.5)),
    ("seeds = [1, 2]", SUM, Exit(6, "seed 2: score is missing")),
    ("seeds = [3]", SUM, Exit(6, "seed 3: score is Infinity")),
];
const R: &[(&str, &str, Expect)] = &[
    ("seeds = [100000]", SUM, Value(10.3)),
    ("seeds = [200000]", SUM, Exit(6, "seed 200000: score is missing")),
    ("seeds = [2770145280]", SUM, Exit(6, "seed 2770145280: score is Infinity")),
];
const INSPECT: &str = "sum(a.right)";
const CASES: &[Case] = &[
    (
        "pandas_default.csv",
        ",seed,ok,note,score\n0,1,True,\"x,y\",0.5\n1,2,False,\"up\ndown\",\n2,3,True,,inf\n",
        PANDAS,
    ),
    (
        "pandas_utf8sig_semicolon.csv",
        "\u{feff}seed;ok;score\r\n1;True;0,5\r\n2;False;\r\n3;True;inf\r\n",
        PANDAS,
    ),
    (
        "pandas_seed_float.csv",
        "seed,score\n9007199254740994.0,4\n7.0,3\n",
        &[("seeds = [7]", "sum(a.score)", Exit(2, ".csv:2"))],
    ),
    (
        "r_write_csv.csv",
        "\"\",\"ok\",\"seed\",\"score\"\n\"a\",TRUE,1e+05,0.3\n\"b\",TRUE,2e+05,NA\n\"c\",TRUE,2770145280,Inf\n",
        R,
    ),
    (
        "r_write_csv2.csv",
        "\"\";\"ok\";\"seed\";\"score\"\n\"a\";TRUE;1e+05;0,3\n\"b\";TRUE;2e+05;NA\n\"c\";TRUE;2770145280;Inf\n",
        R,
    ),
    (
        "r_write_table.txt",
        "\"ok\" \"seed\" \"score\"\n\"a\" TRUE 1e+05 0.3\n",
        &[("seeds = [100000]", SUM, Exit(2, "spaces"))],
    ),
    (
        "pandas_multiheader.csv",
        ",score,score\n,min,max\nkind,,\nx,1,2\n",
        &[("count = 1", "sum(a.score)", Exit(2, "score"))],
    ),
    (
        "python_dumps.jsonl",
        "{\"seed\": 9007199254740995, \"score\": 1}\n{\"seed\": 5, \"score\": 2}\n",
        &[("seeds = [5]", "sum(a.score)", Exit(2, ".jsonl:1"))],
    ),
    (
        "python_print.txt",
        "{'seed': 1, 'ok': False, 'score': 2}\n",
        &[("seeds = [1]", SUM, Exit(2, "json.dumps"))],
    ),
    (
        "inspect_epochs_with_errors.json",
        r#"{"samples": [{"id": "q1", "epoch": 1, "scores": {"includes": {"value": "C"}}}, {"id": "q1", "epoch": 2, "scores": {"includes": {"value": "C"}}},
            {"id": "q3", "epoch": 1, "scores": {}}, {"id": "q3", "epoch": 2}]}"#,
        &[
            ("items = ['q1']", INSPECT, Value(2.0)),
            (
                "items = ['q1', 'q3']",
                INSPECT,
                Exit(6, "item \"q3\": scores.includes.value is missing"),
            ),
        ],
    ),
];

fn try_file(name: &str, contents: &[u8], cohort: &str, value: &str, expect: &Expect) {
    let keys = match value {
        INSPECT => {
            "rows = 'samples'\nid = 'id'\nrow_id = 'epoch'\n[metrics.right]\nfield = 'scores.includes.value'\nvalues = { C = 1, I = 0 }"
        }
        _ => "",
    };
    let project = Project::with(&format!(
        "format = 1\n[arms.a]\ndata = '{name}'\n{keys}\n[cohorts.main]\nrole = 'confirm'\n{cohort}\n[estimates.e]\nvalue = '{value}'\n"
    ));
    project.write(name, contents);
    match expect {
        Value(expected) => {
            assert_eq!(verdict(&project, 0)["estimates"]["e"]["value"], *expected, "{name}")
        }
        Exit(code, text) => drop(project.run().exits(*code).says(text)),
    }
}

fn try_cases(contents: impl Fn(&Case) -> Vec<u8>) {
    for case in CASES {
        case.2.iter().for_each(|(cohort, value, expect)| {
            try_file(case.0, &contents(case), cohort, value, expect)
        });
    }
}

#[test]
fn each_kind_of_file_gives_its_values_or_names_its_fault() {
    try_cases(|case| case.1.into());
}

#[test]
#[ignore = "needs FOREWORD_REAL_DATA"]
fn so_does_each_file_that_the_real_programs_wrote() {
    try_cases(|case| std::fs::read(real_data().join("shapes").join(case.0)).unwrap());
    let dumps = std::fs::read(real_data().join("shapes/python_dumps.jsonl")).unwrap();
    try_file("a.jsonl", &dumps, "count = 1", "sum(a.score)", &Exit(6, "score is NaN"));
}

#[test]
fn whole_floats_are_seeds_and_a_bare_nan_matters_only_where_it_is_read() {
    try_file(
        "a.csv",
        b"seed,score\n7.0,3\n0x10,4\n",
        "seeds = [7, 16]",
        "sum(a.score)",
        &Value(7.0),
    );
    try_file(
        "a.csv",
        b"seed,score\n7.0,3\n,4\n",
        "seeds = [7]",
        "sum(a.score)",
        &Exit(2, "a.csv:3"),
    );
    let lines = b"{\"seed\": 1, \"score\": NaN}\n{\"seed\": \"2\", \"score\": \"0.5\", \"ok\": \"True\", \"loss\": NaN}\n";
    try_file("a.jsonl", lines, "seeds = [1]", "sum(a.score)", &Exit(6, "seed 1: score is NaN"));
    try_file("a.jsonl", lines, "seeds = [2]", SUM, &Value(10.5));
    try_file(
        "a.csv",
        b"seed,score\n7,12 ms\n",
        "seeds = [7]",
        "sum(a.score)",
        &Exit(6, "not a number"),
    );
}

#[test]
fn a_file_as_a_spreadsheet_saves_it_has_the_clean_files_hash() {
    let hash = |contents: &str| {
        let project = crate::of_table(contents, "[estimates.e]\nvalue = 'mean(a.score)'\n");
        verdict(&project, 0)["hashes"]["rows"].clone()
    };
    let saved =
        "\u{feff}Results of Tuesday;;\r\nSeed;Score;Note\r\n2;2,25;x\r\n;;\r\n1;1,5;\r\n\r\n";
    assert_eq!(hash(saved), hash("seed,score\n1,1.5\n2,2.25\n"));
}
