//! `run`.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde_json::json;

use super::{Output, Placement, outcome};
use crate::{
    engine::Runner,
    error::{Error, Result, Status, shown},
    judge::{Data, judge},
    number::{counted, readable},
    problem::Problem,
    record::Role,
    report::text::{self, Page},
    study::{Cohort, Study},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub placement: Placement,
    /// Run only this pilot or tune cohort of a draft
    #[arg(long, value_name = "NAME")]
    pub cohort: Option<String>,
    /// Keep the record in `DIR/STUDY`, outside the project's; only for `count` or `reuse` cohorts
    #[arg(long, value_name = "DIR")]
    pub results: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Output> {
    let mut runner = args.placement.open(args.results)?;
    let study = runner.load()?;
    let named = args.cohort.map(|name| {
        study.cohort(&name).ok_or_else(|| {
            let Problem { message, help, .. } = Problem::unknown(
                &(0..0),
                "cohort",
                &name,
                study.cohorts.iter().map(|c| c.name.as_str()),
            );
            Error { help, ..Error::usage(message) }
        })
    });
    let reached = match named.transpose()? {
        Some(cohort) if cohort.role == Role::Tune => {
            runner.run_cohort(&study, &cohort.name)?;
            return Ok(tuned(&runner, &study, cohort));
        }
        Some(cohort) if cohort.role == Role::Pilot && study.pilots().count() > 1 => {
            runner.run_cohort(&study, &cohort.name)?;
            let text = format!(
                "Pilot `{}` is complete. `foreword plan` pools the pilots and gives the floors.\n",
                cohort.name
            );
            return Ok(Output {
                status: Status::Success,
                text,
                json: json!({ "cohort": cohort.name, "role": cohort.role }),
            });
        }
        Some(cohort) if cohort.role == Role::Pilot => runner.plan(study.clone(), false)?,
        _ => runner.run(study.clone())?,
    };
    Ok(outcome::of(&runner, &study, reached))
}

/// A tune cohort shows everything: each arm's fields, and the estimates that its arms allow.
fn tuned(runner: &Runner, study: &Study, cohort: &Cohort) -> Output {
    let history = runner.history();
    let results =
        history.gather(history.current.as_ref().expect("the cohort has run"), cohort.clone());
    let data =
        Data { study, results: &results, tables: &history.tables, units: cohort.units.count() };
    let arms: IndexMap<_, _> = results
        .arms
        .iter()
        .map(|&arm| (study.arms[arm].name.as_str(), data.describe_arm(arm)))
        .collect();
    let mut estimates = judge(data, None).estimates;
    estimates.retain(|_, estimate| estimate.n > 0);

    let mut page = Page::default();
    page.heading(&format!(
        "Tune cohort `{}`: {}. It decides nothing.",
        cohort.name,
        counted(data.units, "unit")
    ));
    let mut rows = vec![["arm", "field", "mean", "sd", "min", "max"].map(String::from).to_vec()];
    for (arm, fields) in &arms {
        for (field, summary) in fields {
            let numbers = [summary.mean, summary.sd, summary.min, summary.max]
                .map(|number| number.map_or("-".into(), readable));
            rows.push([arm.to_string(), field.to_string()].into_iter().chain(numbers).collect());
        }
    }
    page.table(2, 2, &rows);
    text::estimates(&mut page, &estimates, None);
    page.gap();
    page.labelled(
        text::Tone::Strong,
        "Rows",
        &shown(&runner.folder().join("rows").join(cohort.name.as_str())),
    );
    let json = json!({ "cohort": cohort.name, "role": cohort.role, "units": data.units, "arms": arms, "estimates": estimates });
    Output { status: Status::Success, text: page.finish(), json }
}
