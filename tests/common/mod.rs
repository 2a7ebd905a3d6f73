//! A throwaway project, and the real binary to run in it.
#![allow(dead_code, reason = "each test binary uses its own part of this")]

pub mod arms;

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use serde_json::Value as Json;

/// A quick arm with no interpreter to start. Its score is `shift` plus noise with an sd near 29,
/// fixed by the seed and the arm's name. Each call is noted in `calls.log`.
pub const ARM: &str = r#"seed=$1 shift=$2
echo "$FOREWORD_ARM $seed" >> calls.log
x=$(( (seed * 7919 + ${#FOREWORD_ARM} * 104729) % 1000003 ))
x=$(( (x * x + 12345) % 1000003 ))
x=$(( (x * x + seed) % 1000003 ))
echo "{\"score\": $(( x % 100 + shift )).$(( x / 100 % 10 )), \"ok\": $(( x / 1000 % 2 ))}"
"#;

/// A study of [`ARM`] that passes: `new` is 30 ahead of `base`, with a paired sd near 41.
pub const STUDY: &str = r#"format = 1
title = "Is new ahead?"

[run]
command = "sh arm.sh {seed} {shift}"

[arms.base]
params = { shift = 0 }

[arms.new]
params = { shift = 30 }

[cohorts.pilot]
role = "pilot"
seeds = { start = 1000, count = 16 }

[cohorts.main]
role = "confirm"
seeds = { start = 2000, count = 48 }

[estimates.gain]
value = "mean(new.score - base.score)"
target_effect = 25

[hypotheses.ahead]
claim = "New outscores base."
pass = "lower(gain) > 0"
"#;

/// `text` with `from`, which it must hold, replaced.
#[track_caller]
pub fn edited(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "{from:?} is not in:\n{text}");
    text.replace(from, to)
}

/// The folder of real results that the ignored tests read.
pub fn real_data() -> PathBuf {
    let folder = std::env::var_os("FOREWORD_REAL_DATA")
        .expect("set FOREWORD_REAL_DATA to the folder of real results");
    Path::new(&folder).canonicalize().expect("FOREWORD_REAL_DATA names a folder")
}

#[track_caller]
pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !done() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub struct Project {
    folder: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn empty() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    /// With [`ARM`] as `arm.sh`, and `study` as `prereg/s.toml`.
    pub fn with(study: &str) -> Self {
        let project = Self::empty();
        project.write("arm.sh", ARM).write("prereg/s.toml", study);
        project
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.root().join(file)
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), contents).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    /// A file's lines; none if it is not there.
    pub fn lines(&self, file: &str) -> Vec<String> {
        fs::read_to_string(self.path(file)).unwrap_or_default().lines().map(String::from).collect()
    }

    #[track_caller]
    pub fn edit(&self, file: &str, from: &str, to: &str) -> &Self {
        self.write(file, edited(&self.read(file), from, to))
    }

    /// The events of one kind in a study's log.
    pub fn events(&self, study: &str, kind: &str) -> Vec<Json> {
        let lines = self.lines(&format!("results/{study}/log.jsonl"));
        lines
            .iter()
            .filter_map(|line| serde_json::from_str::<Json>(line).ok())
            .filter(|event| event["event"] == kind)
            .collect()
    }

    /// The binary, with arguments split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_foreword"));
        command.args(shell_words::split(arguments).unwrap()).current_dir(self.root());
        command.env_remove("GITHUB_ACTIONS").env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self, arguments: &str) -> Child {
        self.command(arguments).spawn().unwrap()
    }

    pub fn foreword(&self, arguments: &str) -> Ran {
        Ran::of(self.spawn(arguments))
    }

    /// `run --json` on `prereg/s.toml`.
    pub fn run(&self) -> Ran {
        self.foreword("run prereg/s.toml --json")
    }

    /// Runs git with no settings but its own, and returns what it prints.
    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "init.defaultBranch=main",
        ]);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .current_dir(self.root());
        let output = git.args(shell_words::split(arguments).unwrap()).output().unwrap();
        assert!(
            output.status.success(),
            "git {arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }
}

impl Ran {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Either stream holds `text`, however it was wrapped.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.has(text), "{text:?} is not in:\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.has(text), "{text:?} is in:\n{}\n{}", self.stdout, self.stderr);
        self
    }

    fn has(&self, text: &str) -> bool {
        let flat = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        [&self.stdout, &self.stderr].iter().any(|stream| flat(stream).contains(&flat(text)))
    }

    #[track_caller]
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in:\n{}\n{}", self.stdout, self.stderr))
    }
}
