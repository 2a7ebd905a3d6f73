//! From the keys of a study file to a [`Study`].

use indexmap::IndexSet;

use super::{
    Arm, Budget, Cohort, Document, HALF, Lister, Metric, OnFailure, Request, Source, Study,
    StudyFile, Units,
    arm::Given,
    command,
    conditions::combinations,
    file::{CohortKeys, Items, Names},
    hypothesis,
    validate::{check_names, check_settings},
};
use crate::{
    problem::Problem,
    record::{Listings, Role},
    rules::{Column, Scope},
    value::{Name, UnitKind, WALL_SECONDS},
};

impl Study {
    /// Checks everything that running or auditing the study relies on. [`Study::review`] then asks
    /// whether the design is sound.
    pub fn resolve(document: Document, lister: Lister) -> Result<Self, Problem> {
        let file: StudyFile = document.keys()?;
        check_names(&document, &file)?;
        check_settings(&document, &file)?;
        let arms =
            file.arms.iter().map(|(name, own)| Arm::resolve(&document, name, own, &file.run));
        let mut arms = arms.collect::<Result<Vec<_>, _>>()?;
        let conditions = combinations(&document, &file)?;
        let condition_names: Vec<Name> =
            conditions[0].iter().map(|(name, _)| name.clone()).collect();

        let mut listings = Listings::new();
        let id = file.run.id.as_deref().or(file.arms.values().find_map(|arm| arm.id.as_deref()));
        for (name, keys) in &file.cohorts {
            if let Some(Items::File(items)) = &keys.items {
                let listing = lister(name, Request::Items { file: items, id });
                let listing = listing
                    .map_err(|cause| document.at_value(&["cohorts", name, "items"], cause))?;
                listings.insert(name.clone(), listing);
            }
        }
        let confirm = confirm_index(&document, &file)?;
        let (confirm_name, confirm_keys) = file.cohorts.get_index(confirm).expect("found above");
        let stated_kind = stated_kind(confirm_keys);
        let item_columns =
            listings.get(confirm_name).map_or_else(Vec::new, |listing| listing.columns());

        let mut attributes: IndexSet<Name> = [HALF.into()].into();
        attributes.extend(stated_kind.map(|kind| Name::from(kind.key())));
        attributes.extend(condition_names.iter().cloned());
        attributes.extend(arms.iter().flat_map(|arm| arm.reading.row_id.iter().cloned()));
        attributes.extend(item_columns.iter().cloned());
        let mut scope = Scope {
            arms: arms.iter().map(|arm| arm.name.clone()).collect(),
            estimates: file.estimates.keys().map(Name::from).collect(),
            attributes: attributes.iter().cloned().collect(),
            open: stated_kind.is_none(),
            ..Scope::default()
        };
        let estimates = hypothesis::estimates(&document, &file, &mut scope)?;
        let hypotheses = hypothesis::hypotheses(&document, &file.hypotheses, &mut scope)?;
        let mut claimed = Vec::new();
        estimates.iter().for_each(|estimate| claimed.extend(estimate.columns()));
        for (_, rule) in hypotheses.iter().flat_map(|hypothesis| hypothesis.rules()) {
            rule.reads(&mut claimed, &mut Vec::new());
        }
        let validity = hypothesis::validity(&document, &file.validity, &mut scope)?;
        let gating = hypotheses.iter().filter(|h| h.primary).flat_map(|h| h.pass.claims());
        let gated: Vec<usize> =
            gating.flat_map(|(_, claim)| estimates[claim.estimate].columns()).collect();
        assign_metrics(&mut arms, &file, &scope, &claimed, &gated);

        if stated_kind.is_none() {
            let read = scope.columns.keys().filter_map(|column| match column {
                Column::Attribute(name) if !attributes.contains(name) => Some(name.clone()),
                _ => None,
            });
            let mut wanted: IndexSet<Name> =
                read.chain(confirm_keys.cluster.as_ref().map(Name::from)).collect();
            wanted.retain(|name| !["seed", "item", "repetition"].contains(&name.as_str()));
            let sources: Vec<&Arm> =
                arms.iter().filter(|arm| !arm.metrics.is_empty() && !arm.reference).collect();
            if !sources.is_empty() && sources.iter().all(|arm| arm.invocation().is_none()) {
                let request = Request::DataIds {
                    arms: sources,
                    attributes: wanted.into_iter().collect(),
                    conditions: &conditions[0],
                };
                let listing = lister(confirm_name, request);
                let listing =
                    listing.map_err(|cause| document.at_key(&["cohorts", confirm_name], cause))?;
                listings.insert(confirm_name.clone(), listing);
            }
        }
        let cohorts = cohorts(&document, &file, &arms, &listings)?;

        let commands = file.run.preflight.iter().flatten();
        let lease = file.lease.as_ref().map(|lease| {
            lease.seeds.set().ok_or_else(|| {
                document.at_value(&["lease", "seeds"], "these seeds run past 2^53-1")
            })
        });
        let mut study = Self {
            title: file.title.clone(),
            notes: file.notes.clone(),
            limitations: file.limitations.clone(),
            requires: Names::list(file.requires.as_ref()).to_vec(),
            supersedes: Names::list(file.supersedes.as_ref()).to_vec(),
            build: (file.run.build.as_ref())
                .map(|text| command::words(&document, &["run", "build"], text))
                .transpose()?,
            preflight: commands
                .map(|text| command::words(&document, &["run", "preflight"], text))
                .collect::<Result<_, _>>()?,
            conditions,
            conditions_by_keys: Default::default(),
            arms,
            cohorts,
            listings,
            lease: lease.transpose()?,
            columns: scope.columns.into_keys().collect(),
            estimates,
            hypotheses,
            validity,
            analysis: file.analysis,
            floor: file.floor,
            budget: Budget {
                wall: command::duration(&document, &["budget", "wall"], file.budget.wall.as_ref())?,
                jobs: file.budget.jobs,
                max_load: file.budget.max_load,
            },
            confirm,
            document,
        };
        for estimate in study.estimates.iter().filter(|estimate| estimate.covariate.is_some()) {
            study
                .arms_in(&estimate.columns())
                .into_iter()
                .for_each(|arm| study.arms[arm].single_row = true);
        }
        study.size_cohorts()?;
        study.check_arms(
            &file,
            Given {
                kind: study.unit_kind(),
                ranges: study
                    .cohorts
                    .iter()
                    .all(|cohort| matches!(cohort.units, Units::Range { .. })),
                conditions: condition_names,
                attributes: item_columns,
            },
        )?;
        Ok(study)
    }

