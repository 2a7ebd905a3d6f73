//! A study and its pilot's rows to floors, and so to a plan or a refusal.

mod advice;
mod cost;
mod demand;
mod floor;
mod review;

use std::collections::BTreeMap;

pub use advice::{Advice, Design, advise};
use demand::{Demand, Demands};
pub use review::review;

use crate::{
    judge::{Data, Results},
    record::{ArmPlan, Boundary, Gate, GatedBound, Plan},
    stats::boundaries,
    study::Study,
};

/// The gate on a pilot's rows.
pub fn gate(pilot: Data) -> Gate {
    let mut gate = with_demands(pilot.study, Some(pilot), |confirm, demands| {
        assemble(confirm, pilot.groups(), demands, |demand| {
            Some(floor::from_pilot(demand, confirm, pilot))
        })
    });
    gate.cost = cost::project(pilot, &gate);
    gate
}

/// The refusal that `min_sd` alone brings about, whatever a pilot of `pilot_units` might show.
pub fn refusal_by_min_sd(study: &Study) -> Option<Gate> {
    study.estimates.iter().find(|estimate| estimate.min_sd.is_some())?;
    let gate = with_demands(study, None, |confirm, demands| {
        assemble(confirm, 0, demands, |demand| floor::from_min_sd(demand, confirm))
    });
    (!gate.admitted).then_some(gate)
}

fn with_demands<T>(
    study: &Study,
    pilot: Option<Data>,
    then: impl FnOnce(Data, &Demands) -> T,
) -> T {
    let planned = Results::new(study, study.confirm().clone());
    let confirm = Data { study, results: &planned, tables: &[], units: 0 };
    then(confirm, &Demands::of(confirm, pilot))
}

fn assemble(
    confirm: Data,
    pilot_units: usize,
    demands: &Demands,
    floor: impl Fn(&Demand) -> Option<GatedBound>,
) -> Gate {
    let by_demand: Vec<Option<GatedBound>> = demands.all().into_iter().map(floor).collect();
    let admitted = demands
        .holds(&|demand| by_demand[demand.index].as_ref().is_none_or(|bound| bound.admitted));
    let units_needed = demands.units_needed(&|demand| {
        by_demand[demand.index].as_ref().map_or(Some(0), |bound| bound.units_needed)
    });
    let bounds: Vec<GatedBound> = by_demand.into_iter().flatten().collect();
    let mut estimates = BTreeMap::<String, GatedBound>::new();
    // A branch of an `or` that the study does not rest on says least about the estimate.
    let rank = |bound: &GatedBound| {
        (bound.distance > 0.0, bound.admitted == admitted, bound.units_needed.unwrap_or(usize::MAX))
    };
    for bound in &bounds {
        if estimates.get(&bound.estimate).is_none_or(|known| rank(bound) > rank(known)) {
            estimates.insert(bound.estimate.clone(), bound.clone());
        }
    }
    Gate {
        admitted,
        units: confirm.cohort().groups(),
        pilot_units,
        units_needed,
        estimates,
        bounds,
        cost: None,
    }
}

/// The plan to freeze. `gate` is absent if there is no floor yet.
pub fn plan(study: &Study, gate: Option<Gate>) -> Plan {
    let (looks, information) = (study.look_sizes(), study.look_information());
    let mut alphas = vec![study.analysis.one_sided_alpha()];
    with_demands(study, None, |_, demands| {
        alphas.extend(
            demands.all().iter().flat_map(|demand| [demand.levels.pass, demand.levels.fail]),
        );
    });
    alphas.extend(gate.iter().flat_map(|gate| &gate.bounds).map(|bound| bound.alpha));
    alphas.sort_by(|a, b| b.total_cmp(a));
    alphas.dedup();
    let arm_plan = |arm: &crate::study::Arm| ArmPlan {
        mode: arm.mode(),
        retries: arm.retries,
        on_failure: arm.on_failure.clone(),
        units_factor: arm.units_factor,
    };
    Plan {
        units: study.confirm().units.count(),
        arms: study.arms.iter().map(|arm| (arm.name.to_string(), arm_plan(arm))).collect(),
        analysis: study.analysis,
        floor: study.floor,
        methods: study
            .estimates
            .iter()
            .map(|estimate| (estimate.name.to_string(), estimate.settings.method))
            .collect(),
        boundaries: alphas
            .into_iter()
            .map(|alpha| Boundary { alpha, z: boundaries(alpha, &information) })
            .collect(),
        looks,
        gate,
    }
}
