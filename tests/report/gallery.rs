//! A real project in each state that a report can show.

use std::fmt::Write;

use crate::common::{ARM, Project, STUDY, edited};

pub const MARKUP: &str =
    "<img src=x onerror=alert(1)><script>alert(2)</script> [a](b) *c* `d` | &lt;";

pub fn ran(study: &str, exit: i32) -> Project {
    let project = Project::with(study);
    project.run().exits(exit);
    project
}

pub fn pass() -> Project {
    ran(STUDY, 0)
}

pub fn fail() -> Project {
    ran(&edited(STUDY, "shift = 30", "shift = -2"), 1)
}

/// The pilot's seeds are quiet, and the confirm cohort's are not.
pub fn inconclusive() -> Project {
    let project = Project::with(STUDY);
    let noisy =
        "[ $seed -ge 2000 ] && [ $shift != 0 ] && shift=$(( seed % 2 * 600 - 285 ))\nx=$(( (seed";
    project.write("arm.sh", edited(ARM, "x=$(( (seed", noisy)).run().exits(3);
    project
}

pub fn refused() -> Project {
    ran(&edited(STUDY, "target_effect = 25", "target_effect = 6"), 4)
}

pub fn frozen() -> Project {
    let project = Project::with(STUDY);
    project.foreword("freeze prereg/s.toml").exits(0);
    project
}

/// It halts where `new` fails, with `new` ahead by `shift`. That is on the last seed, since how many
/// later ones would have been handed out depends on timing.
pub fn running(shift: u32) -> Project {
    let study = edited(STUDY, "{ shift = 30 }", "{ shift = 1 }") + "\n[budget]\njobs = 1\n";
    let project = Project::with(&study);
    let halts = "[ $seed = 2047 ] && [ $shift = 1 ] && exit 9\n[ $seed -ge 2000 ] && shift=$(( shift * $(cat lead) ))\nx=$(( (seed";
    project.write("lead", shift.to_string()).write("arm.sh", edited(ARM, "x=$(( (seed", halts));
    project.run().exits(6);
    project
}

pub fn stopped() -> Project {
    let project = running(30);
    project.foreword("stop prereg/s.toml --reason 'the queue closed'").exits(0);
    project
}

pub fn invalid() -> Project {
    ran(&format!("{STUDY}\n[validity]\nhalf_ok = \"mean(base.ok) > 0.99\"\n"), 5)
}

pub fn exploratory() -> Project {
    ran(&format!("{STUDY}primary = false\n"), 0)
}

pub fn withdrawn() -> Project {
    let project = pass();
    project.foreword("withdraw prereg/s.toml --reason 'the scorer had a bug'").exits(0);
    project
}

pub fn superseded() -> Project {
    let project = pass();
    let later =
        edited(&edited(STUDY, "start = ", "start = 1"), "title", "supersedes = [\"s\"]\ntitle");
    project.write("prereg/later.toml", later).foreword("freeze prereg/later.toml").exits(0);
    project
}

/// Refused, enlarged, frozen, amended, and ended at an early look.
pub fn eventful() -> Project {
    let study =
        edited(STUDY, "target_effect = 25", "target_effect = 9") + "\n[analysis]\nlooks = 10\n";
    let project = ran(&edited(&study, "shift = 30", "shift = 12"), 4);
    project
        .edit("prereg/s.toml", "count = 48", "count = 320")
        .foreword("freeze prereg/s.toml")
        .exits(0);
    project.edit("prereg/s.toml", "title", "limitations = [\"One machine.\"]\ntitle");
    project.foreword("amend prereg/s.toml --reason 'state a limitation'").exits(0);
    project.run().exits(0);
    project
}

/// Two `data` arms, with an id, a task and a score for each unit.
fn recorded(study: &str, units: usize, id: impl Fn(usize) -> String) -> Project {
    let project = Project::with(study);
    let mut generator = foreword::stats::Mulberry32::new(7);
    for (arm, shift) in [("a", 0.0), ("b", 0.4)] {
        let mut rows = String::new();
        for unit in 0..units {
            let mut uniform = || f64::from(generator.next_u32()) / f64::from(u32::MAX);
            let score = 1.0
                + uniform()
                + uniform()
                + uniform()
                + if unit == 0 { 9.0 * shift } else { shift };
            let task = format!(
                "{} {}",
                ["WWW a very long name of a task", "漢字の名前のとても長い課題", "<b>x</b>"]
                    [unit % 3],
                unit % 6
            );
            let row = serde_json::json!({ "item": id(unit), "task": task, "score": score, "ok": score > 2.6 });
            writeln!(rows, "{row}").unwrap();
        }
        project.write(&format!("{arm}.jsonl"), rows);
    }
    project
}

const RECORDED: &str = r#"format = 1
[arms.a]
data = "a.jsonl"
[arms.b]
data = "b.jsonl"
[cohorts.main]
role = "confirm"
[estimates.gain]
value = "mean(b.score - a.score)"
target_effect = 0.6
[hypotheses.ahead]
pass = "lower(gain) > 0"
"#;

pub fn sized(units: usize) -> Project {
    let project = recorded(RECORDED, units, |unit| format!("q{unit}"));
    project.run().exits(0);
    project
}

/// Markup in every place that takes a user's text.
pub fn marked_up(markup: &str) -> Project {
    let quoted = serde_json::to_string(markup).unwrap();
    let head = format!("format = 1\ntitle = {quoted}\nnotes = {quoted}\nlimitations = [{quoted}]");
    let study =
        format!("{}claim = {quoted}\non_pass = {quoted}\n", edited(RECORDED, "format = 1", &head));
    let project = recorded(&study, 48, |unit| format!("{unit}{markup}"));
    project.run().exits(0);
    project
}

/// Strata, long names, missing bounds, crowded thresholds, and huge and tiny numbers.
pub fn awkward() -> Project {
    let long = "an_estimate_with_a_name_that_is_much_too_long_for_the_screen_of_any_phone";
    let more = format!(
        r#"
[estimates.{long}]
value = "mean(b.score - a.score) * 1e13"
[estimates.tiny]
value = "mean(b.score - a.score) * 1e-30"
[estimates.vast]
value = "mean(b.score - a.score) * 1e150"
[estimates.near_one]
value = "1 + mean(b.score - a.score) / 1e7"
[estimates.worst]
value = "min(b.score - a.score)"
[estimates.tail]
value = "quantile(b.score, 0.995)"
[estimates.nothing]
value = "mean(b.score where a.score > 100)"
[estimates.same]
value = "mean(a.score - a.score)"
[estimates.ratio]
value = "mean(b.score) / mean(a.score)"
[estimates.solved]
value = "mean(b.ok - a.ok)"
target_effect = 0.3
[estimates.alike]
value = "corr(a.score, b.score)"
[hypotheses.everywhere]
claim = "It holds in every task."
pass = "every(task, lower(gain) > -0.2) and lower(solved) > 0"
[hypotheses.{long}]
primary = false
pass = "lower(ratio) > 1 and lower(ratio) > 1.001 and upper(ratio) < 1.002 and lower(near_one) > 1"
"#
    );
    let project = recorded(&format!("{RECORDED}{more}"), 240, |unit| format!("{long}{unit}"));
    project.run().exits(0);
    project
}
