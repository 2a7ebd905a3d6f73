//! The guards for long tails, one-sided discordance and unequal clusters.

use foreword::stats::normal_quantile;

use super::*;

/// Evenly spaced quantiles of a lognormal with σ = 1.
fn lognormal(n: usize) -> Vec<f64> {
    (0..n).map(|at| normal_quantile((at as f64 + 0.5) / n as f64).exp()).collect()
}

fn estimates(columns: &[(&str, Vec<f64>)], values: &[(&str, &str)]) -> Json {
    let keys = |(name, value): &(&str, &str)| format!("[estimates.{name}]\nvalue = '{value}'\n");
    let rest: String = values.iter().map(keys).collect();
    let described = format!("{rest}[hypotheses.h]\nprimary = false\npass = 'all(a.x >= 0)'\n");
    verdict(&of_table(&table(columns), &described), 0)["estimates"].take()
}

#[test]
fn skewed_arms_widen_a_difference_that_looks_symmetric() {
    let x = lognormal(32);
    let noise = sample(32, 0.0, 1.0, 1);
    let y: Vec<f64> = x.iter().zip(&noise).map(|(x, noise)| x - noise).collect();
    let found = estimates(
        &[("x", x.clone()), ("y", y), ("gap", noise)],
        &[
            ("plain", "mean(a.gap)"),
            ("paired", "mean(a.x - a.y)"),
            ("apart", "mean(a.x) - mean(a.y)"),
        ],
    );
    assert_eq!(found["plain"]["method"], "t-hall");
    let mean = x.iter().sum::<f64>() / 32.0;
    let moment = |power| x.iter().map(|x| (x - mean).powi(power)).sum::<f64>() / 32.0;
    let excess = moment(3) / moment(2).powf(1.5) - 2.0 * (6.0_f64 / 32.0).sqrt();
    let room = excess * 38.0 * (2.0 * 1.644_853_627_f64.powi(2) + 1.0) / (6.0 * 32.0);
    for name in ["paired", "apart"] {
        assert_eq!(found[name]["method"], "t-hall-tail");
        let upper = found["plain"]["upper"].as_f64().unwrap() + room / 32.0_f64.sqrt();
        assert_near(&found[name]["upper"], upper, 1e-7);
    }
}

#[test]
fn a_skewed_column_of_little_spread_hardly_counts() {
    let columns = [("x", lognormal(64)), ("y", sample(64, 0.0, 1000.0, 1))];
    let found = estimates(&columns, &[("sum", "mean(a.y + a.x)"), ("alone", "mean(a.y)")]);
    let reach = |name: &str| {
        found[name]["upper"].as_f64().unwrap() - found[name]["value"].as_f64().unwrap()
    };
    assert!((reach("sum") / reach("alone") - 1.0).abs() < 0.01);
}

/// At a true loss of 2%, nine or more losses in 256 come 7.5% of the time.
#[test]
fn a_few_losses_and_no_wins_prove_no_more_than_their_own_rate_does() {
    let upper = |losses: usize| {
        let flags = (0..256).map(|unit| f64::from(unit >= losses)).collect();
        let columns = [("x", flags), ("y", vec![1.0; 256])];
        let found = estimates(&columns, &[("gain", "mean(a.x - a.y)")]);
        assert_eq!(found["gain"]["method"], "tango");
        found["gain"]["upper"].as_f64().unwrap()
    };
    assert!(upper(9) > -0.02 && upper(10) < -0.02);
}

#[test]
fn looks_spend_little_on_clusters_that_hold_little() {
    let first_boundary = |size: fn(usize) -> usize| {
        let topics = (0..32).flat_map(|topic| (0..size(topic)).map(move |at| (topic, at)));
        let items: String = topics.map(|(topic, at)| format!("q{topic}-{at},{topic}\n")).collect();
        let project = Project::with(&format!(
            "format = 1\n[arms.a]\ncommand = 'true {{item}}'\ninputs = []\n[analysis]\nlooks = 2\n\
             [cohorts.main]\nrole = 'confirm'\nitems = 'items.csv'\ncluster = 'topic'\n{}{}",
            mean_of("x", 1.0),
            hypothesis("h", "lower(x) > 0")
        ));
        project.write("items.csv", format!("item,topic\n{items}"));
        project.foreword("freeze prereg/s.toml").exits(0);
        project.events("s", "freeze")[0]["plan"]["boundaries"][0]["z"][0].take()
    };
    let spending = |share: f64| normal_quantile(1.0 - 0.05 * share * share);
    assert_near(&first_boundary(|_| 3), spending(0.5), 1e-6);
    assert_near(&first_boundary(|topic| if topic < 16 { 1 } else { 3 }), spending(0.1), 1e-6);
    assert_near(&first_boundary(|topic| if topic < 16 { 3 } else { 1 }), spending(0.75), 1e-6);
}
