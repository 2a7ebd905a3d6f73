//! An SVG drawing that knows where its labels are, so that none overlaps another or its edge.

use maud::{Markup, html};

use super::{Shown, axis::Axis};
use crate::report::{figure::Guide, figure::GuideKind, text::plain};

/// The size of `svg text` in the style sheet.
const FONT: f64 = 12.0;
pub const LINE: f64 = 17.0;
const GAP: f64 = 7.0;

/// No less than the width of this text in DejaVu Sans, the widest font that the page may get.
pub fn text_width(text: &str) -> f64 {
    let ems = |letter| match letter {
        ' ' | ',' | '.' | 'i' | 'l' => 0.33,
        'f' | 'r' | 't' | '-' | '(' | ')' => 0.42,
        'm' | 'w' | 'M' | 'W' | '@' | '%' => 1.0,
        'a'..='z' | '0'..='9' | '_' => 0.64,
        _ if letter.is_ascii() => 0.84,
        _ => 1.3,
    };
    FONT * text.chars().map(ems).sum::<f64>()
}

/// Cut in the middle, since names that are alike tend to differ at an end.
pub fn shortened(text: &str, width: f64) -> String {
    let letters: Vec<char> = plain(text).replace(['\n', '\t'], " ").chars().collect();
    let keeping = |kept: usize| -> String {
        let (head, tail) = (&letters[..kept / 2], &letters[letters.len() - kept.div_ceil(2)..]);
        head.iter().chain((kept < letters.len()).then_some(&'…')).chain(tail).collect()
    };
    let mut tries = (0..=letters.len().min(120)).rev().map(keeping);
    tries.find(|text| text_width(text) <= width).unwrap_or_default()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Clone, Copy)]
struct Extent {
    left: f64,
    right: f64,
    baseline: f64,
}

impl Extent {
    fn meets(&self, other: &Self) -> bool {
        (self.baseline - other.baseline).abs() < LINE - 1.0
            && self.left < other.right + GAP
            && other.left < self.right + GAP
    }
}

pub struct Canvas {
    pub width: f64,
    shapes: Vec<Markup>,
    labels: Vec<(Extent, Markup)>,
}

fn tenths(place: f64) -> f64 {
    (place * 10.0).round() / 10.0
}

impl Canvas {
    pub fn new(width: f64) -> Self {
        Self { width, shapes: Vec::new(), labels: Vec::new() }
    }

    pub fn path(&mut self, class: &str, points: impl IntoIterator<Item = (f64, f64)>) {
        let points = points.into_iter().map(|(x, y)| format!("{},{}", tenths(x), tenths(y)));
        let points = points.collect::<Vec<_>>().join(" ");
        self.shapes.push(html! { polyline class=(class) points=(points) {} });
    }

    pub fn area(&mut self, class: &str, (x1, y1): (f64, f64), (x2, y2): (f64, f64)) {
        let [x, y, width, height] =
            [x1.min(x2), y1.min(y2), (x2 - x1).abs(), (y2 - y1).abs()].map(tenths);
        self.shapes.push(html! { rect class=(class) x=(x) y=(y) width=(width) height=(height) {} });
    }

    pub fn dot(&mut self, class: &str, (x, y): (f64, f64), radius: f64) {
        self.shapes.push(
            html! { circle class={ "dot " (class) } cx=(tenths(x)) cy=(tenths(y)) r=(radius) {} },
        );
    }

    /// Where a label would lie, once moved inside the edges. `None` if it has no room there.
    fn room(&self, text: &str, (x, baseline): (f64, f64), anchor: Anchor) -> Option<Extent> {
        let width = text_width(text);
        let left = match anchor {
            Anchor::Start => x,
            Anchor::Middle => x - width / 2.0,
            Anchor::End => x - width,
        };
        let left = left.min(self.width - width - 1.0).max(1.0);
        let extent = Extent { left, right: left + width, baseline };
        let free = !self.labels.iter().any(|(other, _)| other.meets(&extent));
        (free && extent.right <= self.width).then_some(extent)
    }

    /// Writes a label if it has room, and says whether it did.
    pub fn label(&mut self, class: &str, text: &str, at: (f64, f64), anchor: Anchor) -> bool {
        let Some(extent) = self.room(text, at, anchor) else { return false };
        let (x, anchor) = match anchor {
            Anchor::Start => (extent.left, "start"),
            Anchor::Middle => (extent.left.midpoint(extent.right), "middle"),
            Anchor::End => (extent.right, "end"),
        };
        let label = html! {
            text class=(class) x=(tenths(x)) y=(tenths(at.1)) text-anchor=(anchor) { (Shown(text)) }
        };
        self.labels.push((extent, label));
        true
    }

