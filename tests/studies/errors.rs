//! Mistakes in a study file, and what a reviewer says of a design.

use crate::common::{Project, STUDY, edited};

#[test]
fn each_mistake_is_named_at_its_line_with_a_mend() {
    let pass = "lower(gain) > 0";
    let deep = format!("{}1{} > 0", "(".repeat(5000), ")".repeat(5000));
    let long = vec![pass; 5000].join(" and ");
    let chain = format!("point(gain){} > 0", " + 1".repeat(3000));
    let mistakes = [
        ("target_effect", "target_efect", 23, "did you mean `target_effect`"),
        ("role = \"pilot\"", "role = \"pilto\"", 14, "did you mean `pilot`"),
        ("format = 1", "format = 2", 1, "must be 1"),
        ("format = 1", "", 1, "format = 1"),
        ("target_effect = 25", "target_effect = nan", 23, "finite"),
        ("target_effect = 25", "target_effect = \"25\"", 23, "expected a number"),
        ("target_effect = 25", "target_effect = -25", 23, "passing side"),
        ("target_effect = 25", "", 27, "needs a `target_effect`"),
        ("start = 2000", "start = 9007199254740992", 19, "2^53"),
        ("start = 2000", "start = 9007199254740990", 17, "2^53"),
        ("start = 2000", "strat = 2000", 19, "start = 1000"),
        ("count = 48", "count = 1_000_000_000_000", 17, "limit"),
        ("count = 48", "count = 10", 27, "method = \"t\""),
        ("count = 16", "count = 2", 13, "at least 3"),
        ("{ start = 2000, count = 48 }", "[1, 2, 2]", 17, "twice"),
        ("{seed} {shift}", "{seed} {shift} | tee log", 5, "[\"sh\", \"-c\""),
        ("{seed} {shift}", "{seed}", 8, "nothing uses the param `shift`"),
        ("{seed} {shift}", "{item} {shift}", 5, "nothing fills `{item}`"),
        ("[run]", "[run]\ntimeout = \"soon\"", 5, "90s"),
        ("[run]", "[run]\non_failure = { score = { other = 0 } }", 5, "`score`"),
        ("[arms.new]", "[arms.\"../new\"]", 10, "cannot be used as a name"),
        ("new.score -", "nwe.score -", 22, "did you mean `new`"),
        ("mean(", "meen(", 22, "did you mean `mean`"),
        ("mean(new.score - base.score)", "new.score - base.score", 22, "summarise it"),
        ("mean(new.score - base.score)", "gain + 1", 22, "defined by itself"),
        ("mean(new.score - base.score)", "max(new.score)", 27, "no bounds"),
        ("mean(new.score - base.score)", "quantile(new.score, 0.01)", 27, "use more units"),
        ("mean(new.score - base.score)", "mean(mean(new.score))", 22, "do not nest"),
        (pass, "gain > 0", 27, "`lower(gain) > 0`, or `point(gain) > 0`"),
        (pass, "0 > gain", 27, "`0 > upper(gain)`"),
        (pass, "upper(gain) > 0", 27, "write `lower(gain) > 0`"),
        (pass, "not lower(gain) > 0", 27, "wrong way round"),
        (pass, "lower(gain) > 0 and", 27, "ends where a value should follow"),
        (pass, "lower(gain > 0", 27, "never closed"),
        (pass, "lower(gain) = 0", 27, "`==`"),
        (pass, "lower(gain) > 5%", 27, "0.05"),
        (pass, "lower(gain) > upper(gain)", 27, "stand alone"),
        (pass, "lower(gain) > 9 and upper(gain) < 3", 27, "can never hold"),
        (pass, "point(gain) > 0 or point(gain) <= 0", 27, "always holds"),
        (pass, "count(new.ok) >= 0", 27, "always holds"),
        (pass, "at_least(3, half, lower(gain) > 0)", 27, "only 2 strata"),
        (pass, "every(hafl, lower(gain) > 0)", 27, "did you mean `half`"),
        (pass, &deep, 27, "nested more than 100"),
        (pass, &chain, 27, "nested more than 100"),
        (pass, &long, 27, "the limit is"),
        (
            "target_effect = 25",
            "target_effect = 25\ncovariate = \"base.score\"",
            24,
            "units_factor",
        ),
        ("{ shift = 0 }", "{ shift = 0 }\nunits_factor = 4", 9, "covariate"),
    ];
    let project = Project::with(STUDY);
    for (from, to, line, mend) in mistakes {
        project.write("prereg/s.toml", edited(STUDY, from, to));
        let error = project.run().exits(2).says(mend).json();
        assert_eq!(error["error"]["place"]["line"], line, "{to}: {error}");
    }
    assert!(!project.path("calls.log").exists() && !project.path("results").exists());
}

#[test]
fn a_fault_in_a_rule_is_underlined_through_escapes_and_line_breaks() {
    let project = Project::with(&format!(
        "{STUDY}[validity]\nnamed = \"\"\"\n  all(new.kind == \\\"x\\\") and\n  al(new.ok)\"\"\"\n"
    ));
    let error = project.run().exits(2).says("^^").json();
    assert_eq!(
        (&error["error"]["place"]["line"], &error["error"]["place"]["column"]),
        (&31.into(), &3.into())
    );
}

#[test]
fn check_notes_a_gap_an_overlap_and_a_confound() {
    let project = Project::with(&format!("{STUDY}fail = \"upper(gain) < 10\"\n"));
    project
        .foreword("check prereg/s.toml")
        .exits(0)
        .says("neither `pass` nor `fail`")
        .says("both `pass` and `fail`");
    project.write("prereg/s.toml", format!("{STUDY}fail = \"lower(gain) <= 0\"\n"));
    project.foreword("check prereg/s.toml").exits(0).never_says("neither").never_says("both");

    let study = edited(
        &edited(STUDY, "shift = 0", "shift = 0, cache = 1"),
        "shift = 30",
        "shift = 30, cache = 2",
    );
    project.write("prereg/s.toml", edited(&study, "{shift}", "{shift} {cache}"));
    project
        .foreword("check prereg/s.toml")
        .exits(0)
        .says("differ in more than one param: `cache`, `shift`");
    project.write(
        "prereg/s.toml",
        format!("{STUDY}given = \"mean(base.score) > 1\"\n[analysis]\nlooks = 3\n"),
    );
    project.foreword("check prereg/s.toml").exits(0).says("can never stop early");
}