    fn size_cohorts(&mut self) -> Result<(), Problem> {
        let widest =
            self.arms.iter().max_by_key(|arm| arm.units_factor).expect("a study has an arm");
        let confirm = &mut self.cohorts[self.confirm];
        confirm.factor = widest.units_factor;
        if confirm.factor > 1 && !matches!(confirm.units, Units::Range { .. }) {
            let message =
                "`units_factor` continues the confirm cohort's range, and this cohort is a list";
            return Err((self.document.at_value(&["arms", &widest.name, "units_factor"], message))
                .help("use `seeds = { start = ..., count = ... }`"));
        }
        self.cohorts
            .iter()
            .try_for_each(|cohort| cohort.check_size(&self.document, self.conditions.len()))
    }
}

fn stated_kind(keys: &CohortKeys) -> Option<UnitKind> {
    let seeds = keys.seeds.as_ref().map(|_| UnitKind::Seed);
    seeds
        .or(keys.items.as_ref().map(|_| UnitKind::Item))
        .or(keys.count.map(|_| UnitKind::Repetition))
}

fn confirm_index(document: &Document, file: &StudyFile) -> Result<usize, Problem> {
    let mut confirms =
        file.cohorts.iter().enumerate().filter(|(_, (_, keys))| keys.role == Role::Confirm);
    match (confirms.next(), confirms.next()) {
        (Some((index, _)), None) => Ok(index),
        (None, _) => Err(document
            .at_key(&["cohorts"], "the study has no confirm cohort")
            .help("give the cohort that decides it role = \"confirm\"")),
        (_, Some((_, (name, _)))) => Err(document
            .at_value(&["cohorts", name, "role"], "a study has one confirm cohort")
            .help("join them, or make the second a study that `requires` this one")),
    }
}

