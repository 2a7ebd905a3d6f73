//! The bounds that must clear for the study to pass, each with its share of α and of power.

use crate::{
    judge::{Data, Levels},
    rules::{Check, Claim, Rule, Test},
    study::{Correction, Hypothesis},
    value::Value,
};

pub struct Demand<'a> {
    /// Its place among all the demands.
    pub index: usize,
    pub hypothesis: &'a Hypothesis,
    pub check: &'a Check,
    pub claim: Claim,
    pub stratum: Vec<(usize, Value)>,
    pub levels: Levels,
    pub power: f64,
}

impl Demand<'_> {
    /// The α at which a look may fail the study although the true value is the target, which costs
    /// power. A written `fail` can do that only with a bound that clears near the target.
    pub fn early_fail_alpha(&self, target: f64) -> f64 {
        let Some(fail) = &self.hypothesis.fail else { return self.levels.fail };
        let near_target = |other: &Claim| {
            (other.estimate, other.side) != (self.claim.estimate, self.claim.side.opposite())
                || self.claim.distance(other.threshold) > self.claim.distance(target) / 4.0
        };
        if fail.claims().any(|(_, other)| other.must_clear() && near_target(&other)) {
            self.levels.fail
        } else {
            0.0
        }
    }
}

pub enum Demands<'a> {
    /// A check that is not a bound, and so is not gated.
    Free,
    One(Box<Demand<'a>>),
    Some {
        need: usize,
        members: Vec<Demands<'a>>,
    },
}

struct Builder<'a> {
    confirm: Data<'a>,
    pilot: Option<Data<'a>>,
    stratum: Vec<(usize, Value)>,
    made: usize,
}

impl<'a> Builder<'a> {
    fn rule(&mut self, hypothesis: &'a Hypothesis, rule: &'a Rule, levels: Levels) -> Demands<'a> {
        match rule {
            Rule::Check(check) => {
                let Test::Claim(claim) = check.test else { return Demands::Free };
                self.made += 1;
                let stratum = self.stratum.clone();
                Demands::One(
                    Demand {
                        index: self.made - 1,
                        hypothesis,
                        check,
                        claim,
                        stratum,
                        levels,
                        power: 0.0,
                    }
                    .into(),
                )
            }
            Rule::Group { need, members } => {
                let levels = levels.in_group(self.confirm.study, *need, members);
                let members: Vec<_> =
                    members.iter().map(|member| self.rule(hypothesis, member, levels)).collect();
                Demands::Some { need: need.of(members.len()), members }
            }
            Rule::Strata { rule, .. } if !rule.has_claim() => Demands::Free,
            Rule::Strata { need, column, rule, .. } => {
                let values = match (self.confirm.strata(*column, rule, &self.stratum), self.pilot) {
                    ((values, true), _) => values,
                    // Only the rows know the values of a `row_id` column.
                    (_, pilot) => {
                        pilot.map_or_else(Vec::new, |pilot| pilot.strata(*column, rule, &[]).0)
                    }
                };
                if values.is_empty() {
                    return self.rule(hypothesis, rule, levels);
                }
                let levels = levels.in_strata(*need, values.len());
                let members = values.into_iter().map(|value| {
                    self.stratum.push((*column, value));
                    let member = self.rule(hypothesis, rule, levels);
                    self.stratum.pop();
                    member
                });
                let members: Vec<_> = members.collect();
                Demands::Some { need: need.of(members.len()), members }
            }
        }
    }
}

impl<'a> Demands<'a> {
    pub fn of(confirm: Data<'a>, pilot: Option<Data<'a>>) -> Self {
        let study = confirm.study;
        let contenders = if study.analysis.correction == Correction::Holm {
            study.primaries().count()
        } else {
            1
        };
        let levels = Levels::primary(study).among(contenders);
        let mut builder = Builder { confirm, pilot, stratum: Vec::new(), made: 0 };
        let members: Vec<_> = study.primaries().map(|h| builder.rule(h, &h.pass, levels)).collect();
        let mut demands = Self::Some { need: members.len(), members };
        demands.share_power(study.floor.power, 0);
        demands
    }

    /// The fewest bounds that must clear for this to hold.
    fn least(&self) -> usize {
        match self {
            Self::Free => 0,
            Self::One(_) => 1,
            Self::Some { need, members } => {
                sorted(members.iter().map(Self::least)).iter().take(*need).sum()
            }
        }
    }

    /// When J bounds must all clear, each may miss only 1/J as often. `others` lie outside this.
    fn share_power(&mut self, power: f64, others: usize) {
        match self {
            Self::Free => {}
            Self::One(demand) if others == 0 => demand.power = power,
            Self::One(demand) => demand.power = 1.0 - (1.0 - power) / (others + 1) as f64,
            Self::Some { need, members } => {
                let counts = sorted(members.iter().map(Self::least));
                let cheapest = |take: usize| counts.iter().take(take).sum::<usize>();
                let (all, all_but_one) = (cheapest(*need), cheapest(need.saturating_sub(1)));
                for member in members {
                    let beside = all.saturating_sub(member.least()).max(all_but_one);
                    member.share_power(power, others + beside);
                }
            }
        }
    }

    pub fn all(&self) -> Vec<&Demand<'a>> {
        match self {
            Self::Free => Vec::new(),
            Self::One(demand) => vec![demand],
            Self::Some { members, .. } => members.iter().flat_map(Self::all).collect(),
        }
    }

    pub fn holds(&self, met: &dyn Fn(&Demand) -> bool) -> bool {
        match self {
            Self::Free => true,
            Self::One(demand) => met(demand),
            Self::Some { need, members } => {
                members.iter().filter(|member| member.holds(met)).count() >= *need
            }
        }
    }

    pub fn units_needed(&self, needed: &dyn Fn(&Demand) -> Option<usize>) -> Option<usize> {
        match self {
            Self::Free | Self::Some { need: 0, .. } => Some(0),
            Self::One(demand) => needed(demand),
            Self::Some { need, members } => {
                sorted(members.iter().filter_map(|member| member.units_needed(needed)))
                    .get(need - 1)
                    .copied()
            }
        }
    }
}

fn sorted(numbers: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut numbers: Vec<_> = numbers.collect();
    numbers.sort_unstable();
    numbers
}
