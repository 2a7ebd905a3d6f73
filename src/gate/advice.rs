//! Designs that would reach the same answer, and what each would cost. All of it comes from the
//! pilot's spread and times, and none from its effect.

use serde::Serialize;

use super::gate;
use crate::{
    judge::{Data, Sampler},
    lease::UnitSet,
    record::{Gate, GatedBound},
    rules::{Column, RowExpr, Rule, linear_in_means, linear_in_terms},
    stats::{Fit, Limits, Side, expected_share, look_alphas, look_sizes, normal_quantile},
    study::{HALF, Study, Units},
    value::UnitKind,
};

const LOOKS: usize = 10;
const FACTORS: [usize; 4] = [2, 4, 8, 16];
/// A cheap arm must save this share of the cost to be worth its complication, and the pilot's noise.
const WORTHWHILE: f64 = 0.05;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Advice {
    /// Each would be admitted on this pilot.
    pub designs: Vec<Design>,
    /// The index of the design that costs least, on average, when the effect is the target.
    pub cheapest: Option<usize>,
    /// Whether a cheap arm on more units pays. Absent where the study could not use one.
    pub cheap_arm_pays: Option<bool>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Design {
    pub name: String,
    pub looks: usize,
    pub units_factor: usize,
    pub units_needed: usize,
    /// Units used on average if there is no effect, the target effect, or twice that.
    pub expected_units: [f64; 3],
    /// The same in seconds on one job, the cheap arm's extra units included.
    pub expected_seconds: Option<[f64; 3]>,
    /// The lines that make the study this design.
    pub toml: String,
}

impl Design {
    fn cost_at_target(&self) -> f64 {
        self.expected_seconds.unwrap_or(self.expected_units)[1]
    }
}

impl Advice {
    /// Leaves the designs that differ from this study only in the size of its cohort.
    pub fn keep_only(&mut self, study: &Study) {
        self.designs.retain(|design| {
            (design.looks, design.units_factor) == (study.analysis.looks, study.confirm().factor)
        });
        (self.cheapest, self.cheap_arm_pays) = (self.designs.first().map(|_| 0), None);
    }
}

/// A covariate that an estimate could take.
struct Helper {
    estimate: usize,
    expr: RowExpr,
    text: String,
}

pub fn advise(pilot: Data) -> Advice {
    let study = pilot.study;
    let mut plain = study.clone();
    plain.estimates.iter_mut().for_each(|estimate| estimate.covariate = None);
    plain.arms.iter_mut().for_each(|arm| arm.units_factor = 1);
    let with_looks = |looks| {
        let mut variant = plain.clone();
        variant.analysis.looks = looks;
        variant
    };
    let removal = match study.confirm().factor {
        1 => "",
        _ => "\n# and remove each `units_factor` and `covariate`\n",
    };
    let mut designs = Vec::from_iter(design(pilot, &with_looks(1), "one look".into(), removal));
    let looks = if study.can_stop_early() { LOOKS } else { 1 };
    if looks > 1 {
        let staged = design(pilot, &with_looks(looks), "ten looks".into(), removal);
        designs.extend(staged.filter(|design| look_sizes(design.units_needed, looks).len() > 1));
    }
    let mut helped = Vec::new();
    for helper in helpers(study) {
        let mut columns = Vec::new();
        helper.expr.columns(&mut columns);
        let arms = study.arms_in(&columns);
        let names = crate::problem::quoted(arms.iter().map(|&arm| &study.arms[arm].name));
        for factor in FACTORS {
            let mut variant = with_looks(looks);
            variant.estimates[helper.estimate].covariate = Some(helper.expr.clone());
            let estimate = &study.estimates[helper.estimate];
            let mut toml =
                format!("\n[estimates.{}]\ncovariate = {:?}\n", estimate.name, helper.text);
            for &arm in &arms {
                variant.arms[arm].units_factor = factor;
                toml += &format!("\n[arms.{}]\nunits_factor = {factor}\n", study.arms[arm].name);
            }
            if variant.covariate_fault(&variant.estimates[helper.estimate]).is_none() {
                let name = format!(
                    "{}, {names} x{factor}",
                    if looks > 1 { "ten looks" } else { "one look" }
                );
                helped.extend(
                    design(pilot, &variant, name, &toml)
                        .filter(|design| design.expected_seconds.is_some()),
                );
            }
        }
    }
    let cheapest = |designs: &[Design]| {
        (0..designs.len())
            .min_by(|&a, &b| designs[a].cost_at_target().total_cmp(&designs[b].cost_at_target()))
    };
    let cheap_arm_pays = cheapest(&helped).zip(cheapest(&designs)).map(|(with, without)| {
        let pays =
            helped[with].cost_at_target() < (1.0 - WORTHWHILE) * designs[without].cost_at_target();
        designs.extend(pays.then(|| helped.swap_remove(with)));
        pays
    });
    Advice { cheapest: cheapest(&designs), designs, cheap_arm_pays }
}

/// The study's own covariates, or else each arm's own term in each gated mean. A timed study gets
/// none, because naming its cheap arm would name its winner.
fn helpers(study: &Study) -> Vec<Helper> {
    let mut helpers = Vec::new();
    if study.is_timed() || !matches!(study.confirm().units, Units::Range { .. }) {
        return helpers;
    }
    let mut gated: Vec<usize> =
        study.primaries().flat_map(|h| h.pass.claims()).map(|(_, claim)| claim.estimate).collect();
    gated.sort_unstable();
    gated.dedup();
    for index in gated {
        let estimate = &study.estimates[index];
        if let Some(expr) = estimate.covariate.clone() {
            let text =
                study.document.values["estimates"][estimate.name.as_str()]["covariate"].as_str();
            helpers.push(Helper { estimate: index, expr, text: text.unwrap_or_default().into() });
        } else if let Some(means) = linear_in_means(&estimate.value)
            .filter(|_| study.arms_in(&estimate.columns()).len() > 1)
        {
            for (_, term) in
                means.terms.iter().flat_map(|(_, summary)| linear_in_terms(&summary.x).terms)
            {
                if let RowExpr::Column(column) = term
                    && let Column::Metric { arm, name } = &study.columns[*column]
                {
                    let text = format!("{}.{name}", study.arms[*arm].name);
                    helpers.push(Helper { estimate: index, expr: term.clone(), text });
                }
            }
        }
    }
    helpers
}

/// The looks' boundaries, moved out as far as the pilot's skew would move this bound and its opposite.
fn limits(pilot: Data, bound: &GatedBound, sizes: &[usize]) -> Limits {
    let mut limits = Limits::spending(bound.alpha, bound.alpha, sizes);
    let sampler = Sampler { data: pilot, stratum: &[], projection: 1.0 };
    let estimate = pilot.study.estimates.iter().find(|estimate| estimate.name == bound.estimate);
    let fit = estimate.and_then(|own| Some(Fit::new(sampler.pilot(own).ok()?, own.settings)));
    let Some(fit) = fit else { return limits };
    let side = if bound.target_effect > bound.threshold { Side::Lower } else { Side::Upper };
    for (look, (alpha, &units)) in
        look_alphas(bound.alpha, sizes).into_iter().zip(sizes).enumerate()
    {
        limits.pass[look] += fit.skew_allowance(side, alpha, units);
        limits.fail[look] += fit.skew_allowance(side.opposite(), alpha, units);
    }
    limits
}

fn design(pilot: Data, variant: &Study, name: String, more_toml: &str) -> Option<Design> {
    let pilot = Data { study: variant, ..pilot };
    let Gate { units_needed, estimates, cost, .. } = gate(pilot);
    let units_needed = units_needed?;
    let binding = estimates
        .values()
        .max_by_key(|bound| bound.units_needed.filter(|&units| units <= units_needed))?;
    let sizes = look_sizes(units_needed, variant.analysis.looks);
    let inflation = crate::stats::inflation(binding.alpha, binding.alpha, binding.power, &sizes);
    let drift =
        (normal_quantile(1.0 - binding.alpha) + normal_quantile(binding.power)) * inflation.sqrt();
    let limits = limits(pilot, binding, &sizes);
    let expected_units = [0.0, 1.0, 2.0]
        .map(|multiple| units_needed as f64 * expected_share(&limits, &sizes, drift, multiple));
    let confirm = variant.confirm();
    // A rule on each half has nothing to say of the second until the first is over.
    let by_halves = variant.primaries().any(|hypothesis| {
        let mut found = false;
        hypothesis.pass.walk(&mut |rule| found |= matches!(rule, Rule::Strata { column, .. } if variant.columns[*column] == Column::Attribute(HALF.into())));
        found
    });
    let expected_units = expected_units
        .map(|units| if by_halves { (units_needed as f64 + units) / 2.0 } else { units });
    let units_factor = variant.arms.iter().map(|arm| arm.units_factor).max()?;
    let mut others = UnitSet::default();
    variant
        .cohorts
        .iter()
        .filter(|other| other.name != confirm.name)
        .for_each(|other| others.add(&other.all_units()));
    let clear_of_others = |start: u64, stride: u64| {
        let seeds =
            (units_needed as u64).saturating_mul(stride).saturating_mul(units_factor as u64);
        let clear = others.common(&UnitSet::range(start..start.saturating_add(seeds))).is_empty();
        others
            .seeds()
            .next_back()
            .filter(|_| !clear)
            .map_or(start, |last| last.end.next_multiple_of(1000))
    };
    let size = match confirm.units {
        Units::Range { kind: UnitKind::Seed, start, stride, .. } => {
            let (start, stride) = (
                clear_of_others(start, stride),
                if stride > 1 { format!(", stride = {stride}") } else { String::new() },
            );
            format!("seeds = {{ start = {start}, count = {units_needed}{stride} }}")
        }
        Units::Range { .. } => format!("count = {units_needed}"),
        _ if confirm.cluster.is_some() => format!("# list items from {units_needed} clusters"),
        _ => format!("# list {units_needed} {}s", confirm.units.kind().key()),
    };
    let looks = variant.analysis.looks;
    Some(Design {
        name,
        looks,
        units_factor,
        units_needed,
        expected_units,
        expected_seconds: cost
            .map(|cost| expected_units.map(|units| units * cost.per_unit.wall_seconds)),
        toml: format!(
            "[cohorts.{}]\n{size}\n\n[analysis]\nlooks = {looks}\n{more_toml}",
            confirm.name
        ),
    })
}
