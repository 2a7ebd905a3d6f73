//! `seeds`.

use serde_json::json;

use super::{Output, free_seeds};
use crate::{
    error::{Result, Status},
    lease::{self, Bank, DEFAULT_SPACE, Holding, Standing},
    number::count,
    report::text::Page,
    store::Project,
    value::MAX_EXACT,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Only this space [default: every space; for `next`, "default"]
    #[arg(long, global = true, value_name = "NAME")]
    space: Option<String>,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Find a range of seeds that no study or bank holds; it is not reserved
    Next {
        /// How many seeds
        #[arg(value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_EXACT))]
        count: u64,
    },
}

pub fn seeds(args: Args) -> Result<Output> {
    let project = Project::here()?;
    let space = args.space.as_deref();
    match args.action {
        Some(Action::Next { count }) => next(&project, space.unwrap_or(DEFAULT_SPACE), count),
        None => {
            let standings = project.standings_with(project.removed_standings())?;
            Ok(map(&standings, &project.banks()?, space))
        }
    }
}

fn next(project: &Project, space: &str, wanted: u64) -> Result<Output> {
    let start = free_seeds::find(project, space, wanted)?;
    Ok(Output {
        status: Status::Success,
        text: format!("seeds = {{ start = {start}, count = {wanted} }}\n"),
        json: json!({ "space": space, "start": start, "count": wanted }),
    })
}

fn row(holding: &Holding) -> Vec<String> {
    vec![
        holding.units.to_string(),
        holding.holder.clone(),
        holding.tenure.to_string(),
        count(holding.units.len()),
    ]
}

fn map(standings: &[Standing], banks: &[Bank], only: Option<&str>) -> Output {
    let mut spaces = lease::map(standings, banks);
    spaces.retain(|space, _| only.is_none_or(|only| only == space));
    let mut page = Page::default();
    for (space, holdings) in &spaces {
        page.heading(&format!("Space `{space}`"));
        let header = ["units", "holder", "state", "count"].map(String::from).to_vec();
        let rows: Vec<_> = std::iter::once(header).chain(holdings.iter().map(row)).collect();
        page.table(2, 3, &rows);
    }
    if spaces.is_empty() {
        let place = only.map_or(String::new(), |space| format!(" in space `{space}`"));
        page.prose(0, &format!("No unit is leased or opened{place}."));
    }
    Output { status: Status::Success, text: page.finish(), json: json!({ "spaces": spaces }) }
}
