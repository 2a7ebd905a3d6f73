//! How α is shared out, for the judge and the gate alike.

use crate::{
    rules::{Need, Rule, Test},
    study::{Sided, Study},
};

/// The one-sided α that one part of a rule may spend on a false pass, and on a false fail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Levels {
    pub pass: f64,
    pub fail: f64,
}

impl Levels {
    /// For a rule that shares α with nothing else.
    pub fn alone(study: &Study) -> Self {
        let alpha = study.analysis.one_sided_alpha();
        Self { pass: alpha, fail: alpha }
    }

    /// For a primary hypothesis. Any one of them can fail the study, so they share the α for that.
    pub fn primary(study: &Study) -> Self {
        let can_fail =
            study.primaries().filter(|h| h.fail.as_ref().unwrap_or(&h.pass).has_claim()).count();
        Self::alone(study).split(1, can_fail)
    }

    /// When `contenders` share α under Holm's correction.
    pub fn among(self, contenders: usize) -> Self {
        self.split(contenders, 1)
    }

    /// For each member of an `and` or an `or`.
    pub fn in_group(self, study: &Study, need: Need, members: &[Rule]) -> Self {
        let pairs = match study.analysis.sided {
            Sided::Two if need == Need::ONE => opposite_pairs(members),
            _ => 0,
        };
        let bounded = members.iter().filter(|member| member.has_claim()).count();
        self.split(need.chances(members.len()) - pairs, need.of(members.len()).min(bounded))
    }

    pub fn in_strata(self, need: Need, strata: usize) -> Self {
        self.split(need.chances(strata), need.of(strata))
    }

    fn split(self, ways_to_pass: usize, ways_to_fail: usize) -> Self {
        Self {
            pass: self.pass / ways_to_pass.max(1) as f64,
            fail: self.fail / ways_to_fail.max(1) as f64,
        }
    }
}

/// The estimates whose two bounds are both members. `sided = "two"` has already halved α for those.
fn opposite_pairs(members: &[Rule]) -> usize {
    let mut bounds: Vec<_> = (members.iter())
        .filter_map(|member| match member {
            Rule::Check(check) => match check.test {
                Test::Claim(claim) => Some((claim.estimate, claim.side)),
                _ => None,
            },
            _ => None,
        })
        .collect();
    bounds.sort();
    bounds.dedup();
    bounds.windows(2).filter(|pair| pair[0].0 == pair[1].0).count()
}
