//! Which method applies, when there is no bound, and how bounds pass through arithmetic.

use foreword::stats::{Function, Method, NoBound, t_quantile};

use super::*;

const STATISTICS: [Statistic; 11] = [
    Statistic::Mean,
    Statistic::Quantile(0.5),
    Statistic::Quantile(0.99),
    Statistic::Iqm,
    Statistic::Geomean,
    Statistic::Sd,
    Statistic::Sum,
    Statistic::Min,
    Statistic::Max,
    Statistic::Corr,
    Statistic::Spearman,
];

fn interval(fit: &Fit) -> [f64; 2] {
    SIDES.map(|side| fit.bound(side, 0.05).unwrap())
}

#[test]
fn statistics_follow_their_definitions() {
    let (x, y) = ([8.0, 1.0, 2.0, 64.0, 1.0], [3.0, 1.0, 4.0, 5.0, 2.0]);
    let expected = [
        15.2,
        2.0,
        61.76,
        11.0 / 3.0,
        4.0,
        752.7_f64.sqrt(),
        76.0,
        1.0,
        64.0,
        127.0 / 30_108_f64.sqrt(),
        8.5 / 95_f64.sqrt(),
    ];
    for (statistic, expected) in STATISTICS.into_iter().zip(expected) {
        assert_close(statistic.of(&x, &y).unwrap(), expected, 1e-12);
        assert_eq!(statistic.of(&[], &[]), (statistic == Statistic::Sum).then_some(0.0));
    }
    assert_eq!(Statistic::Geomean.of(&[1.0, 0.0], &[]), None);
    assert_eq!(Statistic::Corr.of(&[0.1; 3], &[1.0, 2.0, 3.0]), None);
}

#[test]
fn mostly_tied_values_have_a_bound_only_if_t_is_named() {
    // The ties differ in their last bits, as differences of decimals do.
    let ties = (0..50).map(|i| (f64::from(i) + 0.1) - f64::from(i));
    let mut values: Vec<f64> = ties.chain(normals(1, 0.0, 14)).collect();
    assert_eq!(
        auto(mean(&values)).bound(Side::Lower, 0.05),
        Err(NoBound::TooFewValues { values: 15 })
    );
    assert!(fit(mean(&values), Requested::T).bound(Side::Lower, 0.05).is_ok());
    values.push(3.0);
    assert!(auto(mean(&values)).bound(Side::Lower, 0.05).is_ok());
}

#[test]
fn a_constant_has_no_bound_by_any_method() {
    for method in [Requested::Auto, Requested::T, Requested::Bootstrap] {
        let fit = fit(mean(&[0.1; 30]), method);
        assert_eq!((fit.value(), fit.sd()), (Some(0.1), Some(0.0)));
        assert_eq!(fit.bound(Side::Lower, 0.05), Err(NoBound::NoSpread));
    }
}

#[test]
fn a_negative_factor_swaps_the_sides() {
    let values: Vec<f64> = normals(2, 0.0, 40).into_iter().map(libm::exp).collect();
    let [low, high] = interval(&auto(mean(&values)));
    let flipped = auto(Sample::Mean {
        terms: vec![],
        values,
        scale: Scale::Continuous,
        factor: -2.0,
        offset: 1.0,
    });
    assert_eq!(interval(&flipped), [1.0 - 2.0 * high, 1.0 - 2.0 * low]);
    assert_eq!(flipped.tally().unwrap().losses, 40);
}

#[test]
fn rates_at_their_ends() {
    assert_close(
        interval(&auto(tallied(Scale::Rate, 0, 0, 25)))[1],
        1.0 - libm::pow(0.05, 0.04),
        1e-10,
    );
    assert_eq!(interval(&auto(tallied(Scale::Rate, 25, 0, 25)))[1], 1.0);
    // With all wins, Tango's bound is Wilson's on the share of wins.
    let square = normal_quantile(0.05).powi(2);
    let [low, high] = interval(&auto(tallied(Scale::PairedRate, 20, 0, 20)));
    assert_close(low, (20.0 - square) / (20.0 + square), 1e-10);
    assert_eq!(high, 1.0);
}

#[test]
fn a_quantile_takes_order_statistics_through_any_monotone_formula() {
    let x: Vec<f64> = (1..=32).rev().map(f64::from).collect();
    let median = part(Statistic::Quantile(0.5), &x);
    // Of 32 fair coins, at most 10 are heads 2.5% of the time, and at most 11, 5.5%.
    assert_eq!(interval(&auto(alone(median.clone()))), [11.0, 22.0]);
    let inverse = auto(compound(
        vec![median],
        combine(Operator::Divide, Formula::Constant(22.0), Formula::Part(0)),
    ));
    assert_eq!((inverse.method(), interval(&inverse)), (Method::OrderStatistic, [1.0, 2.0]));
    let tail = auto(alone(part(Statistic::Quantile(0.99), &x)));
    assert_eq!(tail.bound(Side::Upper, 0.05), Err(NoBound::TooFewUnits { units: 32, needed: 299 }));
    assert_eq!(
        auto(alone(part(Statistic::Max, &x))).bound(Side::Upper, 0.05),
        Err(NoBound::Extreme)
    );
}

