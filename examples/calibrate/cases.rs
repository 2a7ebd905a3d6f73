//! Which rules are tried on which data.

use crate::{
    errors::Case,
    estimates::*,
    population::{Layout, Population},
    rules::{self, Studies},
    shape::Shape,
};

type Column = (&'static str, Population);

pub const NORMAL: Column = ("normal", Population::of(Shape::Normal));
pub const LOGNORMAL: Column = ("lognormal ½", Population::of(Shape::Lognormal(0.5)));
pub const LONG_TAIL: Column = ("lognormal 1", Population::of(Shape::Lognormal(1.0)));
pub const SKEWED: Column = ("skew −2", Population::of(Shape::SkewMinusTwo));
const HEAVY: Column = ("t₃", Population::of(Shape::Heavy));
const TIED: Column = ("70% tied", Population::of(Shape::Tied));
pub const FLAGS: Column = ("0/1", Population::of(Shape::Flags([0.6, 0.5])));
pub const CLUSTERED: Column = ("clusters", LOGNORMAL.1.laid_out(Layout::Clusters));

const SCORES: [Column; 6] = [NORMAL, LOGNORMAL, LONG_TAIL, SKEWED, HEAVY, TIED];

fn of_estimate(estimate: Estimate, (column, population): Column) -> Case {
    let studies = Box::new(move |population: &Population| rules::single(estimate, population));
    Case { row: estimate.name, column, population, studies }
}

fn grid(estimates: &[Estimate], columns: &[Column]) -> Vec<Case> {
    let row = |&estimate| columns.iter().map(move |&column| of_estimate(estimate, column));
    estimates.iter().flat_map(row).collect()
}

fn changed(columns: &[Column], change: impl Fn(Population) -> Population) -> Vec<Column> {
    columns.iter().map(|&(name, population)| (name, change(population))).collect()
}

pub fn methods() -> Vec<Case> {
    let all = [&SCORES[..], &[FLAGS, CLUSTERED]].concat();
    let continuous = [&SCORES[..], &[CLUSTERED]].concat();
    let close = changed(&SCORES, |p| Population { correlation: 0.9, ..p });
    let cheap = changed(&SCORES, |p| Population { correlation: 0.0, factor: 4, ..p });
    let parts = [
        grid(&[PAIRED, MEAN], &all),
        grid(&[ADJUSTED], &cheap),
        grid(&[RATIO], &all),
        grid(&[GEOMEANS, IQM, MEDIAN, P90, MEDIANS, SD], &continuous),
        grid(&[CORR], &all),
        grid(&[CORR.with("corr, near 0.9", "")], &close),
        grid(&[SPEARMAN], &continuous),
    ];
    parts.into_iter().flatten().collect()
}

pub fn rates() -> Vec<Case> {
    let flags = |name, rates, correlation| {
        (name, Population { correlation, ..Population::of(Shape::Flags(rates)) })
    };
    let columns = [
        flags("50%, 50%", [0.5, 0.5], 0.5),
        flags("10%, 10%", [0.1, 0.1], 0.5),
        flags("70%, 80%", [0.7, 0.8], 0.5),
        flags("90%, 95%", [0.9, 0.95], 0.9),
        flags("80%, 85%, nested", [0.8, 0.85], 1.0),
        flags("97%, 99%, nested", [0.97, 0.99], 1.0),
    ];
    grid(&[PAIRED.with("difference", ""), MEAN.with("one rate", "")], &columns)
}

pub fn clusters() -> Vec<Case> {
    let columns = [NORMAL, LONG_TAIL, SKEWED, HEAVY, TIED, FLAGS];
    let clustered = changed(&columns, |p| p.laid_out(Layout::Clusters));
    let many_rows = changed(&columns, |p| p.laid_out(Layout::ManyRows));
    let mut cases = grid(&[PAIRED, MEAN, CORR], &clustered);
    cases.extend(grid(&[MEAN.with("one mean, many rows", "")], &many_rows));
    cases
}

pub fn shapes() -> Vec<Case> {
    type Shaped = (&'static str, fn(&Population) -> Studies, fn(Population) -> Population);
    let wide = |p| Population { metrics: 3, ..p };
    let tasks = |p| Population { tasks: 3, ..p };
    let paired = |p: &Population| rules::single(PAIRED, p);
    let shapes: [Shaped; 10] = [
        ("`and` of 3", rules::and, wide),
        ("`or`", rules::or, wide),
        ("Holm, 3 claims", rules::holm, wide),
        ("`every` of 3", rules::every, tasks),
        ("`at_least` 2 of 3", rules::at_least, tasks),
        ("equivalence", rules::equivalence, |p| p),
        ("two-sided", rules::two_sided, |p| p),
        ("ten looks", rules::ten_looks, |p| p),
        ("worst 2% dropped", paired, |p| Population { crashes: -1.0, ..p }),
        ("best 2% dropped", paired, |p| Population { crashes: 1.0, ..p }),
    ];
    let row = |(row, studies, change): Shaped| {
        [NORMAL, LOGNORMAL, SKEWED, HEAVY, TIED, FLAGS, CLUSTERED].map(|(column, population)| {
            Case { row, column, population: change(population), studies: Box::new(studies) }
        })
    };
    let sorted = Case {
        row: "ten looks, sorted by size",
        column: CLUSTERED.0,
        population: CLUSTERED.1.laid_out(Layout::SortedClusters),
        studies: Box::new(rules::ten_looks),
    };
    shapes.into_iter().flat_map(row).chain([sorted]).collect()
}

/// The methods that a study must ask for by name.
pub fn named() -> Vec<Case> {
    let bootstrap = "method = 'bootstrap'\n[analysis]\nresamples = 1000";
    let estimates = [
        MEAN.with("`auto`", ""),
        MEAN.with("`t`", "method = 't'"),
        MEAN.with("`bootstrap`", bootstrap),
    ];
    let rare = ("0/1, 10%", Population::of(Shape::Flags([0.1, 0.1])));
    grid(&estimates, &[NORMAL, LOGNORMAL, SKEWED, HEAVY, TIED, rare])
}
