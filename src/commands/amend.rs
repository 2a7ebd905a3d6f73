//! `amend`.

use super::{Output, Placement, Reason, outcome};
use crate::{difference::json, error::Result, report::text::Page};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub placement: Placement,
    #[command(flatten)]
    pub reason: Reason,
}

pub fn amend(args: Args) -> Result<Output> {
    let reason = args.reason.text()?;
    let mut runner = args.placement.open(None)?;
    let reached = runner.amend(reason)?;
    let history = runner.history();
    let (current, amendment) =
        history.current.as_ref().zip(history.amendments.last()).expect("it has just been amended");
    let mut output = outcome::of(&runner, &current.study, reached);
    let mut page = Page::default();
    page.heading("The amendment is on record");
    amendment.changes.iter().for_each(|change| page.prose(2, &change.to_string()));
    page.gap();
    output.text.insert_str(0, &page.finish());
    output.json["amendment"] = json(amendment);
    Ok(output)
}
