//! Published results, from the folder that `FOREWORD_REAL_DATA` names.

use serde_json::json;

use crate::{
    assert_near,
    common::{Project, Ran, real_data, wait_until},
    verdict,
};

const FIRST_SEED: u64 = 0xa51d_1000;

fn with_data(folder: &str, study: &str) -> Project {
    let project = Project::with(study);
    for file in std::fs::read_dir(real_data().join(folder)).unwrap().map(Result::unwrap) {
        project.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    project
}

/// From keshavsaharia/drop7-bench.
#[test]
#[ignore = "needs FOREWORD_REAL_DATA"]
fn the_bootstrap_gives_every_published_drop7_figure() {
    let published = [
        (
            "d5s7.score - d4s7.score",
            32,
            [(23_367.0, 0.5), (371_351.0, 0.5), (-83_046.0, 0.5)],
            Some(([17, 0, 15], 107_988.0)),
        ),
        (
            "d5s7.score - d5s5.score",
            32,
            [(123_613.0, 0.5), (327_399.0, 0.5), (32_575.0, 0.5)],
            Some(([19, 0, 13], 95_207.0)),
        ),
        (
            "d5s7.score - d4s7.score",
            16,
            [(-1_581.0, 0.5), (431_420.0, 0.5), (-173_154.0, 0.5)],
            Some(([7, 0, 9], 177_421.0)),
        ),
        (
            "d4s7.score",
            64,
            [(398_498.234_375, 5e-7), (254_413.513, 5e-4), (349_160.171_875, 5e-7)],
            None,
        ),
    ];
    for (contrast, count, figures, paired) in published {
        let arms = ["d4s7", "d5s5", "d5s7"]
            .map(|arm| format!("[arms.{arm}]\ndata = '{arm}.csv'\n"))
            .concat();
        let study = format!(
            "format = 1\n{arms}[cohorts.main]\nrole = 'confirm'\nseeds = {{ start = {FIRST_SEED}, count = {count} }}\n\
             [estimates.e]\nvalue = 'mean({contrast})'\nmethod = 'bootstrap'\n\
             [validity]\nadds_up = 'all(d4s7.score == d4s7.levelPoints + d4s7.clearPoints + d4s7.chainPoints)'\n"
        );
        let estimate = &verdict(&with_data("drop7", &study), 0)["estimates"]["e"];
        for (field, (figure, last_digit)) in ["value", "sd", "lower"].into_iter().zip(figures) {
            assert_near(&estimate[field], figure, last_digit);
        }
        if let Some((tally, floor)) = paired {
            assert_eq!(
                json!([estimate["wins"], estimate["ties"], estimate["losses"]]),
                json!(tally)
            );
            // The published floor rounds z to 1.645.
            assert_near(&estimate["observed_floor"], floor * 1.644_853_627 / 1.645, 0.6);
        }
    }
}

const LOOK_UP: &str = r#"echo "$FOREWORD_ARM $1" >> calls.log
hex=$(printf 0x%x "$1")
rank=$(awk -F, -v seed="$hex" '$3 == seed { print $1 }' d5s7-finish-order.csv)
if [ "$FOREWORD_ARM" = d5s7 ] && [ -e finished ]; then
    until [ -e "go-$rank" ]; do sleep 0.05; done
fi
awk -F, -v seed="$hex" '$1 == seed { print "{\"score\": " $2 ", \"wall_seconds\": " $10 "}" }' "$FOREWORD_ARM.csv"
"#;

fn looked_up(rest: &str) -> Project {
    let arms = "[run]\ncommand = 'sh look-up.sh {seed}'\n[arms.d4s7]\n[arms.d5s7]\n";
    let project = with_data(
        "drop7",
        &format!(
            "format = 1\n{arms}[estimates.gain]\nvalue = 'mean(d5s7.score - d4s7.score)'\n{rest}"
        ),
    );
    project.write("look-up.sh", LOOK_UP);
    project
}

#[test]
#[ignore = "needs FOREWORD_REAL_DATA"]
fn the_experiment_that_cost_machine_days_is_refused() {
    let project = looked_up(&format!(
        "target_effect = 50_000\n[hypotheses.h]\npass = 'lower(gain) > 0'\n\
         [cohorts.pilot]\nrole = 'pilot'\nseeds = {{ start = {FIRST_SEED}, count = 16 }}\n\
         [cohorts.main]\nrole = 'confirm'\nseeds = {{ start = {}, count = 64 }}\n",
        FIRST_SEED + 16
    ));
    let refused = project
        .foreword("run prereg/s.toml --jobs 1")
        .exits(4)
        .says("142,757")
        .says("513")
        .says("days");
    println!("{}", refused.stdout);
    let refusal = project.run().exits(4).json();
    assert_near(&refusal["estimates"]["gain"]["floor"], 142_757.0, 0.5);
    assert_eq!(refusal["estimates"]["gain"]["units_needed"], 513);
    let seconds = |file: &str| {
        project.lines(file)[1..=16]
            .iter()
            .map(|row| row.rsplit(',').next().unwrap().parse::<f64>().unwrap())
            .sum::<f64>()
    };
    assert_near(
        &refusal["cost"]["needed"]["wall_seconds"],
        513.0 * (seconds("d4s7.csv") + seconds("d5s7.csv")) / 16.0,
        1.0,
    );
    let seeds: Vec<u64> =
        project.lines("calls.log").iter().map(|call| call[5..].parse().unwrap()).collect();
    assert!(seeds.len() == 32 && seeds.iter().all(|seed| *seed < FIRST_SEED + 16));
    project.foreword("audit results/s").exits(0);
}

#[test]
#[ignore = "needs FOREWORD_REAL_DATA"]
fn stopping_in_the_real_finishing_order_shows_only_a_prefix_in_seed_order() {
    for finished in [8, 15] {
        let project = looked_up(&format!(
            "[cohorts.main]\nrole = 'confirm'\nseeds = {{ start = {FIRST_SEED}, count = 32 }}\n"
        ));
        let run = project.write("finished", "").spawn("run prereg/s.toml --jobs 40");
        let rows = |arm: &str| project.lines(&format!("results/s/rows/main/{arm}.jsonl"));
        wait_until("the quick arm is done", || rows("d4s7").len() == 32);
        for rank in 1..=finished {
            project.write(&format!("go-{rank}"), "");
            wait_until("that game is recorded", || rows("d5s7").len() == rank);
        }
        project
            .foreword("stop prereg/s.toml --reason impatience")
            .exits(0)
            .never_says("268,6")
            .never_says("2686");
        Ran::of(run).exits(3).never_says("268,6").never_says("2686");

        let done = |seed: &u64| rows("d5s7").iter().any(|row| row.contains(&seed.to_string()));
        let prefix = (FIRST_SEED..).take_while(done).count();
        let score = |file: &str, at: usize| {
            project.lines(file)[at + 1].split(',').nth(1).unwrap().parse::<f64>().unwrap()
        };
        let mean = (0..prefix).map(|at| score("d5s7.csv", at) - score("d4s7.csv", at)).sum::<f64>()
            / prefix as f64;
        let verdict = verdict(&project, 3);
        println!("{finished} games finished, and a prefix of {prefix} is analysed");
        assert!(prefix < finished);
        assert_eq!(verdict["units"]["analysed"], prefix);
        assert_eq!(
            verdict["estimates"]["gain"]["value"].as_f64().map(f64::round),
            (prefix > 0).then_some(mean.round())
        );
    }
}

/// From DLR-RM/rl-baselines3-zoo.
#[test]
#[ignore = "needs FOREWORD_REAL_DATA"]
fn monitor_files_give_the_published_pendulum_means() {
    let study = |a: &str, b: &str, count: &str, rest: &str| {
        let arms = format!(
            "[arms.a]\ndata = '{a}-*'\n[arms.b]\ndata = '{b}-*'\n[cohorts.main]\nrole = 'confirm'\n{count}\n"
        );
        let estimates = "[estimates.a]\nvalue = 'mean(a.r)'\n[estimates.b]\nvalue = 'mean(b.r)'\n[estimates.d]\nvalue = 'b - a'\n";
        with_data("sb3-zoo", &format!("format = 1\n{arms}{estimates}{rest}"))
    };
    let estimates = &verdict(&study("sac", "td3", "count = 750", ""), 0)["estimates"];
    for (estimate, field, figure) in [
        ("a", "value", -156.995),
        ("b", "value", -151.855),
        ("d", "value", 5.139),
        ("d", "sd", 29.905),
    ] {
        assert_near(&estimates[estimate][field], figure, 5e-4);
    }
    let gated = "target_effect = 1\n[hypotheses.h]\npass = 'lower(d) > 0'\n";
    study("dqn", "ppo", "count = 100", gated)
        .run()
        .exits(4)
        .says("no spread")
        .says("agree on `r`")
        .never_says("NaN");
}

/// From google/dopamine and google-research/rliable.
#[test]
#[ignore = "needs FOREWORD_REAL_DATA"]
fn atari_scores_give_each_agents_iqm() {
    let agents = [("DQN", 0.7543), ("C51", 1.2765), ("Rainbow", 1.6926), ("IQN", 1.7566)];
    let tables = agents.map(|(agent, _)| {
        format!(
            "[arms.{agent}]\ndata = 'final_scores.csv'\nwhere = 'agent == \"{agent}\"'\n\
             [estimates.{agent}_iqm]\nvalue = 'iqm(({agent}.score - random) / (human - random))'\n"
        )
    });
    let study = format!(
        "format = 1\n[run]\nid = 'game'\nrow_id = 'run'\n[cohorts.games]\nrole = 'confirm'\nitems = 'human_random.csv'\n{}",
        tables.concat()
    );
    let verdict = verdict(&with_data("atari", &study), 0);
    for (agent, iqm) in agents {
        let estimate = &verdict["estimates"][format!("{agent}_iqm")];
        assert_near(&estimate["value"], iqm, 5e-5);
        assert!(estimate["n"] == 55 && estimate["lower"].as_f64().is_some_and(|lower| lower < iqm));
    }
}