fn assign_metrics(
    arms: &mut [Arm],
    file: &StudyFile,
    scope: &Scope,
    claimed: &[usize],
    gated: &[usize],
) {
    let wall = Metric::new(WALL_SECONDS, file.metrics.get(WALL_SECONDS), true);
    for arm in arms.iter_mut() {
        arm.reference = arm.invocation().is_none();
        arm.wall_field = wall.field.clone();
    }
    for (index, (column, numeric)) in scope.columns.iter().enumerate() {
        if let Column::Metric { arm, name } = column {
            let arm = &mut arms[*arm];
            arm.metrics.push(Metric::new(name, file.metrics.get(name.as_str()), *numeric));
            arm.gated |= gated.contains(&index);
            arm.reference &= !claimed.contains(&index);
        }
    }
    // With nothing else to compare them to, the files are the study's subject.
    if arms.iter().all(|arm| arm.reference || arm.metrics.is_empty()) {
        arms.iter_mut().for_each(|arm| arm.reference = false);
    }
    // A fault in a reference is no reason to drop or score a unit that the arms finished.
    for arm in arms.iter_mut().filter(|arm| arm.reference) {
        arm.on_failure = OnFailure::Stop;
    }
}

fn cohorts(
    document: &Document,
    file: &StudyFile,
    arms: &[Arm],
    listings: &Listings,
) -> Result<Vec<Cohort>, Problem> {
    let data_file = arms.iter().find_map(|arm| match &arm.source {
        Source::Data(file) if !arm.reference => Some(file.as_str()),
        _ => None,
    });
    let mut cohorts: Vec<Cohort> = Vec::new();
    let mut by_role: Vec<_> = file.cohorts.iter().collect();
    by_role.sort_by_key(|(_, keys)| keys.role);
    let mut repetitions = 0u64;
    for (name, keys) in by_role {
        let (origin, listing) = match (&keys.items, listings.get(name)) {
            (Some(Items::File(items)), listing) => (items.as_str(), listing.cloned()),
            // A cohort that takes the data's ids leaves out those that other cohorts name.
            (_, listing) => {
                let free = |id: &_| {
                    cohorts
                        .iter()
                        .all(|c| c.units.position(id).is_none_or(|at| at >= c.units.count()))
                };
                (data_file.unwrap_or_default(), listing.map(|listing| listing.retaining(free)))
            }
        };
        let listing = listing.as_ref().map(|listing| (listing, origin));
        let cohort = Cohort::resolve(document, name, keys, listing, repetitions)?;
        repetitions = repetitions.saturating_add(keys.count.unwrap_or(0));
        if let Some(other) =
            cohorts.first().filter(|other| other.units.kind() != cohort.units.kind())
        {
            let kinds = (cohort.units.kind().key(), other.units.kind().key());
            let message = format!(
                "cohort `{name}` is made of {}s, but `{}` of {}s",
                kinds.0, other.name, kinds.1
            );
            return Err(document
                .at_key(&["cohorts", name], message)
                .help("a study has one kind of unit"));
        }
        if let Some(unknown) = keys.arms.iter().flatten().find(|arm| !file.arms.contains_key(*arm))
        {
            let span = document.key_span(&["cohorts", name, "arms"]);
            return Err(Problem::unknown(
                &span,
                "arm",
                unknown,
                file.arms.keys().map(String::as_str),
            ));
        }
        cohorts.push(cohort);
    }
    cohorts.sort_by_key(|cohort| file.cohorts.get_index_of(cohort.name.as_str()));
    Ok(cohorts)
}
