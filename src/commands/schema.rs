//! `schema`, and the validation that `check` does with it.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Value as Json, json};

use super::Output;
use crate::{
    error::Status,
    record::{Entry, Verdict},
    study::{ARM_ONLY_KEYS, RUN_ONLY_KEYS, StudyFile},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Schema {
    /// A study file
    #[default]
    #[value(alias = "study")]
    Prereg,
    /// A line of log.jsonl
    #[value(alias = "log")]
    Event,
    /// verdict.json
    Verdict,
}

/// Draft 7, because editors' TOML support skips parts of later drafts.
fn generate<T: JsonSchema>() -> Json {
    SchemaSettings::draft07().into_generator().into_root_schema_for::<T>().to_value()
}

/// The derived schema, less what the parser refuses all the same.
fn study_schema() -> Json {
    let mut schema = generate::<StudyFile>();
    forbid_null(&mut schema);
    let without = |keys: &[&str]| json!({ "allOf": [{ "$ref": "#/definitions/ArmKeys" }], "propertyNames": { "not": { "enum": keys } } });
    let properties = &mut schema["properties"];
    let description = properties["run"]["description"].take();
    properties["run"] = without(&ARM_ONLY_KEYS);
    properties["run"]["description"] = description;
    properties["arms"]["additionalProperties"] = without(&RUN_ONLY_KEYS);
    schema
}

/// TOML has no null: an optional key is left out.
fn forbid_null(schema: &mut Json) {
    match schema {
        Json::Array(choices) => {
            choices.retain(|choice| choice != "null" && choice["type"] != "null");
            choices.iter_mut().for_each(forbid_null);
        }
        Json::Object(keywords) => {
            keywords.retain(|_, value| !value.is_null());
            keywords.values_mut().for_each(forbid_null);
            if let Some([only]) = keywords.get("type").and_then(Json::as_array).map(Vec::as_slice) {
                keywords["type"] = only.clone();
            }
        }
        _ => {}
    }
}

impl Schema {
    pub fn json(self) -> Json {
        match self {
            Self::Prereg => study_schema(),
            Self::Event => generate::<Entry>(),
            Self::Verdict => generate::<Verdict>(),
        }
    }

    pub fn text(self) -> String {
        format!("{:#}\n", self.json())
    }

    /// Each way in which `instance` breaks the schema: the dotted path, and the fault.
    pub fn faults(self, instance: &Json) -> Vec<(String, String)> {
        static VALIDATORS: [std::sync::OnceLock<jsonschema::Validator>; 3] =
            [const { std::sync::OnceLock::new() }; 3];
        let validator = VALIDATORS[self as usize].get_or_init(|| {
            jsonschema::draft7::new(&self.json()).expect("schemars writes valid schemas")
        });
        if validator.is_valid(instance) {
            return Vec::new();
        }
        let fault = |error: jsonschema::ValidationError| {
            (
                error.instance_path().as_str().trim_start_matches('/').replace('/', "."),
                error.masked().to_string(),
            )
        };
        validator.iter_errors(instance).map(fault).collect()
    }
}

pub fn schema(which: Schema) -> Output {
    Output { status: Status::Success, text: which.text(), json: which.json() }
}
