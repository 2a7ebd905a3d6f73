//! What `--on` names: the command that starts an agent somewhere.

use std::{env, fmt, path::Path, str::FromStr};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Launcher {
    /// `srun`, with the user's options.
    Slurm(Vec<String>),
    /// Any command that runs its arguments and carries standard input and output.
    Prefix(Vec<String>),
}

#[derive(Debug, thiserror::Error)]
pub enum LauncherError {
    #[error("name a launcher, such as \"slurm -p gpu\" or \"ssh node7\"")]
    Empty,
    #[error("{0}")]
    Quoting(#[from] shell_words::ParseError),
}

impl FromStr for Launcher {
    type Err = LauncherError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let words = shell_words::split(text)?;
        match words.first().map(String::as_str) {
            None => Err(LauncherError::Empty),
            Some("slurm") => Ok(Self::Slurm(words[1..].to_vec())),
            Some(_) => Ok(Self::Prefix(words)),
        }
    }
}

impl fmt::Display for Launcher {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (name, words) = match self {
            Self::Slurm(options) => (Some("slurm"), options),
            Self::Prefix(words) => (None, words),
        };
        f.write_str(&shell_words::join(name.into_iter().chain(words.iter().map(String::as_str))))
    }
}

impl Launcher {
    /// The command that runs `binary agent` at the far end.
    pub(super) fn words(&self, binary: &str) -> Vec<String> {
        let mut words = match self {
            Self::Slurm(options) => srun(options, |name| env::var(name).ok()),
            Self::Prefix(words) => words.clone(),
        };
        let agent = [binary.to_owned(), "agent".to_owned()];
        if self.takes_a_command_line() {
            words.push(shell_words::join(agent));
        } else {
            words.extend(agent);
        }
        words
    }

    /// `ssh` hands its arguments to a shell, which splits them again, and `sh -c` takes just one.
    fn takes_a_command_line(&self) -> bool {
        let Self::Prefix(words) = self else { return false };
        let is_ssh = |word: &String| Path::new(word).file_name().is_some_and(|name| name == "ssh");
        words.iter().any(is_ssh) || words.last().is_some_and(|word| word == "-c" || word == "-lc")
    }
}

/// The user's options come last, so they win.
fn srun(options: &[String], variable: impl Fn(&str) -> Option<String>) -> Vec<String> {
    // With more tasks srun copies standard input to each, and without --exact and a count of CPUs
    // the steps in one allocation run one at a time.
    let fixed = ["srun", "--nodes=1", "--ntasks=1", "--exact", "--job-name=foreword"];
    let mut words = Vec::from(fixed.map(String::from));
    // Slurm refuses to be told the same thing in two ways.
    let is_given = |start: &str| options.iter().any(|option| option.starts_with(start));
    if !is_given("--cpus-per-gpu") {
        let cpus = variable("SLURM_CPUS_PER_TASK").unwrap_or_else(|| "1".into());
        words.push(format!("--cpus-per-task={cpus}"));
    }
    // The first step on a node would hold all of a job's --mem. For a step, zero means to share it.
    let has_memory_by_node = variable("SLURM_JOB_ID").and(variable("SLURM_MEM_PER_NODE")).is_some();
    if has_memory_by_node && !is_given("--mem=") && !is_given("--mem-per-") {
        words.push("--mem=0".into());
    }
    words.extend_from_slice(options);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(launcher: &str) -> Vec<String> {
        launcher.parse::<Launcher>().unwrap().words("/my tools/foreword")
    }

    #[test]
    fn a_path_with_a_space_reaches_the_far_side_whole() {
        assert_eq!(words("ssh node7"), ["ssh", "node7", "'/my tools/foreword' agent"]);
        assert_eq!(words("sh -c"), ["sh", "-c", "'/my tools/foreword' agent"]);
        assert_eq!(words("env A='b c'"), ["env", "A=b c", "/my tools/foreword", "agent"]);
    }

    #[test]
    fn the_users_options_follow_ours() {
        let words = words("slurm -p gpu -c 4");
        assert_eq!(words[0], "srun");
        assert_eq!(
            words[words.len() - 6..],
            ["-p", "gpu", "-c", "4", "/my tools/foreword", "agent"]
        );
    }

    #[test]
    fn an_agent_takes_one_tasks_share_of_an_allocation() {
        let (inside, outside) = (|_: &str| Some("8".to_owned()), |_: &str| None);
        assert_eq!(srun(&[], inside)[5..], ["--cpus-per-task=8", "--mem=0"]);
        assert_eq!(srun(&[], outside)[5..], ["--cpus-per-task=1"]);
        let own = ["--cpus-per-gpu=4", "--mem-per-gpu=1G"].map(String::from);
        assert_eq!(srun(&own, inside)[5..], own);
    }

    #[test]
    fn a_launcher_must_name_something() {
        assert!(matches!(" ".parse::<Launcher>(), Err(LauncherError::Empty)));
        assert!(matches!("ssh 'node".parse::<Launcher>(), Err(LauncherError::Quoting(_))));
    }
}
