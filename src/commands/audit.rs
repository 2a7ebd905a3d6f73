//! `audit`.

use std::path::PathBuf;

use rayon::prelude::*;
use serde_json::json;

use super::{
    Output,
    annotations::{Annotation, github},
    scope::Scope,
};
use crate::{
    audit::{
        Audit, Audited, FreezeCommitted, Options, Remarks, State, audit_project, audit_record,
    },
    error::{Error, Result, Status},
    history::Finding,
    number::counted,
    record::Validity,
    report::text::{Page, Tone},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Record folders, study files, or folders of either [default: the whole project]
    pub paths: Vec<PathBuf>,
    /// Check the pins, run N recorded units again and compare them. This runs the record's commands
    #[arg(long, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    pub replay: Option<usize>,
    /// Require each freeze and verdict to be signed by a key in this ssh-keygen file
    #[arg(long, value_name = "FILE")]
    pub allowed_signers: Option<PathBuf>,
}

pub fn audit(args: Args) -> Result<Output> {
    if let Some(file) = &args.allowed_signers {
        std::fs::read(file).map_err(Error::io("read", file))?;
    }
    let options = Options { allowed_signers: args.allowed_signers, replay: args.replay };
    let audit = examine(Scope::of(&args.paths)?, &options)?;
    let remarks = || audit.records.iter().map(|record| &record.remarks).chain([&audit.remarks]);
    let findings: Vec<&Finding> = remarks().flat_map(|own| &own.findings).collect();
    let notes: Vec<&Finding> = remarks().flat_map(|own| &own.notes).collect();
    // A note on the project says what could not be checked, which a green job would hide.
    let errors = findings.iter().map(|&finding| ("error", finding));
    let annotated = errors.chain(audit.remarks.notes.iter().map(|note| ("warning", note)));
    let annotations = annotated.map(|(level, finding)| Annotation {
        level,
        file: &finding.file,
        line: finding.line,
        message: finding.to_string(),
    });
    let record = |record: &Audited| {
        let mut fields = crate::difference::json(record);
        fields["clean"] = record.remarks.findings.is_empty().into();
        fields
    };
    let (records, page): (Vec<_>, _) =
        rayon::join(|| audit.records.iter().map(record).collect(), || text(&audit, findings.len()));
    let mut output = Output {
        status: if findings.is_empty() { Status::Success } else { Status::Differs },
        text: page + &github("audit", annotations),
        json: json!({ "clean": findings.is_empty(), "records": null, "findings": findings, "notes": notes }),
    };
    // The macro would copy them.
    output.json["records"] = records.into();
    // The output need not wait for this.
    rayon::spawn(move || drop(audit));
    Ok(output)
}

fn examine(mut scope: Scope, options: &Options) -> Result<Audit> {
    for source in &scope.named {
        let record = source.record();
        if !record.exists() {
            // A mistyped name is not a record that has gone.
            std::fs::metadata(&source.path).map_err(Error::io("read", &source.path))?;
        }
        let part =
            scope.parts.get_mut(&source.project.root).expect("each named study has its part");
        part.records.insert(record);
    }
    let lone: Vec<_> = scope.lone.iter().chain(&scope.empty).collect();
    let one = |folder: &&PathBuf| audit_record(folder, None, options);
    let records = match options.replay {
        Some(_) => lone.iter().map(one).collect(),
        None => lone.par_iter().map(one).collect(),
    };
    let mut audit = Audit { records, ..Audit::default() };
    for part in scope.parts.values() {
        let more = audit_project(part, options);
        audit.records.extend(more.records);
        audit.remarks.findings.extend(more.remarks.findings);
        audit.remarks.notes.extend(more.remarks.notes);
    }
    Ok(audit)
}

fn state(record: &Audited) -> String {
    let verdict = record.validity.zip(record.outcome).zip(record.evidence);
    let state = match (record.state, verdict) {
        (_, Some(((Validity::Valid, outcome), evidence))) => {
            format!("{outcome}, {evidence} evidence")
        }
        (_, Some(((validity, outcome), _))) => format!("{validity} run, outcome {outcome}"),
        (State::Unreadable, _) => "unreadable".into(),
        (State::Draft, _) => "draft".into(),
        (State::Refused, _) => "refused by the gate".into(),
        (State::Frozen, _) => "frozen, not yet run".into(),
        (State::Unfinished, _) => "no verdict yet".into(),
        (State::Finished, _) => "its verdict cannot be recomputed".into(),
    };
    if record.withdrawn { format!("withdrawn; was {state}") } else { state }
}

fn facts(record: &Audited) -> impl Iterator<Item = String> {
    let commit =
        record.freeze_commit.as_ref().and_then(|commit| commit.get(..10)).unwrap_or_default();
    let freeze = record.freeze_committed.map(|committed| match committed {
        FreezeCommitted::BeforeRun => {
            format!("the freeze was committed before the run and the verdict, in {commit}")
        }
        FreezeCommitted::BeforeVerdict => {
            format!("the freeze was committed during the run, before the verdict, in {commit}")
        }
        FreezeCommitted::WithVerdict => {
            format!("the freeze was committed only with the verdict, in {commit}")
        }
        FreezeCommitted::Never => "the freeze has not been committed".into(),
    });
    let signed = (!record.signed_by.is_empty())
        .then(|| format!("signed by {}", record.signed_by.join(", ")));
    let replayed = (!record.replayed.is_empty())
        .then(|| format!("{} run again", counted(record.replayed.len(), "unit")));
    [freeze, signed, replayed].into_iter().flatten()
}

fn list(page: &mut Page, indent: usize, remarks: &Remarks) {
    remarks.findings.iter().for_each(|finding| page.verbatim(indent, &finding.to_string()));
    remarks.notes.iter().for_each(|note| page.verbatim(indent, &format!("note: {note}")));
}

fn text(audit: &Audit, findings: usize) -> String {
    let mut page = Page::default();
    for record in &audit.records {
        let (tone, word) = match record.remarks.findings.is_empty() {
            true => (Tone::Good, "clean"),
            false => (Tone::Bad, "differs"),
        };
        page.labelled(tone, word, &format!("{} ({})", record.path, state(record)));
        facts(record).for_each(|fact| page.verbatim(2, &fact));
        list(&mut page, 2, &record.remarks);
    }
    page.gap();
    list(&mut page, 0, &audit.remarks);
    let found = if findings == 0 { "no findings".into() } else { counted(findings, "finding") };
    page.heading(&format!("{} audited, {found}.", counted(audit.records.len(), "record")));
    page.finish()
}
