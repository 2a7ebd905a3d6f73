//! `floor`: the gate's arithmetic, with no study file.

mod files;
mod options;

use serde::Serialize;

use self::files::Pairs;
pub use self::options::Args;
use super::Output;
use crate::{
    difference::json,
    error::{Error, Result, Status},
    number::{count, counted, readable, significant},
    report::text::{Page, Tone},
    stats::{
        Fit, Floor, FloorMethod, Goal, Method, NoFloor, Settings, Side, floor_from_sd, inflation,
        look_sizes, normal_quantile, settle_with_looks,
    },
};

/// Stands in for `--n` when only the units needed are asked for.
const NOMINAL_UNITS: usize = 1000;

/// What one rule says of the design.
#[derive(Clone, Copy, Debug, Serialize)]
struct Answer {
    floor: Option<f64>,
    units_needed: Option<usize>,
    /// Whether `n` units would pass the gate.
    admitted: Option<bool>,
}

#[derive(Debug, Serialize)]
struct Calculation {
    sd: f64,
    n: Option<usize>,
    pilot_units: Option<usize>,
    target_effect: Option<f64>,
    threshold: f64,
    /// One-sided.
    alpha: f64,
    power: f64,
    method: FloorMethod,
    looks: usize,
    /// Whether the values are all 0 or 1, which have a rule of their own.
    binary: bool,
    #[serde(flatten)]
    answer: Answer,
    /// z·sd/√n, which has 50% power.
    classic: Answer,
    notes: Vec<String>,
}

pub fn floor(args: Args) -> Result<Output> {
    let calculation = match args.sd {
        Some(sd) => from_sd(&args, sd)?,
        None => from_files(&args, files::pair(&args)?)?,
    };
    Ok(Output { status: Status::Success, text: text(&calculation), json: json(&calculation) })
}

fn from_sd(args: &Args, sd: f64) -> Result<Calculation> {
    if args.n.is_none() && args.target.is_none() {
        return Err(Error::usage("--sd needs --n, --target or both")
            .help("--n gives the floor of that many units, and --target the units that it needs"));
    }
    let notes = args.pilot.is_none().then(|| {
        "The sd is taken as known. If it came from a pilot of M units, add --pilot M: the gate allows for that noise.".into()
    });
    let calculation = calculate(args, args.n, sd, |goal| Ok(floor_from_sd(sd, args.pilot, goal)))?;
    Ok(Calculation { notes: Vec::from_iter(notes), ..calculation })
}

fn from_files(args: &Args, Pairs { sample, mut notes }: Pairs) -> Result<Calculation> {
    let fit = Fit::new(sample, Settings::default());
    let (n, binary) = (args.n.or(Some(fit.n())), fit.method() == Method::Tango);
    // For 0/1 values this is the gate's sd at the target, since the pilot's own can be 0.
    let sd = fit.floor(&goal(args, fit.n())).map_err(no_floor)?.sd;
    notes.extend(binary.then(|| {
        "The values are all 0 or 1, so the floor comes from the share of pairs that differ, by the rule for Tango's bound.".into()
    }));
    let calculation = calculate(args, n, sd, |goal| fit.floor(goal).map_err(no_floor))?;
    Ok(Calculation { pilot_units: Some(fit.n()), binary, notes, ..calculation })
}

fn no_floor(cause: NoFloor) -> Error {
    match cause {
        NoFloor::NoSpread => {
            Error::usage("the files differ by the same amount on every unit, so there is no spread")
                .help("a floor of 0 is not power; check that the arms differ and use their seeds")
        }
        NoFloor::ImpossibleRate => {
            Error::usage("the values are all 0 or 1, and --target is outside -1 to 1")
                .help("state it as a share, such as 0.05 for five points")
        }
        cause => Error::usage(format!("these files give no floor: {cause}")),
    }
}

