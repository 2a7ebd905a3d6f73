//! Workflow commands, which GitHub Actions shows beside the lines that they name.

use std::{env, path::Path};

use crate::report::text::plain;

pub struct Annotation<'a> {
    /// `error`, `warning` or `notice`.
    pub level: &'a str,
    pub file: &'a str,
    pub line: Option<usize>,
    pub message: String,
}

fn data(text: &str) -> String {
    plain(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// Nothing, unless this is a job in Actions. The runner reads them from either stream.
pub fn github<'a>(command: &str, annotations: impl Iterator<Item = Annotation<'a>>) -> String {
    if env::var_os("GITHUB_ACTIONS").is_none_or(|value| value != "true") {
        return String::new();
    }
    let workspace =
        env::var_os("GITHUB_WORKSPACE").and_then(|top| Path::new(&top).canonicalize().ok());
    let line = |Annotation { level, file, line, message }| {
        let whole = std::path::absolute(file).unwrap_or_default();
        let inside = workspace.as_ref().and_then(|top| whole.strip_prefix(top).ok());
        let file = property(&inside.unwrap_or(Path::new(file)).to_string_lossy());
        let line = line.map_or(String::new(), |line| format!(",line={line}"));
        format!("::{level} file={file}{line},title=foreword {command}::{}\n", data(&message))
    };
    annotations.map(line).collect()
}
