//! One rule written for several arms.

use crate::common::{Project, STUDY};

fn with_validity(rule: &str) -> Project {
    Project::with(&format!("{STUDY}\n[validity]\nrule = {rule:?}\n"))
}

#[test]
fn the_rule_must_hold_for_every_arm_named() {
    // Only `base` stays below 100.
    with_validity("each(base, new, all(arm.score < 200))").run().exits(0);
    with_validity("each(base, all(arm.score < 100))").run().exits(0);
    with_validity("each(base, new, all(arm.score < 100))").run().exits(5).says("new.score");
    with_validity("not each(base, new, all(arm.score < 100))").run().exits(0);
}

#[test]
fn misuse_is_named() {
    for (rule, message) in [
        ("each(all(arm.score > 0))", "each(arm, ..., rule)"),
        ("each(base, nwe, all(arm.score > 0))", "nwe"),
        ("each(base, each(new, all(arm.score > 0)))", "does not nest"),
        ("each(base, all(arm.score > 0)) and all(arm.ok)", "arm `arm`"),
    ] {
        with_validity(rule).run().exits(2).says(message);
    }
}
