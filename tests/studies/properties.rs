//! The parser and the evaluator, on generated rules.

use foreword::{
    judge::{Course, Judgement, Step, recorded},
    record::{Outcome, Table},
    study::{Document, Study},
    value::{Row, Value},
};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::sample;

fn study(rest: &str) -> Result<Study, foreword::problem::Problem> {
    let text = format!(
        "format = 1\n[arms.a]\ndata = 'a.csv'\n[cohorts.main]\nrole = 'confirm'\nseeds = {{ start = 0, count = 40 }}\n\
         [estimates.x]\nvalue = 'mean(a.x)'\ntarget_effect = 3\n[estimates.y]\nvalue = 'median(a.y)'\ntarget_effect = 3\n{rest}"
    );
    let resolved = Study::resolve(Document::parse(&text)?, &mut |_, _| Err(String::new()));
    resolved.inspect_err(|problem| {
        assert!(text.get(problem.span.clone()).is_some(), "{problem:?} points outside the text")
    })
}

/// `order` is the order in which the results arrive.
fn judge(study: &Study, mean: f64, order: impl Iterator<Item = usize>) -> Judgement {
    let (x, y, mut table) = (sample(40, mean, 5.0, 1), sample(40, 1.0, 5.0, 2), Table::default());
    for seed in order {
        table.push(&Row::from_iter(
            [("seed", seed as f64), ("x", x[seed]), ("y", y[seed])]
                .map(|(name, n)| (name, Value::number(n))),
        ));
    }
    let mut course = Course::new(study, false);
    recorded(study, &table, 0..40)
        .for_each(|result| assert!(course.results.take(study, 0, 0, &result.unwrap())));
    let tables = [table];
    let Step::End(ending) = course.next(study, &tables) else { panic!("every unit is in") };
    course.judge(study, &tables, ending)
}

fn outcome(pass: &str, mean: f64) -> Outcome {
    judge(&study(&format!("[hypotheses.h]\npass = '{pass}'\n")).unwrap(), mean, 0..40).outcome
}

fn rule() -> impl Strategy<Value = String> {
    let checks = [
        "lower(x) > 0",
        "lower(x) >= 2",
        "lower(y) > -1",
        "point(x) > 1",
        "all(a.x > -6)",
        "any(a.x > 11)",
        "count(a.x > 0) >= 25",
        "all(a.x > 0 where seed > 99)",
    ];
    prop::sample::select(checks.map(String::from).to_vec()).prop_recursive(3, 12, 2, |inner| {
        (inner.clone(), inner, 0..4).prop_map(|(a, b, shape)| match shape {
            0 => format!("({a}) and ({b})"),
            1 => format!("({a}) or ({b})"),
            2 => format!("every(half, {a})"),
            _ => format!("at_least(1, half, {a})"),
        })
    })
}

fn soup() -> impl Strategy<Value = String> {
    let words = "( ( ) ) , x y a a.x a.y half seed 0 1 2 0.5 1e308 \"t\" + - * / > < == >= and or not where true lower( upper( point( mean( \
                 quantile( corr( count( all( any( every( at_least( identical( log( sd( é ` .";
    prop::collection::vec(prop::sample::select(words.split(' ').collect::<Vec<_>>()), 0..14)
        .prop_map(|words| words.join(" "))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_is_an_error_with_a_place_or_a_rule_that_can_be_judged(
        texts in prop::collection::vec(prop_oneof![4 => soup(), 1 => any::<String>()], 3), valid in rule(), cut in 0..60usize,
    ) {
        let spliced = format!("{}{}", &valid[..cut.min(valid.len())], texts[0]);
        for text in texts.iter().chain([&spliced, &format!("mean({}) > 0", texts[1])]) {
            let quoted = toml::Value::from(text.as_str());
            for table in ["[hypotheses.h]\npass", "[validity]\nv", "[estimates.e]\nvalue"] {
                if let Ok(study) = study(&format!("{table} = {quoted}\n")) {
                    study.review();
                    foreword::gate::review(&study);
                    prop_assert!(serde_json::to_string(&judge(&study, 1.0, 0..40).estimates).is_ok());
                }
            }
        }
    }

    #[test]
    fn de_morgan_and_the_order_of_members_change_nothing(a in rule(), b in rule(), mean in -4.0..6.0) {
        let plain = outcome(&format!("({a}) and ({b})"), mean);
        prop_assert_eq!(outcome(&format!("not (not ({b}) or not ({a}))"), mean), plain);
        prop_assert_eq!(outcome(&format!("not at_least(1, half, not ({a}))"), mean), outcome(&format!("every(half, {a})"), mean));
    }

    #[test]
    fn a_larger_effect_never_gives_a_worse_outcome(pass in rule(), mean in -4.0..6.0, more in 0.0..3.0) {
        let rank = |mean| [Outcome::Fail, Outcome::Inconclusive, Outcome::Pass].iter().position(|o| *o == outcome(&pass, mean));
        prop_assert!(rank(mean) <= rank(mean + more));
    }

    #[test]
    fn the_order_in_which_results_arrive_changes_nothing(pass in rule(), order in Just((0..40).collect::<Vec<usize>>()).prop_shuffle()) {
        let study = study(&format!("[hypotheses.h]\npass = '{pass}'\n")).unwrap();
        prop_assert_eq!(judge(&study, 1.5, order.into_iter()), judge(&study, 1.5, 0..40));
    }
}
