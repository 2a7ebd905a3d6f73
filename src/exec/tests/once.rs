use super::*;
use crate::value::Value;

fn shell(mode: Mode, script: &str) -> Program {
    program(mode, &["sh", "-c", script])
}

fn score_of(script: &str) -> String {
    Bench::new(shell(Mode::Unit, script)).scores([7]).remove(0)
}

#[test]
fn placeholders_and_the_environment_reach_the_arm() {
    let script = r#"echo "{\"score\": \"$1 $2 $FOREWORD_ITEM $FOREWORD_ARM $LEVEL\"}""#;
    let mut program = program(Mode::Unit, &["sh", "-c", script, "sh", "{item}", "{depth}{arm}"]);
    program.params.set("depth", Value::Number(3.0));
    program.env.insert("LEVEL".into(), "{level}".into());
    let attributes = Row::from_iter([("level", Value::from("hard"))]);
    let unit = Unit { id: UnitId::Item("a b; {arm}".into()), attributes };
    let outcomes = Bench::new(program).run([vec![unit]]);
    assert_eq!(describe(&outcomes[0]), "a b; {arm} 3a a b; {arm} a hard");
}

#[test]
fn the_row_is_the_last_line_that_holds_the_metrics() {
    let noisy = r#"printf 'hi\n{"score": 1}\n\r10%%\r99%%{"score": 2}\n{"level": "info"}\nbye'"#;
    assert_eq!(score_of(noisy), "2");
    assert_eq!(score_of(r#"cat; printf '{"rows": [{"score": 1}, {"score": 2}]}'"#), "1+2");
}

#[test]
fn a_unit_without_a_row_says_why() {
    assert_eq!(score_of(r#"echo '{"score": 1}'; exit 3"#), "exited with code 3");
    assert_eq!(score_of("kill -SEGV $$"), "was killed by SIGSEGV");
    assert_eq!(score_of(r#"echo '{"scor": 1}'"#), "printed no row: its JSON lacks `score`");
    assert!(score_of(r#"echo "{'score': 1}""#).contains("json.dumps"));
    assert!(score_of(r#"printf '{\n "score": 1\n}\n'"#).contains("on one line"));
    assert_eq!(score_of(": {out}"), "wrote nothing to {out}");
    assert!(score_of("echo '{\"score\":' > {out}").starts_with("{out}"));
}

#[test]
fn a_command_that_cannot_start_is_no_failed_unit() {
    let mut bench = Bench::new(program(Mode::Unit, &["./absent"]));
    assert_eq!(bench.run_seeds([1]), []);
    assert!(matches!(&bench.other_reports[..], [Report::Broken(why)] if why.contains("./absent")));
}

#[test]
fn out_is_new_for_each_attempt_and_quiet_units_leave_no_file() {
    let script = r#"test ! -e {out} && echo '{"score": {seed}}' > {out}"#;
    let mut bench = Bench::new(shell(Mode::Unit, script));
    assert_eq!(bench.scores([1, 1, 2]), ["1", "1", "2"]);
    assert_eq!(bench.kept(), []);
    assert_eq!(score_of(r#"echo '{"score": 5}' > "$FOREWORD_OUT""#), "5");
}

#[test]
fn a_timing_study_needs_no_row() {
    let script = r#"echo '{"level": 1}'; [ {seed} = 1 ] || echo '{"score": 4}'"#;
    let mut program = shell(Mode::Unit, script);
    program.reading = Reading { optional: vec!["score".into()], ..Reading::default() };
    assert_eq!(Bench::new(program).scores([1, 2]), ["none", "4"]);
}

#[test]
fn chatter_is_kept_up_to_a_limit() {
    let script = r#"head -c 30000000 /dev/zero | tee /dev/stderr; echo; echo '{"score": 1}'"#;
    let mut bench = Bench::new(shell(Mode::Unit, script));
    assert_eq!(bench.scores([1]), ["1"]);
    let kept: usize = bench.kept().iter().map(|(_, content)| content.len()).sum();
    assert!((4 << 20..9 << 20).contains(&kept), "{kept}");
}

#[test]
fn a_background_child_ends_with_the_unit() {
    let script = r#"sleep 600 & echo $! > child; echo '{"score": 1}'"#;
    let mut bench = Bench::new(shell(Mode::Unit, script));
    assert_eq!(bench.scores([1]), ["1"]);
    eventually(|| !is_running(&bench.read("child")));
}

#[test]
fn a_timeout_escalates_to_kill_and_a_late_row_does_not_count() {
    let script = r#"trap '' TERM; echo '{"score": 1}'; exec sleep 600"#;
    let mut program = shell(Mode::Unit, script);
    program.timeout = Some(Duration::from_millis(300));
    assert_eq!(Bench::new(program).scores([1]), ["timed out after 300ms"]);
}

#[test]
fn finishing_keeps_what_is_done_and_gives_the_rest_a_grace_period() {
    let script = r#"[ {seed} = 1 ] && exec echo '{"score": 1}'
        sh -c 'trap "sleep 0.3; echo yes > tidied; exit" TERM; sleep 600 & echo $! > child; wait'"#;
    let mut bench = Bench::new(shell(Mode::Unit, script));
    bench.submit([1, 2, 3].map(|number| vec![seed(number)]));
    eventually(|| bench.read("child").ends_with('\n'));
    let child = bench.read("child");
    assert!(matches!(bench.pool.finish()[..], [Report::Task { ticket: 0, .. }]));
    assert!(bench.root.path().join("tidied").exists());
    eventually(|| !is_running(&child));
}

#[test]
fn peak_memory_is_never_another_processs() {
    let script = "b = b'x' * ({seed} << 20); print('{\"score\": 1}')";
    let outcomes = Bench::new(program(Mode::Unit, &["python3", "-c", script])).run_seeds([400, 0]);
    assert!(usage(&outcomes[0]).max_rss_bytes.unwrap() > 400 << 20);
    assert!(usage(&outcomes[1]).max_rss_bytes.is_none_or(|peak| peak < 30 << 20));
}

#[test]
fn a_batch_gets_its_range_or_its_list() {
    let range = "echo seed,score > {out}; echo {start},{count} >> {out}; echo 9,1 >> {out}";
    let outcomes = Bench::new(shell(Mode::Batch, range)).run([vec![seed(7), seed(8), seed(9)]]);
    assert_eq!(describe(&outcomes[0]), "3,,1");

    let list = "mkdir {out}/x; (echo seed,score; sed 's/.*/&,&0/' {units}) > {out}/x/{arm}-1.csv";
    let mut program = shell(Mode::Batch, list);
    program.output = Some("*/{arm}-*.csv".into());
    assert_eq!(describe(&Bench::new(program).run([vec![seed(5), seed(2)]])[0]), "50,20");
}

#[test]
fn a_later_batch_of_repetitions_takes_its_rows_in_order() {
    let unit = |number| Unit { id: UnitId::Repetition(number), attributes: Row::default() };
    let mut bench = Bench::new(shell(Mode::Batch, "(echo score; seq {count}) > {out}"));
    assert_eq!(describe(&bench.run([vec![unit(10), unit(11)]])[0]), "1,2");
}