fn goal(args: &Args, planned: usize) -> Goal {
    let (alpha, target) = (args.one_sided_alpha(), args.target.unwrap_or(args.threshold));
    Goal {
        method: args.method,
        alpha,
        power: args.power,
        inflation: inflation(alpha, alpha, args.power, &look_sizes(planned, args.looks)),
        planned,
        min_sd: 0.0,
        side: if target < args.threshold { Side::Upper } else { Side::Lower },
        threshold: args.threshold,
        target,
        units_factor: 1.0,
    }
}

fn calculate(
    args: &Args,
    n: Option<usize>,
    sd: f64,
    floor: impl Fn(&Goal) -> Result<Floor>,
) -> Result<Calculation> {
    if args.target == Some(args.threshold) {
        return Err(Error::usage(format!(
            "a target of {} is the threshold itself, which no number of units can detect",
            readable(args.threshold)
        ))
        .help("for non-inferiority, give the margin too: --target 0 --threshold -0.02"));
    }
    let planned = goal(args, n.unwrap_or(NOMINAL_UNITS));
    let answer = |found: Floor| Answer {
        floor: n.map(|_| found.floor),
        units_needed: args.target.and(found.units_needed),
        admitted: n.and(args.target).map(|_| found.admitted),
    };
    let mut found = floor(&planned)?;
    if args.looks > 1 {
        let at = |units| floor(&goal(args, units)).ok();
        found.units_needed = found.units_needed.and_then(|guess| settle_with_looks(guess, at));
    }
    let classic = Goal { method: FloorMethod::Normal, power: 0.5, inflation: 1.0, ..planned };
    Ok(Calculation {
        sd,
        n,
        pilot_units: args.pilot,
        target_effect: args.target,
        threshold: args.threshold,
        alpha: planned.alpha,
        power: args.power,
        method: args.method,
        looks: args.looks,
        binary: false,
        answer: answer(found),
        classic: answer(floor_from_sd(sd, None, &classic)),
        notes: Vec::new(),
    })
}

fn text(of: &Calculation) -> String {
    let mut page = Page::default();
    let pilot = of.pilot_units.map(|units| format!(", from a pilot of {}", count(units)));
    let looks = (of.looks > 1).then(|| format!("; {}", counted(of.looks, "look")));
    page.heading(&format!(
        "sd {}{}; one-sided alpha {}{}",
        readable(of.sd),
        pilot.unwrap_or_default(),
        significant(of.alpha, 3),
        looks.unwrap_or_default()
    ));
    page.gap();

    let mut header = vec!["rule".to_owned(), "power".into()];
    header.extend(of.n.map(|n| format!("floor at n = {}", count(n))));
    header.extend(of.target_effect.map(|target| format!("units for {}", readable(target))));
    let row = |name: String, power: f64, answer: &Answer| {
        let mut row = vec![name, format!("{}%", significant(100.0 * power, 4))];
        row.extend(answer.floor.map(readable));
        row.extend(
            of.target_effect.map(|_| answer.units_needed.map_or("over 10^12".into(), count)),
        );
        row
    };
    let rule = match of.method {
        _ if of.binary => "paired 0/1",
        FloorMethod::NoncentralT => "noncentral-t",
        FloorMethod::Normal => "normal",
    };
    let classic = format!("classic ({:.3}*sd/sqrt(n))", -normal_quantile(of.alpha));
    let gate = row(format!("foreword's gate ({rule})"), of.power, &of.answer);
    page.table(2, 1, &[header, gate, row(classic, 0.5, &of.classic)]);
    page.gap();

    if let Some((admitted, n)) = of.answer.admitted.zip(of.n) {
        let (tone, word) = if admitted { (Tone::Good, "admit") } else { (Tone::Bad, "refuse") };
        page.row(&[(Some(tone), &format!("The gate would {word} {}.", counted(n, "unit")))]);
        page.gap();
    }
    let from = (of.threshold != 0.0).then(|| format!(", counted from {}", readable(of.threshold)));
    page.prose(0, &format!(
        "The floor is the smallest true effect that n units detect at that power{}. A study sized by the classic rule misses its effect half the time.",
        from.unwrap_or_default()
    ));
    of.notes.iter().for_each(|note| page.prose(0, note));
    page.finish()
}
