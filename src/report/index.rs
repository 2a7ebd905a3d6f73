//! The project's studies on one page.

use std::{collections::BTreeMap, ops::Range};

use indexmap::IndexMap;
use jiff::Timestamp;

use super::{
    State,
    document::{Block, Fact, Report, Section, Span, Table, Text},
    figure::{Figure, Holder},
};
use crate::{lease::Holding, number::count};

const HOLDERS_TO_A_MAP: usize = 16;
const RANGES_DRAWN: usize = 8;

/// One study's line in the index.
#[derive(Debug, serde::Serialize)]
pub struct Listed {
    pub study: String,
    pub title: Option<String>,
    pub state: State,
    pub frozen: Option<Timestamp>,
    /// The path from the index to the study's own page, if that has been written.
    #[serde(skip)]
    pub page: Option<Vec<String>>,
}

pub fn index(project: &str, studies: &[Listed], spaces: &BTreeMap<String, Vec<Holding>>) -> Report {
    let mut tally = BTreeMap::<State, usize>::new();
    studies.iter().for_each(|listed| *tally.entry(listed.state).or_default() += 1);
    let lead = match studies {
        [] => {
            Block::Prose(Text::sentence("There is no study yet. `foreword new NAME` writes one."))
        }
        _ => Block::Facts(
            tally
                .into_iter()
                .map(|(state, studies)| Fact::new(state.word(), count(studies)))
                .collect(),
        ),
    };
    let rows: Vec<_> = studies.iter().map(row).collect();
    let listing = match studies {
        [] => Vec::new(),
        _ => vec![
            Block::Table(Table {
                header: vec!["Study", "Title", "State", "Frozen"],
                numbers_from: 3,
                rows,
            }),
            Block::Aside(Text::sentence(
                "Outcomes are as the logs state them. `foreword audit` recomputes them.",
            )),
        ],
    };
    Report {
        kicker: "foreword index".into(),
        title: format!("Studies of {project}"),
        headline: None,
        lead: vec![lead],
        sections: [
            Section::of("Studies", listing),
            Section::of(
                "Seeds and items",
                spaces.iter().flat_map(|(name, holdings)| space(name, holdings)).collect(),
            ),
        ]
        .into_iter()
        .flatten()
        .collect(),
    }
}

fn row(listed: &Listed) -> Vec<Text> {
    let name = listed.study.clone();
    let name = match &listed.page {
        Some(path) => {
            Span::Link(name, path.iter().map(|step| encoded(step)).collect::<Vec<_>>().join("/"))
        }
        None => Span::Words(name),
    };
    vec![
        name.into(),
        listed.title.as_deref().map(Text::from).unwrap_or_default(),
        listed.state.mark().into(),
        listed.frozen.map(|time| time.strftime("%Y-%m-%d").to_string().into()).unwrap_or_default(),
    ]
}

fn space(name: &str, holdings: &[Holding]) -> Vec<Block> {
    let mut holders = IndexMap::<&str, Vec<_>>::new();
    for holding in holdings {
        for range in coarse(&Vec::from_iter(holding.units.seeds())) {
            holders.entry(&holding.holder).or_default().push((holding.tenure, range));
        }
    }
    let mut caption =
        String::from("Seeds in order, not to scale: long ranges and free gaps are shortened.");
    if holdings.iter().any(|holding| holding.units.seeds().len() > RANGES_DRAWN) {
        caption += " Scattered seeds are drawn as the ranges that they lie in.";
    }
    let holders = Vec::from_iter(holders);
    let maps = holders.chunks(HOLDERS_TO_A_MAP).map(|some| {
        let rows = some
            .iter()
            .map(|(name, ranges)| Holder { name: name.to_string(), ranges: ranges.clone() });
        Block::Figure(Figure::Seeds(rows.collect()), caption.as_str().into())
    });
    let rows = holdings.iter().map(|Holding { holder, tenure, units }| {
        [units.to_string(), holder.clone(), tenure.to_string(), count(units.len())]
            .map(Text::from)
            .into()
    });
    let table = Table {
        header: vec!["Units", "Holder", "State", "Count"],
        numbers_from: 3,
        rows: rows.collect(),
    };
    let heading = Block::Subheading(Text::from("Space ").and(Text::code(name)));
    [heading].into_iter().chain(maps).chain([Block::Table(table)]).collect()
}

/// A few ranges that cover these, parted at their widest gaps.
fn coarse(ranges: &[Range<u64>]) -> Vec<Range<u64>> {
    let mut cuts = Vec::from_iter(1..ranges.len());
    cuts.sort_by_key(|&at| std::cmp::Reverse(ranges[at].start - ranges[at - 1].end));
    cuts.truncate(RANGES_DRAWN - 1);
    cuts.extend([0, ranges.len()]);
    cuts.sort_unstable();
    cuts.dedup();
    cuts.windows(2).map(|cut| ranges[cut[0]].start..ranges[cut[1] - 1].end).collect()
}

/// One step of a relative address. With no colon left in it, it can name no scheme.
fn encoded(step: &str) -> String {
    let byte = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_.".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    step.bytes().map(byte).collect()
}
