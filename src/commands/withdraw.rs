//! `withdraw`.

use serde_json::json;

use super::{Output, stop::Args};
use crate::{
    engine::Runner,
    error::{Result, Status, shown},
    report::text::Page,
    store::StudySource,
};

pub fn withdraw(args: Args) -> Result<Output> {
    let reason = args.reason.text()?;
    let mut runner = Runner::open(StudySource::find(&args.file)?, args.signing.options()?)?;
    runner.withdraw(reason)?;
    let name = &runner.source.name;
    let mut page = Page::default();
    page.prose(0, &format!("The verdict of `{name}` is withdrawn. It can still be read in {}, and its units stay spent.", shown(runner.folder())));
    Ok(Output {
        status: Status::Success,
        text: page.finish(),
        json: json!({ "study": name, "withdrawn": runner.history().withdrawal }),
    })
}
