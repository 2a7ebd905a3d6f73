//! Confirm results that a run would have failed, and so could never have recorded.

use rayon::prelude::*;

use super::{Block, Content, Finding, History};
use crate::{
    judge::{Recorded, recorded},
    record::{Role, Table},
    rules::Scalar,
    study::{Arm, Metric},
};

/// Why a recorded result would fail its unit, if it would.
pub(super) fn fault_finder(arm: &Arm, table: &Table) -> impl Fn(&Recorded) -> Option<String> {
    let fields: Vec<_> = arm.metrics.iter().map(|own| table.field(&own.field)).collect();
    move |result| {
        let is_number = |(metric, field): (&Metric, &Option<u32>)| {
            matches!(metric.read(table.get(result.rows.start, *field)), Scalar::Number(_))
        };
        // One row of numbers is plainly sound, which spares nearly every row the full check.
        let lone = result.rows.len() == 1 && arm.reading.row_id.is_empty();
        if lone && arm.metrics.iter().zip(&fields).all(is_number) {
            return None;
        }
        arm.fault(&Vec::from_iter(result.rows.clone().map(|row| table.row(row))))
    }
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
            let fault = fault_finder(arm, table);
            recorded(study, table, lines.clone()).flatten().find_map(|result| {
                let message = format!("{} should have failed: {}", result.id, fault(&result)?);
                let finding = Finding::new(self.names[*index].path(), message);
                Some(finding.at_line(result.rows.start + 1))
            })
        };
        self.blocks.par_iter().with_min_len(16).filter_map(first_in).collect()
    }
}
