//! A quick, seeded check that each compound method is neither reckless nor useless.

use super::*;

const STUDIES: usize = 1000;

/// Two correlated lognormal columns on 32 units of up to `most_rows` rows.
fn columns(generator: &mut Mulberry32, most_rows: u32) -> [Part; 2] {
    let (mut x, mut y, mut unit) = (vec![], vec![], vec![]);
    for index in 0..32 {
        let shared = normal(generator);
        for _ in 0..=generator.next_u32() % most_rows {
            x.push(libm::exp((shared + normal(generator)) / 8_f64.sqrt()));
            y.push(libm::exp((shared + normal(generator)) / 8_f64.sqrt()));
            unit.push(index);
        }
    }
    [x, y].map(|x| Part { statistic: Statistic::Mean, x, y: vec![], unit: unit.clone() })
}

#[track_caller]
fn assert_calibrated(statistic: Statistic, operator: Option<Operator>, most_rows: u32, truth: f64) {
    let mut generator = Mulberry32::new(1);
    let (mut too_high, mut too_low) = (0, 0);
    for _ in 0..STUDIES {
        let [x, y] = columns(&mut generator, most_rows).map(|part| Part { statistic, ..part });
        let fit = auto(match (operator, statistic) {
            (Some(operator), _) => pair(operator, x, y),
            (None, Statistic::Corr | Statistic::Spearman) => alone(Part { y: y.x, ..x }),
            (None, _) => alone(x),
        });
        too_high += usize::from(fit.bound(Side::Lower, 0.05).is_ok_and(|bound| bound > truth));
        too_low += usize::from(fit.bound(Side::Upper, 0.05).is_ok_and(|bound| bound < truth));
    }
    // 6.5% and two standard errors; a method that never misses has no power either.
    assert!(
        too_high.max(too_low) <= 80 && too_high + too_low >= 15,
        "{too_high} high and {too_low} low"
    );
}

#[test]
fn ratios() {
    assert_calibrated(Statistic::Mean, Some(Operator::Divide), 1, 1.0);
    assert_calibrated(Statistic::Geomean, Some(Operator::Divide), 1, 1.0);
}

#[test]
fn spreads_and_correlations() {
    let growth = libm::expm1(0.25);
    assert_calibrated(Statistic::Sd, None, 1, (growth * (growth + 1.0)).sqrt());
    assert_calibrated(Statistic::Corr, None, 1, libm::expm1(0.125) / growth);
    assert_calibrated(Statistic::Spearman, None, 1, 6.0 / std::f64::consts::PI * libm::asin(0.25));
}

#[test]
fn differences_of_order() {
    assert_calibrated(Statistic::Iqm, Some(Operator::Subtract), 1, 0.0);
    assert_calibrated(Statistic::Quantile(0.5), Some(Operator::Subtract), 1, 0.0);
}

#[test]
fn unequal_clusters() {
    assert_calibrated(Statistic::Mean, None, 12, libm::exp(0.125));
    assert_calibrated(Statistic::Quantile(0.5), None, 12, 1.0);
}
