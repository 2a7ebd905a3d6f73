//! Confirm results that a run would have failed, and so could never have recorded.

use rayon::prelude::*;

use super::{Block, Content, Finding, History};
use crate::{
    judge::recorded,
    record::{Role, Table},
    rules::Scalar,
    study::Arm,
};

/// Whether a row is plainly sound, which spares nearly every row the full check.
fn all_numbers(arm: &Arm, fields: &[Option<u32>], table: &Table, row: usize) -> bool {
    let mut values = arm.metrics.iter().zip(fields);
    values.all(|(metric, field)| matches!(metric.read(table.get(row, *field)), Scalar::Number(_)))
}

impl History {
    /// The first such result in each stretch of rows. A blanked score would otherwise leave the
    /// analysis in silence.
    pub(super) fn unusable_results(&self) -> Vec<Finding> {
        let Some(current) = &self.current else { return Vec::new() };
        let study = &current.study;
        let first_in = |block: &Block| {
            let (Content::Rows { table: index, lines }, Role::Confirm) =
                (&block.content, block.role)
            else {
                return None;
            };
            let (arm, table) = (&study.arms[study.arm_index(&block.arm)?], &self.tables[*index]);
            let fields: Vec<_> = arm.metrics.iter().map(|own| table.field(&own.field)).collect();
            recorded(study, table, lines.clone()).flatten().find_map(|result| {
                if result.rows.len() == 1 && all_numbers(arm, &fields, table, result.rows.start) {
                    return None;
                }
                let rows: Vec<_> = result.rows.clone().map(|row| table.row(row)).collect();
                let message = format!("{} should have failed: {}", result.id, arm.fault(&rows)?);
                let finding = Finding::new(self.names[*index].path(), message);
                Some(finding.at_line(result.rows.start + 1))
            })
        };
        self.blocks.par_iter().with_min_len(16).filter_map(first_in).collect()
    }
}
