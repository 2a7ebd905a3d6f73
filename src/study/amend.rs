//! What an amendment may change, once confirm units have been opened.

use super::Study;
use crate::difference::{Change, changes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Amendable {
    /// No confirm unit is open.
    Anything,
    /// The first confirm units were refused by the gate, unseen, so the cohort may grow.
    CohortLength,
    ProseAndLimits,
}

fn is_prose_or_limit(path: &[&str]) -> bool {
    matches!(
        path,
        ["title" | "notes" | "limitations" | "budget", ..]
            | ["hypotheses", _, "claim" | "on_pass" | "on_fail"]
            | ["metrics", _, "unit"]
            | ["run", "timeout" | "retries"]
            | ["arms", _, "timeout" | "retries"]
    )
}

/// Whether the new confirm cohort starts with the whole of the old one.
fn extends(old: &Study, new: &Study) -> bool {
    let (old, new) = (old.confirm(), new.confirm());
    let same = |at| {
        old.units.id(at) == new.units.id(at) && old.units.attributes(at) == new.units.attributes(at)
    };
    old.units.count() <= new.units.count()
        && (0..old.units.count()).all(same)
        && old.units.set(0..1) == new.units.set(0..1)
        && old.space == new.space
}

/// The changes from `old` to `new` that may not be made.
pub fn barred_changes(old: &Study, new: &Study, amendable: Amendable) -> Vec<Change> {
    if amendable == Amendable::Anything {
        return Vec::new();
    }
    let confirm = old.confirm().name.as_str();
    let longer = amendable == Amendable::CohortLength && extends(old, new);
    let listed = |study: &Study| serde_json::json!({ "items": study.listings });
    // An absent [run] equals an empty one, so that adding only `timeout` to it is seen as that.
    let written = |study: &Study| {
        let mut values = study.document.values.clone();
        if values["run"].is_null() {
            values["run"] = serde_json::json!({});
        }
        values
    };
    let mut barred = changes(&written(old), &written(new));
    barred.extend(changes(&listed(old), &listed(new)));
    barred.retain(|change| {
        let path: Vec<&str> = change.field.split('.').collect();
        let lengthens = match path[..] {
            ["cohorts", name, "seeds" | "items" | "count", ..] | ["items", name, ..] => {
                name == confirm
            }
            ["lease", ..] => true,
            _ => false,
        };
        !(is_prose_or_limit(&path) || (longer && lengthens))
    });
    barred
}
