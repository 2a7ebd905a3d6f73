//! Plain summaries of what an arm reported.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Data;
use crate::{
    record::ROW_COUNT,
    stats::Statistic,
    value::{Name, Value},
};

#[derive(Clone, Copy, Debug, Serialize)]
pub struct FieldSummary {
    pub rows: usize,
    pub mean: Option<f64>,
    pub sd: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

impl Data<'_> {
    /// Each field of an arm that holds numbers, apart from those that only say which row it is.
    pub fn describe_arm(&self, index: usize) -> BTreeMap<Name, FieldSummary> {
        let (study, arm) = (self.study, &self.study.arms[index]);
        let is_key = |name: &Name| {
            [study.unit_kind().key(), ROW_COUNT].contains(&name.as_str())
                || arm.reading.row_id.contains(name)
                || study.conditions[0].get(name).is_some()
        };
        let mut fields = BTreeMap::<Name, Vec<f64>>::new();
        let kept = (0..self.units).filter(|&unit| self.results.drop_limit(unit).is_none());
        for place in kept.flat_map(|unit| self.results.places(study, index, unit)) {
            let (table, rows) = self.results.slot(place).rows().unwrap_or_default();
            for row in rows.map(|row| self.tables[table].row(row)) {
                for (field, value) in row.iter().filter(|(field, _)| !is_key(field)) {
                    let (name, number) =
                        match arm.metrics.iter().find(|metric| metric.field == *field) {
                            Some(metric) => (&metric.name, metric.read(value.into()).number()),
                            None => (
                                field,
                                value.as_number().filter(|_| !matches!(value, Value::Text(_))),
                            ),
                        };
                    if let Some(number) = number {
                        fields.entry(name.clone()).or_default().push(number);
                    }
                }
            }
        }
        let summarise = |values: &[f64]| {
            let [mean, sd, min, max] =
                [Statistic::Mean, Statistic::Sd, Statistic::Min, Statistic::Max]
                    .map(|statistic| statistic.of(values, &[]));
            FieldSummary { rows: values.len(), mean, sd, min, max }
        };
        fields.into_iter().map(|(name, values)| (name, summarise(&values))).collect()
    }
}
