//! Confirm results that a run would have failed, and so could never have recorded.

use rayon::prelude::*;

use super::{Block, Content, Finding, History};
use crate::{
    judge::{Recorded, recorded},
    record::{Role, Table},
    rules::Scalar,
    study::Arm,
};

/// Why a recorded result would fail its unit, if it would.
pub(super) fn fault_finder(arm: &Arm, table: &Table) -> impl Fn(&Recorded) -> Option<String> {
    let fields: Vec<_> = arm.metrics.iter().map(|own| table.field(&own.field)).collect();
    let ids: Vec<_> = arm.reading.row_id.iter().map(|column| table.field(column)).collect();
    move |result| {
        let has_numbers = |row| {
            let mut metrics = arm.metrics.iter().zip(&fields);
            metrics
                .all(|(own, field)| matches!(own.read(table.get(row, *field)), Scalar::Number(_)))
        };
        let mut last = f64::NEG_INFINITY;
        let is_in_order = |row| match ids[..] {
            [] => true,
            [id] => {
                matches!(table.get(row, id), Scalar::Number(id) if std::mem::replace(&mut last, id) < id)
            }
            _ => false,
        };
        // Numbers under rising ids are plainly sound, which spares nearly every row the full check.
        let rows = || result.rows.clone();
        if (rows().len() == 1 || !arm.single_row)
            && rows().all(has_numbers)
            && rows().all(is_in_order)
        {
            return None;
        }
        arm.fault(&Vec::from_iter(result.rows.clone().map(|row| table.row(row))))
    }
}

impl History {
    /// The first few such results in each block. A blanked score would otherwise leave the analysis
    /// in silence.
    pub(super) fn unusable_results(&self) -> Vec<Finding> {
        let Some(current) = &self.current else { return Vec::new() };
        let study = &current.study;
        let first_in = |block: &Block| -> Option<Vec<_>> {
            let (Content::Rows { table: index, lines }, Role::Confirm) =
                (&block.content, block.role)
            else {
                return None;
            };
            let (arm, table) = (&study.arms[study.arm_index(&block.arm)?], &self.tables[*index]);
            let fault = fault_finder(arm, table);
            let findings = recorded(study, table, lines.clone()).flatten().filter_map(|result| {
                let message = format!("{} should have failed: {}", result.id, fault(&result)?);
                let finding = Finding::new(self.names[*index].path(), message);
                Some(finding.at_line(result.rows.start + 1))
            });
            Some(findings.take(8).collect())
        };
        self.blocks.par_iter().with_min_len(16).filter_map(first_in).flatten_iter().collect()
    }
}
