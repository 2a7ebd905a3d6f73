//! Simulated arms: the part of a study file that describes them, and the rows that they report.

use foreword::{
    record::{Listing, ROW_COUNT},
    stats::{Statistic, normal_quantile},
    study::{Cohort, Study},
    value::{Row, UnitId, UnitKind, Value},
};

use crate::{
    random::Generator,
    shape::Shape,
    trial::{Reports, resolve},
};

/// The share of a row's variance that its cluster has in common.
const SHARED: f64 = 0.4;
const METRICS: [&str; 3] = ["x", "y", "z"];
pub const PILOT: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    OneRow,
    /// Each seed has many rows, and how many is drawn anew in each study.
    ManyRows,
    /// Items with a `cluster`, whose sizes are the same in every study.
    Clusters,
    /// The same, listed from the smallest to the largest.
    SortedClusters,
}

/// Arms `a` and `b`, whose scores follow two correlated normals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Population {
    pub shape: Shape,
    pub layout: Layout,
    pub correlation: f64,
    /// Independent metrics in each row: `x`, then `y` and `z`.
    pub metrics: usize,
    /// Values of the condition `task`, which are independent too.
    pub tasks: usize,
    /// Arm `a` crashes when its normal times this is in the top 2%: -1 for its worst units.
    pub crashes: f64,
    /// The `units_factor` of arm `b`.
    pub factor: usize,
}

/// Lognormal with σ = 1: the mean is 3.8 rows, and one cluster in a hundred has over 20.
fn cluster_size(z: f64) -> usize {
    (2.0 * libm::exp(z)).ceil() as usize
}

impl Population {
    pub const fn of(shape: Shape) -> Self {
        let layout = Layout::OneRow;
        Self { shape, layout, correlation: 0.5, metrics: 1, tasks: 1, crashes: 0.0, factor: 1 }
    }

