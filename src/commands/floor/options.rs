//! The calculator's flags, each checked as it is parsed.

use std::{ops::RangeBounds, path::PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::{
    number::count,
    rules::Filter,
    stats::FloorMethod,
    study::{Analysis, FloorKeys, Sided},
};

const MOST_UNITS: usize = 1_000_000_000_000;
const READING: &str = "Reading the files";

#[derive(Debug, clap::Args)]
#[command(arg_required_else_help = true, group = clap::ArgGroup::new("spread").required(true).args(["sd", "files"]))]
#[command(
    override_usage = "foreword floor --sd <SD> [--n <N>] [--target <EFFECT>] [OPTIONS]\n       foreword floor <FILE> <FILE> --metric <FIELD> [OPTIONS]"
)]
pub struct Args {
    /// Two files of results, paired by id, or by row order if they have none
    #[arg(num_args = 2, action = clap::ArgAction::Set, value_name = "FILE", requires = "metric")]
    pub files: Vec<PathBuf>,
    /// The standard deviation of one unit's value, such as a paired difference
    #[arg(long, allow_hyphen_values = true, value_parser = |text: &str| within(text, 1e-150..1e150, "above 0 (from 1e-150 to 1e150)"))]
    pub sd: Option<f64>,
    /// The units planned [default with files: the pairs that they hold]
    #[arg(long, short, allow_hyphen_values = true, value_parser = |text: &str| whole(text, 2, MOST_UNITS))]
    pub n: Option<usize>,
    /// The true effect that must be detected; gives the units needed
    #[arg(long, value_name = "EFFECT", allow_hyphen_values = true, value_parser = finite)]
    pub target: Option<f64>,
    /// What the bound must clear, such as a non-inferiority margin
    #[arg(long, value_name = "VALUE", default_value_t = 0.0, allow_hyphen_values = true, value_parser = finite)]
    pub threshold: f64,
    /// The units that the sd came from. With files: use only the first M pairs
    #[arg(long, value_name = "M", allow_hyphen_values = true, value_parser = |text: &str| whole(text, 3, MOST_UNITS))]
    pub pilot: Option<usize>,
    /// The rate of false passes to allow
    #[arg(long, default_value_t = Analysis::default().alpha, allow_hyphen_values = true, value_parser = |text: &str| within(text, 1e-9..0.5, "a share from 1e-9 to below 0.5, such as 0.05"))]
    pub alpha: f64,
    /// "two" gives each bound half of alpha
    #[arg(long, default_value = "one", value_parser = named::<Sided>(&["one", "two"]))]
    pub sided: Sided,
    /// The chance of a pass at the target
    #[arg(long, default_value_t = FloorKeys::default().power, allow_hyphen_values = true, value_parser = |text: &str| within(text, 0.5..=0.9999, "a share from 0.5 to 0.9999, such as 0.8"))]
    pub power: f64,
    /// "normal" takes a pilot's sd as exact
    #[arg(long, default_value = "noncentral-t", value_parser = named::<FloorMethod>(&["noncentral-t", "normal"]))]
    pub method: FloorMethod,
    /// How many times the data are judged, so that a run can stop early
    #[arg(long, value_name = "K", default_value_t = 1, allow_hyphen_values = true, value_parser = |text: &str| whole(text, 1, 100))]
    pub looks: usize,

    /// The column or dotted field to compare
    #[arg(long, value_name = "FIELD", conflicts_with = "sd", help_heading = READING)]
    pub metric: Option<String>,
    /// The unit's column [default: seed or item]
    #[arg(long, value_name = "COLUMN", conflicts_with = "sd", help_heading = READING)]
    pub id: Option<String>,
    /// Pair by row order, even if the files have ids
    #[arg(long, conflicts_with_all = ["sd", "id", "row_id"], help_heading = READING)]
    pub by_row: bool,
    /// The columns that tell a unit's rows apart
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', conflicts_with = "sd", help_heading = READING)]
    pub row_id: Vec<String>,
    /// The dotted path to the rows in a JSON document
    #[arg(long, value_name = "PATH", conflicts_with = "sd", help_heading = READING)]
    pub rows: Option<String>,
    /// Which rows to keep, such as 'filter == "strict-match"'
    #[arg(long = "where", value_name = "FILTER", value_parser = Filter::parse, conflicts_with = "sd", help_heading = READING)]
    pub filter: Option<Filter>,
    /// Numbers for words, such as C=1,I=0
    #[arg(long, value_name = "MAP", value_delimiter = ',', value_parser = mapping, conflicts_with = "sd", help_heading = READING)]
    pub values: Vec<(String, f64)>,
}

impl Args {
    pub fn one_sided_alpha(&self) -> f64 {
        Analysis { alpha: self.alpha, sided: self.sided, ..Analysis::default() }.one_sided_alpha()
    }
}

/// Underscores may group digits, as in a study file. A comma could be either of two things.
fn finite(text: &str) -> Result<f64, String> {
    let number = text.replace('_', "").parse::<f64>().ok().filter(|number| number.abs() < 1e300);
    number.ok_or_else(|| "expected a finite number, written like 1234.5 or 50_000".into())
}

fn within(text: &str, range: impl RangeBounds<f64>, expected: &str) -> Result<f64, String> {
    Some(finite(text)?)
        .filter(|x| range.contains(x))
        .ok_or_else(|| format!("it must be {expected}"))
}

fn whole(text: &str, least: usize, most: usize) -> Result<usize, String> {
    let number = finite(text).ok().filter(|number| number.fract() == 0.0);
    let number = number.map(|number| number as usize).filter(|n| (least..=most).contains(n));
    number.ok_or_else(|| format!("it must be a whole number from {least} to {}", count(most)))
}

fn mapping(text: &str) -> Result<(String, f64), String> {
    let (word, number) = text.rsplit_once('=').ok_or("expected WORD=NUMBER, such as C=1")?;
    Ok((word.into(), finite(number)?))
}

/// One of a study file's own words for a setting.
fn named<T>(words: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: serde::de::DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(words).try_map(|word| serde_json::from_value(word.into()))
}
