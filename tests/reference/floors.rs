//! What the floor admits, and what it keeps to itself.

use foreword::stats::{NoFloor, floor_from_sd};

use super::*;

#[test]
fn units_needed_is_the_smallest_cohort_that_is_admitted() {
    let x = normals(1, 5.0, 16);
    let pilots = [
        (mean(&x), 0.0, 0.3),
        (mean(&x), 0.0, -9.0),
        (tallied(Scale::Rate, 3, 0, 16), 0.5, 0.7),
        (tallied(Scale::Rate, 3, 0, 16), 0.05, 0.0),
        (tallied(Scale::PairedRate, 1, 1, 16), -0.1, 0.0),
        (alone(part(Statistic::Sd, &x)), 1.5, 1.0),
        (alone(part(Statistic::Quantile(0.9), &x)), 99.0, 0.0),
    ];
    for (pilot, threshold, target) in pilots {
        let pilot = auto(pilot);
        for inflation in [1.0, 1.08] {
            let floor = |planned| {
                pilot.floor(&Goal { inflation, ..goal(planned, threshold, target) }).unwrap()
            };
            let needed = floor(64).units_needed.unwrap();
            assert_eq!(
                (1..=needed).find(|&planned| floor(planned).admitted),
                Some(needed),
                "{pilot:?}"
            );
            assert!(floor(needed).floor <= f64::abs(target - threshold) + 1e-12);
        }
    }
}

#[test]
fn a_design_needs_enough_units_for_a_bound() {
    let needed = |sample, threshold, target| {
        auto(sample).floor(&goal(8, threshold, target)).unwrap().units_needed.unwrap()
    };
    let x = normals(2, 0.0, 16);
    assert_eq!(needed(mean(&x), 0.0, 99.0), 16);
    assert_eq!(needed(alone(part(Statistic::Quantile(0.99), &x)), 99.0, 0.0), 299);
    // At one untied value in four, 60 units hold fifteen only half the time.
    assert!((65..80).contains(&needed(mean(&[&x[..4], &[0.0; 12]].concat()), 0.0, 99.0)));
    assert!(fit(mean(&x), Requested::T).floor(&goal(8, 0.0, 99.0)).unwrap().admitted);
}

#[test]
fn a_single_rate_is_gated_by_exact_power() {
    // No failure in n trials shows a rate under 1% once 0.99ⁿ is under 5%.
    let floor = auto(tallied(Scale::Rate, 0, 0, 16)).floor(&goal(25, 0.01, 0.0)).unwrap();
    assert_eq!((floor.admitted, floor.units_needed), (false, Some(299)));
    assert_eq!(
        auto(tallied(Scale::Rate, 0, 0, 16)).floor(&goal(25, 0.5, 60.0)),
        Err(NoFloor::ImpossibleRate)
    );
}

#[test]
fn an_all_tied_paired_pilot_still_needs_units() {
    // With no discordant pair in 16, the share of them is taken as 1/18.
    let floor = auto(tallied(Scale::PairedRate, 0, 0, 16)).floor(&goal(64, -0.02, 0.0)).unwrap();
    let b = -1.0 / 18.0 - 0.04_f64;
    let variance = ((b * b - 8.0 / 36.0 * 0.02 * 1.02).sqrt() - b) / 2.0 - 0.02 * 1.02;
    let span = normal_quantile(0.95) * variance.sqrt() + normal_quantile(0.8) / 18_f64.sqrt();
    assert_eq!(
        (floor.admitted, floor.units_needed),
        (false, Some((span / 0.02).powi(2).ceil() as usize))
    );
}

#[test]
fn a_floor_does_not_depend_on_the_pilots_effect() {
    for method in [Requested::Auto, Requested::T] {
        let floor = |scale, wins, losses| {
            fit(tallied(scale, wins, losses, 16), method).floor(&goal(64, 0.1, 0.3)).unwrap()
        };
        assert_eq!(floor(Scale::Rate, 1, 0), floor(Scale::Rate, 9, 0));
        assert_eq!(floor(Scale::PairedRate, 6, 0), floor(Scale::PairedRate, 2, 4));
    }
    let floor = |factor: f64| {
        let x: Vec<f64> = normals(3, 9.0, 16).into_iter().map(|x| x * factor).collect();
        auto(alone(part(Statistic::Geomean, &x))).floor(&goal(64, 1.0, 1.1)).unwrap().sd
    };
    assert_close(floor(1.0), floor(7.0), 1e-9);
}

#[test]
fn a_pilot_that_cannot_give_a_floor_says_why() {
    let goal = goal(64, 0.0, 1.0);
    assert_eq!(auto(mean(&[1.0, 2.0])).floor(&goal), Err(NoFloor::SmallPilot { units: 2 }));
    assert_eq!(auto(mean(&[0.1; 16])).floor(&goal), Err(NoFloor::NoSpread));
    let stated = Goal { min_sd: 2.0, ..goal };
    assert_eq!(auto(mean(&[0.1; 16])).floor(&stated), Ok(floor_from_sd(2.0, Some(16), &stated)));
}

#[test]
fn a_total_has_a_floor_for_the_planned_cohort_alone() {
    let rows = |statistic, seed| part(statistic, &normals(seed, 9.0, 16));
    let scaled = combine(Operator::Multiply, Formula::Constant(4.0), Formula::Part(0));
    let total = auto(compound(vec![rows(Statistic::Sum, 4)], scaled));
    let of_mean = auto(alone(rows(Statistic::Mean, 4))).floor(&goal(64, 0.0, 1.0)).unwrap();
    let [near, far] = [1.0, 64.0].map(|target| total.floor(&goal(64, 0.0, target)).unwrap());
    assert_close(far.floor, 64.0 * of_mean.floor, 1e-9);
    assert_eq!((near.admitted, near.units_needed), (false, None));
    assert_eq!((far.admitted, far.units_needed), (true, Some(64)));
    let share = auto(pair(Operator::Divide, rows(Statistic::Sum, 4), rows(Statistic::Sum, 5)));
    assert!(share.floor(&goal(64, 0.0, 0.01)).unwrap().units_needed > Some(64));
}

#[test]
fn a_target_out_of_reach_needs_no_number_of_units() {
    assert_eq!(floor_from_sd(1.0, None, &goal(64, 0.0, 1e-7)).units_needed, None);
    assert_eq!(
        floor_from_sd(1.0, None, &Goal { side: Side::Upper, ..goal(64, 0.0, 1.0) }).units_needed,
        None
    );
    let rate = |target| {
        auto(tallied(Scale::Rate, 0, 0, 16)).floor(&goal(64, 0.5, target)).unwrap().units_needed
    };
    assert_eq!(rate(0.5 + 1e-9), None);
    assert_close(rate(0.5001).unwrap() as f64, (2.486_475 * 0.5 / 1e-4_f64).powi(2), 1e-3);
}

#[test]
fn a_covariate_on_more_units_lowers_the_planned_spread() {
    let covariate = normals(6, 0.0, 400);
    let values = covariate.iter().zip(normals(7, 0.0, 400)).map(|(x, noise)| noise - x).collect();
    let pilot = auto(Sample::Adjusted { terms: vec![], values, covariate, offset: 0.0 });
    let sd = |units_factor| pilot.floor(&Goal { units_factor, ..goal(64, 0.0, 1.0) }).unwrap().sd;
    assert_close(sd(1.0), 2_f64.sqrt(), 0.07);
    assert_close(sd(4.0), 1.25_f64.sqrt(), 0.07);
}
