//! The examples under each command's `--help`.

use std::fmt::Write;

use clap::Command;

/// What each example is for, and the arguments that follow `foreword`.
type Examples = &'static [(&'static str, &'static str)];

const FIRST_STEPS: Examples = &[
    ("Write a study that runs as it is", "new depth"),
    ("Pilot it, freeze it, run it and judge it", "run prereg/depth.toml"),
    ("Recompute the verdict from its record", "audit"),
];

const EXIT_CODES: &str = "  0  pass, or nothing wrong     4  refused
  1  fail                       5  invalid run
  2  error                      6  incomplete; `run` resumes it
  3  inconclusive               7  the audit found a difference";

fn examples(command: &str) -> Examples {
    match command {
        "new" => &[("Write prereg/depth.toml and a sample arm", "new depth")],
        "check" => &[("The whole project", "check"), ("One study", "check prereg/depth.toml")],
        "plan" => &[("See the floor and the cost first", "plan prereg/depth.toml")],
        "freeze" => &[("Freeze now, commit the record, run later", "freeze prereg/depth.toml")],
        "run" => &[
            ("Run, or resume", "run prereg/depth.toml"),
            ("Eight units at once; the verdict as JSON", "run prereg/depth.toml -j 8 --json"),
            ("Only a tune cohort", "run prereg/depth.toml --cohort sweep"),
            ("On a Slurm partition", "run prereg/depth.toml --on \"slurm -p gpu\""),
        ],
        "status" => &[
            ("Every study", "status"),
            ("The time left, from a second terminal", "status prereg/depth.toml"),
        ],
        "stop" => &[("End it for good", "stop prereg/depth.toml --reason \"out of time\"")],
        "amend" => &[("After the edit", "amend prereg/depth.toml --reason \"longer timeout\"")],
        "withdraw" => &[("Take it back", "withdraw prereg/depth.toml --reason \"scorer bug\"")],
        "audit" => &[
            ("Every record, the leases between them, and git's history", "audit"),
            ("One record, from its folder alone", "audit results/depth"),
        ],
        "report" => &[
            ("A page for one study", "report prereg/depth.toml"),
            ("The same for a pull request", "report prereg/depth.toml --format md"),
            ("An index of the project", "report"),
        ],
        "seeds" => &[("Who holds which seeds", "seeds"), ("Find 256 free ones", "seeds next 256")],
        "floor" => &[
            ("What can 32 units detect?", "floor --sd 371351 --n 32"),
            ("How many units does 50,000 need?", "floor --sd 431420 --pilot 16 --target 50000"),
            ("From results that you have", "floor a.csv b.csv --metric score --target 5"),
        ],
        "schema" => &[("For a study file", "schema"), ("For verdict.json", "schema verdict")],
        "completions" => &[
            ("Bash", "completions bash > ~/.foreword.bash  # source it"),
            ("Zsh", "completions zsh > ~/.zfunc/_foreword"),
        ],
        "man" => &[("Read it", "man > foreword.1 && man ./foreword.1")],
        _ => &[],
    }
}

/// Adds examples to the command and to each subcommand, and the exit codes.
pub fn with_examples(command: Command) -> Command {
    let style = *command.get_styles().get_header();
    let section = |examples: Examples| {
        let mut text = format!("{style}Examples:{style:#}");
        for (purpose, arguments) in examples {
            let _ = write!(text, "\n  # {purpose}\n  foreword {arguments}");
        }
        text
    };
    let overview = format!("{}\n\n{style}Exit codes:{style:#}\n{EXIT_CODES}", section(FIRST_STEPS));
    command.after_help(overview).mut_subcommands(|own| match examples(own.get_name()) {
        [] => own,
        examples => own.after_help(section(examples)),
    })
}
