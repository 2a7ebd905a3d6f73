//! `timeout`, `retries` and `on_failure`.

use crate::common::{Project, arms::*};

const B_FAILS_ON_THREE: &str = "note; [ $arm$seed = b3 ] && [ ! -e mended ] && exit 1; row";

#[test]
fn by_default_a_failure_stops_the_run_and_it_resumes() {
    let project = Project::scripted(6, B_FAILS_ON_THREE);
    project.run().exits(6).says("arm `b` failed on seed 3: exited with code 1");
    assert!(!project.path("results/s/verdict.json").exists());
    project.write("mended", "");
    let verdict = project.run().exits(0).json();
    assert_eq!(findings(&verdict), findings(&plain_verdict(6)));
    assert_eq!(verdict["attempts"]["failed"], 1);
    assert_eq!(project.repeated_calls(), ["b 3"]);
}

#[test]
fn a_unit_is_tried_once_and_then_retries_times_more() {
    let project = Project::scripted(4, B_FAILS_ON_THREE).running("retries = 2");
    project.run().exits(6);
    assert_eq!(project.lines("calls.log").iter().filter(|call| *call == "b 3").count(), 3);

    let flaky = Project::scripted(4, "once $arm$seed && exit 1; row").running("retries = 1");
    let verdict = flaky.run().exits(0).json();
    assert_eq!(findings(&verdict), findings(&plain_verdict(4)));
    assert_eq!([&verdict["attempts"]["started"], &verdict["attempts"]["failed"]], [16, 8]);
}

#[test]
fn a_timeout_fails_the_unit_and_stops_its_children() {
    let script = "row; [ $arm$seed = a1 ] && hang; exit 0";
    let project = Project::scripted(2, script).running(r#"timeout = "2s""#);
    project.run().exits(6).says("seed 1: timed out after 2s");
    wait_for_the_end_of(&project.wait_for_hanging(1));
    assert!(project.rows("a").iter().all(|row| row["seed"] != 1));
}

#[test]
fn a_metric_that_is_not_finite_fails_its_unit() {
    let project = Project::scripted(2, r#"echo '{"score": NaN}'"#);
    project.run().exits(6).says("NaN");
}

#[test]
fn a_failure_may_be_scored() {
    let project =
        Project::scripted(4, B_FAILS_ON_THREE).running("on_failure = { score = { score = -100 } }");
    let verdict = project.run().exits(0).json();
    // b scores 5, 10, -100 and 9; a scores 3, 6, 2 and 5.
    assert_eq!(verdict["estimates"]["gain"]["value"], -23.0);
    project.audits_clean();
}

#[test]
fn a_failure_may_drop_its_unit_from_every_arm_up_to_a_share() {
    let project = Project::scripted(4, B_FAILS_ON_THREE).running("on_failure = { drop = 0.25 }");
    let verdict = project.run().exits(0).json();
    assert_eq!([&verdict["units"]["analysed"], &verdict["units"]["dropped"]], [3, 1]);
    assert_eq!(verdict["estimates"]["gain"]["value"], 10.0 / 3.0);

    let strict = Project::scripted(4, B_FAILS_ON_THREE).running("on_failure = { drop = 0.2 }");
    assert_eq!(strict.run().exits(5).json()["validity"], "invalid");
}

#[test]
fn a_unit_that_two_arms_drop_is_held_to_the_stricter_share() {
    for (a, b, exit) in [(0.25, 0.3, 0), (0.25, 0.2, 5), (0.2, 0.25, 5)] {
        let project = Project::scripted(4, "[ $seed = 3 ] && exit 1; row")
            .changing("[arms.a]", &format!("[arms.a]\non_failure = {{ drop = {a} }}"))
            .changing("[arms.b]", &format!("[arms.b]\non_failure = {{ drop = {b} }}"));
        assert_eq!(project.run().exits(exit).json()["units"]["dropped"], 1);
    }
}

#[test]
fn a_command_that_cannot_start_is_never_scored() {
    for value in ["b.score - a.score", "b.cpu_seconds - a.cpu_seconds"] {
        let metric = if value.contains("score") { "score" } else { "cpu_seconds" };
        let project = Project::scripted(4, "row")
            .changing("sh arm.sh", "no-such-shell arm.sh")
            .changing("b.score - a.score", value)
            .running(&format!("on_failure = {{ score = {{ {metric} = 0 }} }}"));
        let ran = project.run().says("no-such-shell");
        assert!(matches!(ran.code, Some(2 | 6)), "{ran:?}");
        assert!(project.events("s", "failure").is_empty());
    }
}

#[test]
fn a_validity_rule_ends_the_run_at_its_first_false_unit() {
    let project =
        Project::scripted(5000, "note; row").adding("[validity]\nsmall = \"all(b.score < 10)\"");
    project.run().exits(5);
    assert!(project.lines("calls.log").len() < 1000);
}
