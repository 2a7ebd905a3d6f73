//! The combinations of a study's conditions.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexSet;

use super::{Document, Study, StudyFile};
use crate::{
    problem::Problem,
    rules::{Comparison, Scalar, is_identifier},
    value::{Name, Row, Value},
};

const MAX_CONDITIONS: usize = 100_000;

pub type ByKeys = HashMap<Vec<Name>, Vec<usize>>;

pub fn combinations(document: &Document, file: &StudyFile) -> Result<Vec<Row>, Problem> {
    let mut combinations = vec![Row::default()];
    // By name, since the order of keys is not part of the study's hash.
    for (name, values) in file.run.conditions.iter().flatten().collect::<BTreeMap<_, _>>() {
        let fault = |message: &str| Err(document.at_key(&["run", "conditions", name], message));
        let spelt: IndexSet<String> = values
            .iter()
            .map(|value| value.as_number().map_or(value.to_string(), |n| n.to_string()))
            .collect();
        if !is_identifier(name) {
            return fault("a condition's name is made of letters, digits and `_`");
        } else if values.is_empty() || spelt.len() < values.len() {
            return fault("a condition needs one or more values, all different");
        } else if combinations.len() * values.len() > MAX_CONDITIONS {
            return fault("the limit is 100,000 combinations of conditions");
        }
        let with = |row: &Row, value: &Value| {
            let mut row = row.clone();
            row.set(name, value.clone());
            row
        };
        combinations = combinations
            .iter()
            .flat_map(|row| values.iter().map(|value| with(row, value)))
            .collect();
    }
    Ok(combinations)
}

impl Study {
    /// The combination with these values, which are in the order of their names. They mostly come
    /// in order, so the one found `last` and the one after it are tried first.
    pub fn condition_of<'a>(
        &self,
        values: impl Iterator<Item = Scalar<'a>> + Clone,
        last: usize,
    ) -> Option<usize> {
        let matches = |&index: &usize| {
            let mut pairs = values.clone().zip(self.conditions[index].iter());
            pairs
                .all(|(value, (_, own))| value.compare(Comparison::Equal, own.into()) == Some(true))
        };
        (last..self.conditions.len())
            .take(2)
            .find(matches)
            .or_else(|| self.conditions_like(values.clone()).find(matches))
    }

    /// The few combinations that could have these values.
    pub fn conditions_like<'a>(
        &self,
        values: impl Iterator<Item = Scalar<'a>>,
    ) -> impl Iterator<Item = usize> {
        let known = self.conditions_by_keys.get_or_init(|| {
            let mut known = ByKeys::new();
            for (index, row) in self.conditions.iter().enumerate() {
                let keys = row.iter().map(|(_, value)| Scalar::from(value).key());
                known.entry(keys.collect()).or_default().push(index);
            }
            known
        });
        known.get(&Vec::from_iter(values.map(Scalar::key))).into_iter().flatten().copied()
    }
}
