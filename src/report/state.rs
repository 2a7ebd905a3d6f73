//! The one word that a report gives a study.

use serde::Serialize;

use super::{document::Span, text::Tone};
use crate::{
    lease::Standing,
    record::{Outcome, Validity},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Pass,
    Fail,
    Inconclusive,
    Exploratory,
    Invalid,
    Stopped,
    Withdrawn,
    Superseded,
    Refused,
    Running,
    Frozen,
    Draft,
}

impl State {
    /// `refused` says whether the gate's last word was a refusal.
    pub fn of(standing: Option<&Standing>, others: &[Standing], refused: bool) -> Self {
        let Some(standing) = standing else {
            return if refused { Self::Refused } else { Self::Draft };
        };
        match standing.verdict {
            _ if standing.withdrawn => Self::Withdrawn,
            _ if standing.superseded_by(others).is_some() => Self::Superseded,
            Some((validity, outcome)) => Self::of_verdict(validity, outcome),
            None if refused => Self::Refused,
            None if standing.has_opened_confirm() => Self::Running,
            None if standing.frozen.is_some() => Self::Frozen,
            None => Self::Draft,
        }
    }

    pub fn of_verdict(validity: Validity, outcome: Outcome) -> Self {
        match (validity, outcome) {
            (Validity::Invalid, _) => Self::Invalid,
            (Validity::Partial, _) => Self::Stopped,
            (_, Outcome::Pass) => Self::Pass,
            (_, Outcome::Fail) => Self::Fail,
            (_, Outcome::Inconclusive) => Self::Inconclusive,
            (_, Outcome::None) => Self::Exploratory,
        }
    }

    /// As it starts a sentence.
    pub fn word(self) -> String {
        format!("{self:?}")
    }

    pub fn tone(self) -> Tone {
        match self {
            Self::Pass => Tone::Good,
            Self::Fail | Self::Invalid | Self::Withdrawn => Tone::Bad,
            Self::Inconclusive | Self::Stopped | Self::Refused => Tone::Doubtful,
            _ => Tone::Strong,
        }
    }

    pub fn mark(self) -> Span {
        Span::Mark(self.tone(), self.word().to_lowercase())
    }
}
