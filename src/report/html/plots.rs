//! Figures as SVG. Each is laid out twice, so that its labels can be read on a phone too.

use maud::{Markup, html};

use super::{
    axis::{self, Axis},
    canvas::{Anchor, Canvas, LINE, guide_class, shortened, text_width},
    class, seeds,
};
use crate::report::figure::{Curve, Figure, GuideKind, Histogram, Interval, Intervals};

const LAYOUTS: [(&str, f64); 2] = [("wide", 760.0), ("narrow", 350.0)];

pub fn draw(figure: &Figure) -> Markup {
    let layout = |name, width| {
        let mut canvas = Canvas::new(width);
        let description = match figure {
            Figure::Intervals(figure) => {
                intervals(&mut canvas, figure);
                "Values with their bounds"
            }
            Figure::Histogram(figure) => {
                histogram(&mut canvas, figure);
                "Histogram"
            }
            Figure::Seeds(holders) => {
                seeds::draw(&mut canvas, holders);
                "The seeds that each study holds"
            }
            Figure::Curve(figure) => {
                curve(&mut canvas, figure);
                "The floor against the size of the cohort"
            }
        };
        canvas.finish(name, description)
    };
    html! { @for (name, width) in LAYOUTS { (layout(name, width)) } }
}

fn intervals(canvas: &mut Canvas, Intervals { rows, guides }: &Intervals) {
    let alone = rows.len() == 1;
    let pitch = if alone { 44.0 } else { 24.0 };
    let bottom = pitch * rows.len() as f64 + 8.0;
    let labels: Vec<_> =
        rows.iter().map(|row| shortened(&row.label, canvas.width * 0.36)).collect();
    let widest = labels.iter().map(|label| text_width(label)).fold(0.0, f64::max);
    let values = rows.iter().flat_map(|row| [row.lower, row.value, row.upper]).flatten();
    let values = values.chain(guides.iter().map(|guide| guide.at));
    let axis = Axis::over(values, 0.09, if alone { 0.0 } else { widest + 10.0 }, canvas.width);
    for guide in guides {
        if let GuideKind::Floor { from } = guide.kind {
            canvas.area("band", (axis.place(from), 0.0), (axis.place(guide.at), bottom));
        }
    }
    canvas.guides(guides, &axis, bottom);
    canvas.ruler(&axis, bottom, 0.0);
    for (index, (row, label)) in rows.iter().zip(&labels).enumerate() {
        let y = 4.0 + pitch * (index as f64 + 0.5);
        if !alone {
            canvas.label("row", label, (0.0, y + 4.0), Anchor::Start);
        }
        interval(canvas, &axis, row, y, if alone { 6.5 } else { 4.5 });
    }
}

/// A side with no bound runs dotted to the edge, so that it does not read as a tight one.
fn interval(canvas: &mut Canvas, axis: &Axis, row: &Interval, y: f64, radius: f64) {
    let Some(value) = row.value.map(|value| axis.place(value)) else {
        canvas.label("tick", "no value", (axis.from, y + 4.0), Anchor::Start);
        return;
    };
    let tone = class(row.tone);
    for (bound, edge) in [(row.lower, axis.from), (row.upper, axis.to)] {
        match bound.map(|bound| axis.place(bound)) {
            Some(x) => {
                canvas.path(&format!("span {tone}"), [(value, y), (x, y)]);
                canvas.path(&format!("cap {tone}"), [(x, y - radius), (x, y + radius)]);
            }
            None => canvas.path(&format!("unbounded {tone}"), [(value, y), (edge, y)]),
        }
    }
    canvas.dot(tone, (value, y), radius);
}

/// Level grid lines from 0 up to `most`. Returns that axis, and where the plot may start.
fn grid(canvas: &mut Canvas, most: f64, height: f64, least_step: f64) -> (Axis, f64) {
    let axis = Axis::over([0.0, most], 0.0, height, 8.0);
    let ticks = axis.ticks(5, least_step);
    let left = ticks.iter().map(|(_, text)| text_width(text)).fold(0.0, f64::max) + 8.0;
    for (value, text) in &ticks {
        let y = axis.place(*value);
        canvas.path("grid", [(left, y), (canvas.width, y)]);
        canvas.label("tick", text, (left - 7.0, y + 2.0), Anchor::End);
    }
    (axis, left)
}

