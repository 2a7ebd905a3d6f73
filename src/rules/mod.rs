//! The rule language: text to typed trees, and what can be said of a rule before any data.

mod filter;
mod linear;
mod review;
mod row;
mod syntax;
mod tokens;
mod tree;
mod typing;

pub use filter::Filter;
pub use linear::{Linear, linear_in_means, linear_in_terms};
pub use review::{Cases, cases};
pub use row::{Comparison, RowExpr, Scalar};
pub use tokens::{MAX_RULE_BYTES, is_identifier};
pub use tree::{Check, Claim, Column, Fact, Need, Quantity, Rule, Summary, Test};
pub use typing::{Purpose, Scope};

/// The function that gives this bound.
pub fn bound_name(side: crate::stats::Side) -> &'static str {
    match side {
        crate::stats::Side::Lower => "lower",
        crate::stats::Side::Upper => "upper",
    }
}
