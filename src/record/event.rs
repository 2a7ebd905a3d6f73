//! `log.jsonl`: events, each chained by its hash to the one before.

use std::{collections::BTreeMap, fmt};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value as Json;

use super::{EarlierStudy, Gate, Handed, Machine, Outcome, Plan, Role, Validity, Version};
use crate::{
    canonical::canonical,
    difference::json,
    digest::{Digest, Hasher},
    lease::UnitSet,
    value::{Name, Row, Value},
};

/// One line of a study's log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "foreword event")]
pub struct Entry {
    /// Its place in the log, from 0.
    pub seq: usize,
    #[schemars(with = "String")]
    pub time: Timestamp,
    /// The hash of the line before.
    pub prev: Option<Digest>,
    #[serde(flatten)]
    pub event: Event,
    /// The hash of this line's canonical JSON, without this field.
    pub hash: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    /// The first line. Its hash is the record's identity.
    Created {
        format: u32,
        study: String,
    },
    /// The study as it stands before the freeze. This takes its lease.
    Draft(Box<Version>),
    /// A run begins on a cohort; the events up to the next opening belong to it.
    Opening(Box<Session>),
    /// An agent on another node takes part.
    Agent {
        machine: Machine,
    },
    /// Units about to be handed to each arm. They are opened from here on.
    Attempts {
        #[schemars(with = "BTreeMap<String, UnitSet>")]
        arms: Handed,
        count: usize,
    },
    /// A `data` file as it was when its rows were copied.
    Data {
        arm: String,
        file: Digest,
    },
    /// The next `lines` lines of this arm's rows file.
    Rows {
        #[schemars(with = "String")]
        arm: Name,
        lines: usize,
        rows: Digest,
    },
    Failure {
        arm: String,
        units: Vec<Value>,
        #[serde(default, skip_serializing_if = "Row::is_empty")]
        condition: Row,
        cause: String,
        then: Then,
    },
    /// Attempts that came to nothing through no fault of the arm.
    Lost {
        count: usize,
        cause: String,
    },
    Refusal {
        gate: Box<Gate>,
    },
    Freeze {
        prereg: Digest,
        pins: Digest,
        supersedes: Vec<String>,
        plan: Box<Plan>,
    },
    /// The gate, passed on the first confirm units.
    Admission {
        gate: Box<Gate>,
    },
    /// The whole of what a look discloses.
    Look {
        look: usize,
        units: usize,
        stop: bool,
    },
    /// `plan` is absent if the amended study must still be gated on its pilot.
    Amendment {
        reason: String,
        version: Box<Version>,
        supersedes: Vec<String>,
        plan: Option<Box<Plan>>,
    },
    Stop {
        reason: String,
    },
    Verdict {
        validity: Validity,
        outcome: Outcome,
        /// The hash of `verdict.json`.
        verdict: Digest,
        #[serde(flatten)]
        closing: Closing,
    },
    Withdrawal {
        reason: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Session {
    pub cohort: String,
    pub role: Role,
    pub space: Option<String>,
    pub reuse: bool,
    pub jobs: usize,
    pub machine: Machine,
    pub foreword: String,
}

/// What a failed attempt leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Then {
    Retry,
    Stop,
    Score,
    Drop,
}

/// What a verdict says that comes from outside its own record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Closing {
    pub foreword: String,
    pub git_commit: Option<String>,
    pub earlier_studies: Vec<EarlierStudy>,
}

const HASH_KEY: &str = ",\"hash\":\"";

impl Entry {
    /// The entry that follows `last`, given as its place and hash, and its line: canonical JSON
    /// with the hash put last, so that an untouched line can be checked without being rebuilt.
    pub fn seal(last: Option<(usize, Digest)>, time: Timestamp, event: Event) -> (Self, String) {
        let (seq, prev) = last.map_or((0, None), |(seq, hash)| (seq + 1, Some(hash)));
        let mut entry = Self { seq, time, prev, event, hash: Digest::of_bytes(&[]) };
        let mut line = canonical_body(json(&entry));
        entry.hash = Digest::of_bytes(line.as_bytes());
        line.pop();
        line.extend([HASH_KEY, &entry.hash.to_string(), "\"}\n"]);
        (entry, line)
    }

    /// The hash that a line ought to carry, given that it carries `stated`.
    pub fn hash_of(line: &str, stated: Digest) -> Result<Digest, serde_json::Error> {
        let last_member = memchr::memrchr(b',', line.as_bytes()).map(|at| line.split_at(at));
        if let Some((body, _)) = last_member.filter(|(_, last)| last.starts_with(HASH_KEY)) {
            let mut hasher = Hasher::default();
            hasher.update(body.as_bytes());
            hasher.update(b"}");
            if hasher.finish() == stated {
                return Ok(stated);
            }
        }
        Ok(Digest::of_bytes(canonical_body(strict_json(line)?).as_bytes()))
    }
}

fn canonical_body(mut entry: Json) -> String {
    entry.as_object_mut().map(|fields| fields.remove("hash"));
    String::from_utf8(canonical(&entry)).expect("JSON is text")
}

/// Parses JSON, and refuses a repeated key, of which a reader and a hash might take different ones.
pub fn strict_json(text: &str) -> Result<Json, serde_json::Error> {
    serde_json::from_str::<UniqueKeys>(text)?;
    serde_json::from_str(text)
}

struct UniqueKeys;

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident: $kind:ty),*) => {$(
        fn $visit<E>(self, _: $kind) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> de::Visitor<'de> for UniqueKeys {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    accept!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
        let mut seen = std::collections::BTreeSet::new();
        while let Some((key, Self)) = fields.next_entry::<String, Self>()? {
            if let Some(key) = seen.replace(key) {
                return Err(de::Error::custom(format_args!("the key {key:?} is given twice")));
            }
        }
        Ok(self)
    }
}