    pub const fn laid_out(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// A study of `n` units or clusters, with these estimates and hypotheses.
    pub fn study(&self, n: usize, rules: &str) -> Study {
        let mut text = String::from("format = 1\n[run]\ninputs = []\n");
        let (mut unit, mut task, mut items) = ("{seed}", "", None);
        if self.tasks > 1 {
            text += &format!("conditions = {{ task = {:?} }}\n", Vec::from_iter(1..=self.tasks));
            task = "{task}";
        }
        if self.crashes != 0.0 {
            text += "on_failure = { drop = 0.5 }\n";
        }
        if self.layout == Layout::ManyRows {
            text += "row_id = 'row'\n";
        }
        let cohorts = if matches!(self.layout, Layout::Clusters | Layout::SortedClusters) {
            (unit, items) = ("{item}", Some(clustered_items(n, self.layout)));
            "[cohorts.main]\nrole = 'confirm'\nitems = 'items.csv'\ncluster = 'source'".into()
        } else {
            format!(
                "[cohorts.pilot]\nrole = 'pilot'\nseeds = {{ start = 0, count = {PILOT} }}\n\
                 [cohorts.main]\nrole = 'confirm'\nseeds = {{ start = {PILOT}, count = {n} }}"
            )
        };
        text += &format!(
            "command = 'simulate {{arm}} {unit} {task}'\n[arms.a]\n[arms.b]\nunits_factor = {}\n\
             {cohorts}\n{rules}",
            self.factor
        );
        resolve(&text, items.as_ref())
    }

    fn latent_pair(&self, generator: &mut Generator) -> [f64; 2] {
        let (first, own, rho) = (generator.normal(), generator.normal(), self.correlation);
        [first, rho * first + (1.0 - rho * rho).sqrt() * own]
    }

    /// Runs both arms on a cohort.
    pub fn run(&self, study: &Study, cohort: &Cohort, generator: &mut Generator) -> Reports {
        let mut reports = Reports::new(study, cohort);
        let shared: f64 = if self.layout == Layout::OneRow { 0.0 } else { SHARED };
        let (from_cluster, from_row) = (shared.sqrt(), (1.0 - shared).sqrt());
        let crash_limit = if self.crashes == 0.0 { f64::INFINITY } else { normal_quantile(0.98) };
        let (count, key) = (cohort.units.count(), study.unit_kind().key());
        let mut effects = vec![[0.0; 2]; self.tasks * self.metrics];
        let (mut rows, mut cluster) = ([Row::default(), Row::default()], None);
        for position in 0..count * cohort.factor {
            let group = Some(cohort.group_of(position));
            if shared > 0.0 && std::mem::replace(&mut cluster, group) != group {
                effects.fill_with(|| self.latent_pair(generator));
            }
            let id = cohort.units.id(position);
            let many = self.layout == Layout::ManyRows;
            let size = if many { cluster_size(generator.normal()) } else { 1 };
            // The extra units are the control's alone.
            let arms = usize::from(position >= count)..2;
            for (condition, effects) in study.conditions.iter().zip(effects.chunks(self.metrics)) {
                let mut crashed = false;
                for index in 0..size {
                    for (metric, effect) in METRICS.into_iter().zip(effects) {
                        let own = self.latent_pair(generator);
                        let z = [0, 1].map(|arm| from_cluster * effect[arm] + from_row * own[arm]);
                        crashed |= index == 0 && z[0] * self.crashes > crash_limit;
                        for arm in arms.clone() {
                            let score = self.shape.score(arm, z[arm], generator);
                            rows[arm].set(metric, Value::Number(score));
                        }
                    }
                    for arm in arms.clone().filter(|&arm| arm == 1 || !crashed) {
                        let row = &mut rows[arm];
                        row.set(key, id.value());
                        for (name, value) in condition.iter() {
                            row.set(name.clone(), value.clone());
                        }
                        if many {
                            row.set("row", Value::Number(index as f64));
                            row.set(ROW_COUNT, Value::Number(size as f64));
                        }
                        reports.tables[arm].push(row);
                    }
                }
                if crashed {
                    reports.results.fail(study, 0, &id, condition);
                }
            }
        }
        reports.file(study)
    }

    /// The true `corr` or `spearman` of the arms, from two million rows where no formula is at hand.
    pub fn true_correlation(&self, statistic: Statistic) -> f64 {
        use std::f64::consts::PI;
        let rho = self.correlation;
        match (statistic, self.shape) {
            (Statistic::Corr, Shape::Normal) => rho,
            (Statistic::Corr, Shape::Heavy) => rho * 2.0 / PI,
            (Statistic::Corr, Shape::Lognormal(s)) => libm::expm1(rho * s * s) / libm::expm1(s * s),
            (Statistic::Spearman, Shape::Normal | Shape::Lognormal(_) | Shape::SkewMinusTwo) => {
                6.0 / PI * libm::asin(rho / 2.0)
            }
            _ => {
                let generator = &mut Generator::named("true correlation");
                let pair = |_| {
                    let [a, b] = self.latent_pair(generator);
                    (self.shape.score(0, a, generator), self.shape.score(1, b, generator))
                };
                let (a, b): (Vec<f64>, Vec<f64>) = (0..2_000_000).map(pair).unzip();
                statistic.of(&a, &b).expect("the scores vary")
            }
        }
    }
}

/// `n` clusters, whose sizes are evenly spaced quantiles of [`cluster_size`].
fn clustered_items(n: usize, layout: Layout) -> Listing {
    let mut order = Vec::from_iter(0..n);
    if layout == Layout::Clusters {
        let mut generator = Generator::named("order of clusters");
        order.sort_by_cached_key(|_| generator.next_u64());
    }
    let items = order.into_iter().flat_map(|cluster| {
        let size = cluster_size(normal_quantile((cluster as f64 + 0.5) / n as f64));
        let attributes = Row::from_iter([("source", Value::Number(cluster as f64))]);
        (0..size).map(move |item| {
            (UnitId::Item(format!("q{cluster}-{item}").into()), attributes.clone())
        })
    });
    Listing::new(UnitKind::Item, items)
}
