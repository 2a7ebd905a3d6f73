//! What a person may do to a frozen study: amend it, stop it, or withdraw its verdict.

use super::{Reached, Runner};
use crate::{
    error::{Error, Result, typed},
    record::{Event, Version},
    study::{Amendable, barred_changes},
};

impl Runner {
    fn refuse_unless_open(&self, verb: &str) -> Result<()> {
        let (name, file) = (&self.source.name, typed(&self.source.path));
        if self.history().is_closed() {
            return Err(Error::refused(format!(
                "study `{name}` has its verdict, so there is nothing to {verb}"
            ))
            .help(format!(
                "a new study may supersede it, or: foreword withdraw {file} --reason \"...\""
            )));
        }
        if !self.history().was_frozen() {
            return Err(Error::refused(format!(
                "study `{name}` is a draft, so there is nothing to {verb}"
            ))
            .help(format!("a draft may be edited freely; then: foreword run {file}")));
        }
        Ok(())
    }

    /// Records the file as it now is. Before any confirm unit is open, the study is then gated again.
    pub fn amend(&mut self, reason: String) -> Result<Reached> {
        self.refuse_unless_open("amend")?;
        let (old, amendable) = (self.current(), self.history().amendable());
        let (study, _) = self.source.load(Some(&old))?;
        let barred = barred_changes(&old.study, &study, amendable);
        if !barred.is_empty() {
            let also =
                if amendable == Amendable::CohortLength { "a longer confirm cohort, " } else { "" };
            let listed: Vec<_> =
                barred.iter().take(10).map(|change| format!("\n  {change}")).collect();
            return Err(Error::refused(format!("confirm units are open, so these may not change:{}", listed.concat())).help(format!(
                "only {also}prose, `timeout`, `retries` and [budget] may; for more, write a new study with supersedes = {:?}",
                self.source.name
            )));
        }
        let version = if amendable == Amendable::Anything {
            self.new_version(&study, &study.arms_of(study.confirm()))?
        } else {
            self.verify_pins()?;
            Version {
                text: study.document.text.clone(),
                listings: study.listings.clone(),
                pins: old.version.pins.clone(),
                leases: study.leases(),
                edition: old.version.edition,
            }
        };
        let same_text = study.document.digest == old.study.document.digest;
        if same_text
            && (&version.pins, &version.listings) == (&old.version.pins, &old.version.listings)
        {
            return Err(Error::usage(
                "the study and its pins are as they were frozen, so there is nothing to amend",
            ));
        }
        let leases = self.claim(&study, &version.pins)?;
        let (plan, supersedes) = (self.history().amended_plan(&study), study.supersedes.clone());
        self.record.record(Event::Amendment {
            reason,
            version: version.into(),
            supersedes,
            plan,
        })?;
        drop(leases);
        if amendable == Amendable::Anything {
            return self.plan(study, true);
        }
        // A longer cohort is gated at once, on the units that refused the shorter.
        if let Some(gate @ (Event::Admission { .. } | Event::Refusal { .. })) =
            self.record.history.step_event()
            && self.history().refused.is_none()
        {
            self.record.record(gate)?;
            self.record.sync()?;
        }
        self.plan(study, true)
    }

    pub fn stop(&mut self, reason: String) -> Result<Reached> {
        self.refuse_unless_open("stop")?;
        if self.history().frozen.is_none() {
            return Err(Error::refused(
                "the amended study has not passed the gate, so no run has begun",
            )
            .help(format!("to gate it: foreword freeze {}", typed(&self.source.path))));
        }
        let own = self.history().standing.as_ref().map(|standing| standing.record);
        let project = &self.source.project;
        self.others = project.standings_with(project.removed_standings())?;
        self.others.retain(|other| Some(other.record) != own);
        if self.history().stopped.is_none() {
            self.record.record(Event::Stop { reason })?;
        }
        self.conclude()
    }

    pub fn withdraw(&mut self, reason: String) -> Result<()> {
        let name = &self.source.name;
        match (self.history().is_closed(), &self.history().withdrawal) {
            (true, None) => self.record.record(Event::Withdrawal { reason }),
            (true, Some(_)) => {
                Err(Error::refused(format!("the verdict of `{name}` is withdrawn already")))
            }
            (false, _) => Err(Error::refused(format!("study `{name}` has no verdict to withdraw"))
                .help(format!(
                    "to end it early: foreword stop {} --reason \"...\"",
                    typed(&self.source.path)
                ))),
        }
    }

    /// Signs the verdict that another process came to at this one's request.
    pub fn sign_head(&self) -> Result<()> {
        self.history().head().map_or(Ok(()), |(_, event)| self.record.sign(event))
    }

    pub fn verdict(&self) -> Option<&crate::record::Verdict> {
        self.record.verdict.as_ref()
    }
}
