//! The map of a space's seeds: a row for each holder.

use std::collections::{BTreeMap, BTreeSet};

use super::canvas::{Anchor, Canvas, LINE, shortened, text_width};
use crate::{lease::Tenure, record::Role, report::figure::Holder};

const PITCH: f64 = 24.0;

/// A tenure's class in the style sheet, and its name in the key.
fn look(tenure: Tenure) -> (&'static str, &'static str) {
    match tenure {
        Tenure::Banked => ("banked", "bank"),
        Tenure::Leased => ("leased", "leased"),
        Tenure::Opened { reuse: true, .. } => ("reused", "reused"),
        Tenure::Opened { role: Role::Confirm, .. } => ("confirm", "confirm"),
        Tenure::Opened { .. } => ("bar", "pilot or tune"),
    }
}

pub fn draw(canvas: &mut Canvas, holders: &[Holder]) {
    let ranges = || holders.iter().flat_map(|holder| &holder.ranges);
    let names: Vec<_> =
        holders.iter().map(|holder| shortened(&holder.name, canvas.width * 0.3)).collect();
    let left = names.iter().map(|name| text_width(name)).fold(0.0, f64::max) + 10.0;

    // Ranges can lie 10^15 apart, so each stretch between two ends takes the log of its length.
    let ends = Vec::from_iter(
        ranges().flat_map(|(_, range)| [range.start, range.end]).collect::<BTreeSet<_>>(),
    );
    let (mut reach, mut offsets) = (0.0, BTreeMap::from([(ends[0], 0.0)]));
    for pair in ends.windows(2) {
        let held = ranges().any(|(_, range)| range.contains(&pair[0]));
        reach += if held { 1.0 + libm::log2((pair[1] - pair[0]) as f64) } else { 2.5 };
        offsets.insert(pair[1], reach);
    }
    let span = canvas.width - left - 2.0;
    let place = |seed: u64| left + offsets[&seed] / reach * span;

    let bottom = PITCH * holders.len() as f64 + 4.0;
    for start in ranges().map(|(_, range)| range.start).collect::<BTreeSet<_>>() {
        let (x, text) = (place(start), start.to_string());
        if canvas.label("tick", &text, (x, bottom + LINE), Anchor::Start) {
            canvas.path("grid", [(x, 0.0), (x, bottom + 4.0)]);
        }
    }
    canvas.path("axis", [(left, bottom), (canvas.width, bottom)]);
    for (index, (holder, name)) in holders.iter().zip(&names).enumerate() {
        let y = PITCH * (index as f64 + 0.5);
        canvas.label("row", name, (0.0, y + 4.0), Anchor::Start);
        for (tenure, range) in &holder.ranges {
            let (from, to) = (place(range.start), place(range.end));
            canvas.area(look(*tenure).0, (from, y - 7.0), (to.max(from + 1.0), y + 7.0));
        }
    }

    let (mut x, mut y) = (1.0, bottom + 2.5 * LINE);
    for (class, name) in ranges().map(|(tenure, _)| look(*tenure)).collect::<BTreeSet<_>>() {
        if x + 16.0 + text_width(name) > canvas.width {
            (x, y) = (1.0, y + LINE);
        }
        canvas.area(class, (x, y - 9.0), (x + 10.0, y + 1.0));
        canvas.label("tick", name, (x + 15.0, y), Anchor::Start);
        x += text_width(name) + 32.0;
    }
}