fn histogram(canvas: &mut Canvas, figure: &Histogram) {
    const HEIGHT: f64 = 130.0;
    let Histogram { start, width, counts, whole, guides } = figure;
    let tallest = counts.iter().copied().max().unwrap_or(1);
    let (up, left) = grid(canvas, tallest as f64, HEIGHT, 1.0);
    let edge = |bar: usize| start + width * bar as f64;
    let values =
        [edge(0), edge(counts.len())].into_iter().chain(guides.iter().map(|guide| guide.at));
    let axis = Axis::over(values, 0.03, left, canvas.width);
    for (bar, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
        let (from, to) = (axis.place(edge(bar)), axis.place(edge(bar + 1)));
        let inset = if *whole { (to - from) * 0.15 } else { 0.5 };
        // One unit among a million must still be seen.
        let top = up.place(count as f64).min(HEIGHT - 2.0);
        canvas.area("bar", (from + inset, top), ((to - inset).max(from + inset + 1.0), HEIGHT));
    }
    canvas.guides(guides, &axis, HEIGHT);
    canvas.ruler(&axis, HEIGHT, if *whole { 1.0 } else { 0.0 });
}

fn curve(canvas: &mut Canvas, Curve { points, target, stops }: &Curve) {
    const HEIGHT: f64 = 190.0;
    let highest = points.iter().map(|(_, floor)| *floor).fold(target.at, f64::max);
    let (up, left) = grid(canvas, (highest * 1.12).min(f64::MAX), HEIGHT, 0.0);
    let across =
        Axis::over(points.iter().map(|(units, _)| libm::log10(*units)), 0.02, left, canvas.width);
    let place = |units: f64, floor: f64| (across.place(libm::log10(units)), up.place(floor));
    let level = up.place(target.at);
    canvas.area("band", (left, level), (canvas.width, HEIGHT));
    canvas.path(guide_class(target.kind), [(left, level), (canvas.width, level)]);
    canvas.path("curve", points.iter().map(|&(units, floor)| place(units, floor)));

    let (fewest, most) = (points[0].0, points[points.len() - 1].0);
    let leads: &[f64] = if most / fewest < 300.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let round = (0..14).flat_map(|power| leads.iter().map(move |lead| lead * 10f64.powi(power)));
    let ticks = round.filter(|units| (fewest..=most).contains(units));
    canvas.ticks(
        &across,
        HEIGHT,
        ticks.map(|units| (libm::log10(units), axis::label(units))).collect(),
    );
    let middle = left.midpoint(canvas.width);
    canvas.label(
        "tick",
        "units in the confirm cohort",
        (middle, HEIGHT + 2.0 * LINE + 3.0),
        Anchor::Middle,
    );

    // The curve falls to the right, so there is room above it on that side and below it on the other.
    let beside = |canvas: &mut Canvas, class: &str, text: &str, (x, y): (f64, f64)| {
        let width = text_width(text);
        let over = |lane: f64| ((x + 7.0, y - 8.0 - lane * LINE), Anchor::Start);
        let under = ((x - 7.0, y + LINE), Anchor::End);
        let spots = [over(0.0), under, over(1.0), over(2.0), over(3.0)];
        let is_clear = |&((x, y), anchor): &((f64, f64), Anchor)| {
            let start = if anchor == Anchor::End { x - width } else { x };
            let on_line = (y - LINE + 5.0..y + 4.0).contains(&level);
            start > left && start + width < canvas.width && y < HEIGHT - 3.0 && !on_line
        };
        let clear = Vec::from_iter(spots.into_iter().filter(is_clear));
        clear
            .into_iter()
            .chain([over(0.0), over(1.0), over(2.0)])
            .any(|(at, anchor)| canvas.label(class, text, at, anchor))
    };
    let falls = points
        .iter()
        .find(|(_, floor)| *floor < target.at * 1.05)
        .unwrap_or(&points[points.len() - 1]);
    let room_below = level + LINE < HEIGHT
        && place(falls.0, falls.1).0 > left + text_width(&target.label) + 10.0;
    let (at, anchor) = match room_below {
        true => ((left + 5.0, level + LINE - 2.0), Anchor::Start),
        false => ((canvas.width, level - 8.0), Anchor::End),
    };
    canvas.label(guide_class(target.kind), &target.label, at, anchor);
    for stop in stops {
        let at = place(stop.units, stop.floor);
        canvas.dot(class(stop.tone), at, 5.0);
        beside(canvas, "row", &stop.label, at);
    }
}
