//! The `where` key: which rows of a result file belong to an arm.

use serde::{Deserialize, Serialize};

use super::{Column, RowExpr, Scalar, Scope};
use crate::{
    problem::Problem,
    value::{Name, Row},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Filter {
    text: String,
    expr: RowExpr,
    columns: Vec<Name>,
}

impl Filter {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let mut scope = Scope { open: true, ..Scope::default() };
        let expr = scope.row(text)?;
        let columns = scope.columns.into_keys().map(|column| match column {
            Column::Attribute(name) | Column::Metric { name, .. } => name,
        });
        Ok(Self { text: text.into(), expr, columns: columns.collect() })
    }

    pub fn columns(&self) -> Vec<Name> {
        self.columns.clone()
    }

    pub fn keeps(&self, row: &Row) -> bool {
        let column =
            |index: usize| row.get(&self.columns[index]).map_or(Scalar::Unknown, Scalar::from);
        self.expr.evaluate(&column).truth() == Some(true)
    }
}

impl TryFrom<String> for Filter {
    type Error = Problem;

    fn try_from(text: String) -> Result<Self, Problem> {
        Self::parse(&text)
    }
}

impl From<Filter> for String {
    fn from(filter: Filter) -> Self {
        filter.text
    }
}
