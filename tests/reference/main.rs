//! The numerics, against R, published figures and their own definitions.

mod bounds;
mod coverage;
mod drop7;
mod floors;
mod r;

use foreword::stats::{
    Fit, FloorMethod, Formula, Goal, Mulberry32, Operator, Part, Requested, Sample, Scale,
    Settings, Side, Statistic, normal_quantile,
};

const SIDES: [Side; 2] = [Side::Lower, Side::Upper];

#[track_caller]
fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= tolerance * expected.abs().max(1.0),
        "{actual} is not {expected}"
    );
}

fn fit(sample: Sample, method: Requested) -> Fit {
    Fit::new(sample, Settings { method, ..Settings::default() })
}

fn auto(sample: Sample) -> Fit {
    fit(sample, Requested::Auto)
}

fn mean(values: &[f64]) -> Sample {
    Sample::mean(values.to_vec(), Scale::Continuous)
}

fn tallied(scale: Scale, wins: usize, losses: usize, n: usize) -> Sample {
    let values = [vec![1.0; wins], vec![-1.0; losses], vec![0.0; n - wins - losses]].concat();
    Sample::mean(values, scale)
}

/// One row for each unit.
fn part(statistic: Statistic, x: &[f64]) -> Part {
    Part { statistic, x: x.to_vec(), y: vec![], unit: (0..x.len() as u32).collect() }
}

fn compound(parts: Vec<Part>, formula: Formula) -> Sample {
    let units =
        parts.iter().filter_map(|part| part.unit.last()).max().map_or(0, |&last| last as usize + 1);
    Sample::Compound { parts, formula, units }
}

fn alone(part: Part) -> Sample {
    compound(vec![part], Formula::Part(0))
}

fn combine(operator: Operator, left: Formula, right: Formula) -> Formula {
    Formula::Combine(operator, Box::new(left), Box::new(right))
}

fn pair(operator: Operator, left: Part, right: Part) -> Sample {
    compound(vec![left, right], combine(operator, Formula::Part(0), Formula::Part(1)))
}

fn goal(planned: usize, threshold: f64, target: f64) -> Goal {
    Goal {
        method: FloorMethod::NoncentralT,
        alpha: 0.05,
        power: 0.8,
        inflation: 1.0,
        planned,
        min_sd: 0.0,
        side: if target > threshold { Side::Lower } else { Side::Upper },
        threshold,
        target,
        units_factor: 1.0,
    }
}

fn normal(generator: &mut Mulberry32) -> f64 {
    normal_quantile((f64::from(generator.next_u32()) + 0.5) / 4_294_967_296.0)
}

fn normals(seed: u32, center: f64, n: usize) -> Vec<f64> {
    let mut generator = Mulberry32::new(seed);
    (0..n).map(|_| center + normal(&mut generator)).collect()
}