    /// Draws upright guides from `bottom` up to their labels, which stack upwards from 0.
    pub fn guides(&mut self, guides: &[Guide], axis: &Axis, bottom: f64) {
        let mut waiting: Vec<&Guide> = guides.iter().collect();
        for lane in 0..2 * guides.len() {
            let baseline = -5.0 - lane as f64 * LINE;
            // A label keeps off the lines that must still pass through its lane, if any can.
            for careful in [true, false] {
                let before = waiting.len();
                while let Some((index, at, anchor)) =
                    self.next_flag(&waiting, axis, baseline, careful)
                {
                    let guide = waiting.remove(index);
                    let (class, x) = (guide_class(guide.kind), axis.place(guide.at));
                    self.label(class, &guide.label, (at, baseline), anchor);
                    let top = baseline + if anchor == Anchor::Middle { 5.0 } else { -9.0 };
                    self.path(class, [(x, top), (x, bottom)]);
                    if !careful {
                        break;
                    }
                }
                if waiting.len() < before {
                    break;
                }
            }
        }
    }

    fn next_flag(
        &self,
        waiting: &[&Guide],
        axis: &Axis,
        baseline: f64,
        careful: bool,
    ) -> Option<(usize, f64, Anchor)> {
        let anchors = [(0.0, Anchor::Middle), (4.0, Anchor::Start), (-4.0, Anchor::End)];
        let options = waiting.iter().enumerate().flat_map(|(index, guide)| {
            anchors.map(|(nudge, anchor)| (index, axis.place(guide.at) + nudge, anchor))
        });
        options.into_iter().find(|&(index, x, anchor)| {
            self.room(&waiting[index].label, (x, baseline), anchor).is_some_and(|extent| {
                let crosses = |(other, guide): (usize, &&Guide)| {
                    let passes = other != index || anchor != Anchor::Middle;
                    passes
                        && (extent.left - 2.0..extent.right + 2.0).contains(&axis.place(guide.at))
                };
                !(careful && waiting.iter().enumerate().any(crosses))
            })
        })
    }

    /// A level axis at `y`, with as many round values as fit under it.
    pub fn ruler(&mut self, axis: &Axis, y: f64, least_step: f64) {
        let fits = |ticks: &Vec<(f64, String)>| {
            let room = |pair: &[(f64, String)]| axis.place(pair[1].0) - axis.place(pair[0].0);
            ticks.windows(2).all(|pair| {
                room(pair) > text_width(&pair[0].1).max(text_width(&pair[1].1)) + 2.0 * GAP
            })
        };
        let mut choices = (2..=9).rev().map(|steps| axis.ticks(steps, least_step));
        let ticks = choices.find(fits).filter(|ticks| ticks.len() > 1);
        self.ticks(axis, y, ticks.unwrap_or_else(|| axis.ticks(5, least_step)));
    }

    pub fn ticks(&mut self, axis: &Axis, y: f64, ticks: Vec<(f64, String)>) {
        self.path("axis", [(axis.from, y), (axis.to, y)]);
        for (value, text) in ticks {
            let x = axis.place(value);
            // A label that was pushed off its tick would be misread.
            let reach = text_width(&text) / 2.0 - 8.0;
            if (reach..self.width - reach).contains(&x) {
                self.label("tick", &text, (x, y + LINE + 1.0), Anchor::Middle);
            }
            self.path("axis", [(x, y), (x, y + 4.0)]);
        }
    }

    /// The drawing, from 0 or its highest label down to its lowest.
    pub fn finish(self, class: &str, description: &str) -> Markup {
        let baselines = || self.labels.iter().map(|(extent, _)| extent.baseline);
        let top = baselines().fold(0.0, |top: f64, y| top.min(y - FONT - 1.0)) - 1.0;
        let bottom = baselines().fold(0.0, f64::max) + 6.0;
        let view = format!("0 {} {} {}", top.floor(), self.width, (bottom - top).ceil() + 1.0);
        html! {
            svg class=(class) viewBox=(view) role="img" aria-label=(description) {
                @for shape in &self.shapes { (shape) }
                @for (_, label) in &self.labels { (label) }
            }
        }
    }
}

pub fn guide_class(kind: GuideKind) -> &'static str {
    match kind {
        GuideKind::Threshold => "threshold",
        GuideKind::Target => "target",
        GuideKind::Floor { .. } => "floor",
        GuideKind::Estimate => "estimate",
    }
}
