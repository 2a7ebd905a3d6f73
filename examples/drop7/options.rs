//! A command's `--name value` options.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// The options that have not been read yet.
pub struct Options(BTreeMap<String, String>);

impl Options {
    pub fn parse(arguments: &[&str]) -> Result<Self, String> {
        let mut options = BTreeMap::new();
        let mut arguments = arguments.iter().copied();
        while let Some(name) = arguments.next() {
            if !name.starts_with("--") {
                return Err(format!("`{name}` is not an option; see `drop7 --help`"));
            }
            let value = match name {
                "--worker" => Some(""),
                _ => arguments.next().filter(|value| !value.starts_with("--")),
            };
            let value = value.ok_or_else(|| format!("{name} needs a value"))?;
            if options.insert(name.into(), value.into()).is_some() {
                return Err(format!("{name} is given twice"));
            }
        }
        Ok(Self(options))
    }

    pub fn text(&mut self, name: &str) -> Option<String> {
        self.0.remove(name)
    }

    pub fn number<T: FromStr + PartialOrd + Display>(
        &mut self,
        name: &str,
        range: RangeInclusive<T>,
    ) -> Result<Option<T>, String> {
        let read = |text: String| {
            let number = text.parse().ok().filter(|number| range.contains(number));
            let (least, most) = (range.start(), range.end());
            number.ok_or_else(|| format!("{name} must be from {least} to {most}, not `{text}`"))
        };
        self.text(name).map(read).transpose()
    }

    /// Refuses whatever the command did not read, so that a misspelt option cannot pass unseen.
    pub fn finish(self) -> Result<(), String> {
        self.0
            .keys()
            .next()
            .map_or(Ok(()), |name| Err(format!("{name} does not apply here; see `drop7 --help`")))
    }
}