#[test]
fn a_size_is_not_shown_above_zero_by_either_sign_at_full_alpha() {
    let x = part(Statistic::Mean, &normals(3, -2.0, 40));
    let signed = auto(alone(x.clone()));
    let size = auto(compound(vec![x], Formula::Apply(Function::Abs, Box::new(Formula::Part(0)))));
    assert_eq!(
        interval(&size),
        [-signed.bound(Side::Upper, 0.025).unwrap(), -interval(&signed)[0]]
    );
}

#[test]
fn a_ratio_has_no_bound_if_its_bottom_may_be_zero() {
    let ratio = |center| {
        let bottom: Vec<f64> =
            normals(5, 0.0, 20).into_iter().flat_map(|x| [center + x, center - x]).collect();
        auto(pair(
            Operator::Divide,
            part(Statistic::Mean, &normals(4, 5.0, 40)),
            part(Statistic::Mean, &bottom),
        ))
    };
    assert_eq!(ratio(0.05).bound(Side::Lower, 0.05), Err(NoBound::NearZero));
    for center in [-5.0, 5.0] {
        let [low, high] = interval(&ratio(center));
        assert!(
            low < ratio(center).value().unwrap()
                && ratio(center).value().unwrap() < high
                && high - low < 0.3
        );
    }
}

#[test]
fn a_divisor_deep_in_a_formula_is_checked_too() {
    let bottom =
        normals(5, 0.0, 20).into_iter().flat_map(|x| [0.05 + x, 0.05 - x]).collect::<Vec<_>>();
    let parts = vec![part(Statistic::Mean, &normals(4, 5.0, 40)), part(Statistic::Mean, &bottom)];
    let ratio = combine(Operator::Divide, Formula::Part(0), Formula::Part(1));
    let fit = auto(compound(parts, combine(Operator::Add, ratio, Formula::Part(0))));
    assert_eq!(fit.bound(Side::Lower, 0.05), Err(NoBound::NearZero));
}

#[test]
fn copies_of_a_row_add_nothing() {
    let x = normals(6, 0.0, 20);
    let repeated = Part {
        statistic: Statistic::Mean,
        x: x.iter().flat_map(|&value| [value; 10]).collect(),
        y: vec![],
        unit: (0..20).flat_map(|unit| [unit; 10]).collect(),
    };
    for method in [Requested::T, Requested::Bootstrap] {
        let (pooled, plain) = (fit(alone(repeated.clone()), method), fit(mean(&x), method));
        assert_eq!(pooled.n(), 20);
        interval(&pooled)
            .into_iter()
            .zip(interval(&plain))
            .for_each(|(a, b)| assert_close(a, b, 1e-12));
    }
}

#[test]
fn a_small_group_is_not_hidden_by_a_large_one() {
    let small = Part { unit: (60..65).collect(), ..part(Statistic::Mean, &normals(7, 0.0, 5)) };
    let gap = auto(pair(Operator::Subtract, part(Statistic::Mean, &normals(8, 0.0, 60)), small));
    assert_eq!(gap.bound(Side::Lower, 0.05), Err(NoBound::TooFewUnits { units: 5, needed: 16 }));
}

#[test]
fn a_covariate_follows_its_formula() {
    let sample = Sample::Adjusted {
        terms: vec![],
        values: vec![1.0, 2.0, 6.0, 7.0],
        covariate: vec![0.0, 1.0, 2.0, 3.0, 4.0, 5.0],
        offset: 10.0,
    };
    // b = 11/5, e = −1, the residuals' squares sum to 1.8, and the covariate's variance is 3.5.
    let error = (0.9 * (1.0 / 4.0 + 1.0 / 5.0) + 2.2 * 2.2 * 3.5 / 6.0_f64).sqrt();
    let fit = fit(sample, Requested::T);
    assert_close(fit.value().unwrap(), 16.2, 1e-12);
    assert_close(interval(&fit)[0], 16.2 - t_quantile(0.95, 2.0) * error, 1e-12);
}

