use super::SEED;
use crate::features::{self, COUNT, dot};
use crate::grade::{Grade, spearman};
use crate::imitate::Lesson;
use crate::leaf::Leaf;
use crate::model::{Kind, Model, Sample};
use crate::play::{play, play_ranked};
use crate::positions::whole_game;
use crate::rank::{Policy, Rollouts};
use crate::search::{Settings, Values};
use crate::train::{lifetime_samples, train};
use std::array;

fn values(first: &[f64]) -> Values {
    array::from_fn(|column| first.get(column).copied())
}

fn lifetime() -> Model {
    train(Kind::Lifetime, SEED..SEED + 4, lifetime_samples).unwrap().0
}

/// Every value of one field in a result.
fn column(result: &impl ToString, field: &str) -> Vec<String> {
    let text = result.to_string();
    let key = format!("\"{field}\":");
    let value = |rest: &str| rest.split([',', '}']).next().unwrap().to_owned();
    text.split(&key).skip(1).map(value).collect()
}

#[test]
fn a_grade_matches_a_worked_example() {
    let grade = Grade::new(&values(&[9.0, 8.0, 1.0, 1.0]), &values(&[30.0, 40.0, 0.0, 10.0]));
    let expected =
        Grade { top1: false, top2: true, pairwise: 4.5 / 6.0, regret: 0.25, spread: 40.0 };
    assert_eq!(grade, expected);
}

#[test]
fn spearman_uses_mean_ranks_for_ties() {
    let rising = values(&[1.0, 2.0, 30.0]);
    assert_eq!(spearman(&rising, &values(&[3.0, 2.0, 1.0])), -1.0);
    assert_eq!(spearman(&rising, &values(&[4.0, 4.0, 4.0])), 0.0);
    let tied = spearman(&rising, &values(&[4.0, 4.0, 5.0]));
    assert!((tied - 0.75_f64.sqrt()).abs() < 1e-12);
}

#[test]
fn ridge_recovers_a_linear_function() {
    let weights: [f64; COUNT] = array::from_fn(|i| i as f64 - 4.0);
    let samples: Vec<Sample> = (SEED..SEED + 4)
        .flat_map(whole_game)
        .map(|position| features::all(&position.board, position.until_rise))
        .map(|features| Sample::new(features, vec![dot(&weights, &features)]))
        .collect();
    let model = Model::fit(Kind::Lifetime, &samples.iter().collect::<Vec<_>>());
    let largest = samples.iter().map(|s| s.target).fold(0.0, f64::max);
    let mut errors = samples.iter().flat_map(|sample| model.errors(sample));
    assert!(errors.all(|error| error.abs() < 0.01 * largest));
}

#[test]
fn a_model_is_repeatable_and_survives_its_file() {
    let text = lifetime().to_string();
    assert_eq!(Model::parse(Kind::Lifetime, &text), Ok(lifetime()));
    assert!(Model::parse(Kind::Ranker, &text).is_err());
    let damaged = Model::parse(Kind::Lifetime, &text.replace("cracked", "x"));
    assert!(damaged.unwrap_err().starts_with("line 5"));
}

#[test]
fn a_blend_changes_play_only_above_zero() {
    let (lifetime, reference) = (&lifetime(), Settings::plain(2, 3));
    let blended = |weight| {
        let leaf = Leaf::Blend { lifetime, weight };
        play(SEED, Settings { leaf, ..reference }, 2000)
    };
    assert_eq!(blended(0.0), play(SEED, reference, 2000));
    assert_ne!(blended(0.5), play(SEED, reference, 2000));
}

#[test]
fn policies_are_ranked_on_the_same_positions_and_key() {
    let rollouts = Rollouts { every: 6, count: 8, horizon: 10 };
    let (model, _) = train(Kind::Ranker, SEED..SEED + 1, |s| rollouts.samples(s)).unwrap();
    let search = rollouts.rank(SEED, &Policy::Search(Settings::plain(2, 3)));
    let model = rollouts.rank(SEED, &Policy::Model(&model));
    for field in ["position", "spread", "stability"] {
        assert!(!column(&search, field).is_empty());
        assert_eq!(column(&search, field), column(&model, field));
    }
    let covered = column(&model, "covered");
    let total: f64 = covered.iter().map(|x| x.parse::<f64>().unwrap()).sum();
    let on_its_training_game = total / covered.len() as f64;
    assert!((on_its_training_game - 0.8).abs() < 0.05);
}

#[test]
fn a_ranker_plays_until_the_game_ends_or_is_capped() {
    let rollouts = Rollouts { every: 6, count: 8, horizon: 10 };
    let (ranker, _) = train(Kind::Ranker, SEED..SEED + 1, |s| rollouts.samples(s)).unwrap();
    assert_eq!(column(&play_ranked(SEED, &ranker, 2000), "censored"), ["false"]);
    let capped = play_ranked(SEED, &ranker, 3);
    assert_eq!([column(&capped, "moves"), column(&capped, "censored")], [["3"], ["true"]]);
}

#[test]
fn only_the_teacher_imitates_itself_without_regret() {
    let regrets = |depth| {
        let lesson =
            Lesson { every: 1, student: Settings::plain(depth, 3), teacher: Settings::plain(2, 3) };
        column(&lesson.imitate(SEED, None), "regret")
    };
    assert!(regrets(2).iter().all(|regret| regret == "0"));
    assert!(regrets(1).iter().any(|regret| regret != "0"));
}