#[test]
fn padding_copies_the_worst_unit() {
    let x = [3.0, -7.0, 1.0, 9.0, 2.0, -1.0, 5.0];
    for (side, worst) in [(Side::Lower, -7.0), (Side::Upper, 9.0)] {
        let padded = [&x[..], &[worst; 2]].concat();
        assert_eq!(mean(&x).padded(2, side), mean(&padded));
        for statistic in [
            Statistic::Mean,
            Statistic::Quantile(0.5),
            Statistic::Iqm,
            Statistic::Sum,
            Statistic::Min,
        ] {
            assert_eq!(
                alone(part(statistic, &x)).padded(2, side),
                alone(part(statistic, &padded)),
                "{statistic:?}"
            );
        }
    }
    let adjusted = |values: &[f64], covariate: &[f64]| Sample::Adjusted {
        terms: vec![],
        values: values.to_vec(),
        covariate: covariate.to_vec(),
        offset: 0.0,
    };
    assert_eq!(
        adjusted(&[1.0, -5.0, 2.0], &[1.0, 2.0, 3.0, 4.0]).padded(1, Side::Lower),
        adjusted(&[1.0, -5.0, 2.0, -5.0], &[1.0, 2.0, 3.0, 2.0, 4.0])
    );
}

#[test]
fn bounds_scale_with_values_near_the_limits_of_a_float() {
    let x: Vec<f64> = normals(9, 0.0, 40).into_iter().map(libm::exp).collect();
    for scale in [1e-200, 1e200] {
        let scaled: Vec<f64> = x.iter().map(|x| x * scale).collect();
        assert_close(interval(&auto(mean(&scaled)))[1] / scale, interval(&auto(mean(&x)))[1], 1e-9);
        for statistic in [Statistic::Iqm, Statistic::Sd, Statistic::Geomean] {
            let upper = |x: &[f64]| interval(&auto(alone(part(statistic, x))))[1];
            assert_close(upper(&scaled) / scale, upper(&x), 1e-9);
        }
        let gap = |x: &[f64]| {
            pair(
                Operator::Subtract,
                part(Statistic::Quantile(0.75), x),
                part(Statistic::Quantile(0.25), x),
            )
        };
        assert_close(interval(&auto(gap(&scaled)))[1] / scale, interval(&auto(gap(&x)))[1], 1e-9);
    }
}

#[test]
fn awkward_input_gives_finite_ordered_answers_or_none() {
    let mut generator = Mulberry32::new(10);
    let mut below = |n: usize| generator.next_u32() as usize % n;
    let palettes: [&[f64]; 5] = [
        &[0.1],
        &[0.0, 1.0],
        &[f64::MAX, -f64::MAX, 1.0],
        &[5e-324, 0.0, -0.0],
        &normals(11, 3.0, 99),
    ];
    let operators = [Operator::Add, Operator::Subtract, Operator::Multiply, Operator::Divide];
    let functions = [Function::Negate, Function::Abs, Function::Log, Function::Exp, Function::Sqrt];
    let mut bounded = 0;
    for _ in 0..3000 {
        let units = [0, 1, 2, 3, 17, 40][below(6)];
        let parts = [(); 2].map(|()| {
            let (palette, most_rows) = (palettes[below(8).min(4)], below(4));
            let unit: Vec<u32> = (0..units)
                .flat_map(|unit| vec![unit; if most_rows == 0 { 1 } else { below(most_rows + 1) }])
                .collect();
            let [x, y] =
                [(); 2].map(|()| unit.iter().map(|_| palette[below(palette.len())]).collect());
            Part { statistic: STATISTICS[below(11)], x, y, unit }
        });
        let (x, y) = (parts[0].x.clone(), parts[0].y.clone());
        let sample = match below(6) {
            0 => mean(&x),
            1 => Sample::Adjusted {
                terms: vec![],
                values: x,
                covariate: [y, parts[1].x.clone()].concat(),
                offset: 0.0,
            },
            2 => alone(parts[0].clone()),
            3 => compound(
                vec![parts[0].clone()],
                Formula::Apply(functions[below(5)], Box::new(Formula::Part(0))),
            ),
            _ => pair(operators[below(4)], parts[0].clone(), parts[1].clone()),
        };
        let method =
            [Requested::Auto, Requested::Auto, Requested::T, Requested::Bootstrap][below(4)];
        let fit = Fit::new(
            sample.padded(below(2), SIDES[below(2)]),
            Settings { method, resamples: 20, seed: 1, ..Settings::default() },
        );
        let alpha = [1e-12, 0.05, 0.5][below(3)];
        let [low, high] = SIDES.map(|side| fit.bound(side, alpha).ok());
        let floor = fit.floor(&goal(64, 0.0, 0.5)).ok();
        let answers = [
            fit.value(),
            fit.sd(),
            fit.observed_floor(alpha),
            low,
            high,
            floor.map(|f| f.floor),
            floor.map(|f| f.sd),
        ];
        assert!(answers.into_iter().flatten().all(f64::is_finite), "{answers:?} {fit:?}");
        if let (Some(low), Some(high), true) = (low, high, alpha < 0.5) {
            assert!(low <= high, "{low} {high} {fit:?}");
            bounded += 1;
        }
    }
    assert!(bounded > 200, "{bounded}");
}
