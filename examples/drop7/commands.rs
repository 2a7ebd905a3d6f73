//! From arguments to results: all of the program's input and output.

use crate::game::DEFAULT_MAX_MOVES;
use crate::imitate::Lesson;
use crate::json::{Object, requested_seed};
use crate::leaf::Leaf;
use crate::model::{Kind, Model, Sample};
use crate::options::Options;
use crate::rank::{Policy, Rollouts};
use crate::search::Settings;
use crate::{play, selftest, train};
use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::ops::Range;

/// JSON readers round larger integers.
const MAX_SEED: u64 = (1 << 53) - 1;

const USAGE: &str = "\
drop7 play    SEED [SEARCH] [--max-work W] [--max-moves M] [--model FILE --blend W]
drop7 play    SEED --ranker FILE [--max-moves M]
drop7 rank    SEED [KEY] --policy search [SEARCH]
drop7 rank    SEED [KEY] --policy model --model FILE
drop7 imitate SEED [LESSON] [--model FILE]
drop7 train lifetime GAMES
drop7 train ranker   GAMES [KEY]
drop7 train residual GAMES [LESSON]
drop7 selftest

SEED    --seed N, or BLOCK, or --worker to answer lines such as {\"seed\": 7}
BLOCK   --start N --count K --out FILE
SEARCH  --depth 2 --strata 7 --cache 8192
KEY     --every 6 --rollouts 128 --horizon 40
LESSON  --every 6 --teacher-depth 4 and SEARCH
GAMES   BLOCK [--report FILE]";

pub fn run(arguments: &[&str]) -> Result<(), String> {
    match arguments {
        ["--help" | "-h"] | [_, "--help" | "-h"] => print(USAGE),
        ["play", rest @ ..] => run_play(Options::parse(rest)?),
        ["rank", rest @ ..] => run_rank(Options::parse(rest)?),
        ["imitate", rest @ ..] => run_imitate(Options::parse(rest)?),
        ["train", "lifetime", rest @ ..] => {
            run_train(Kind::Lifetime, Options::parse(rest)?, train::lifetime_samples)
        }
        ["train", "ranker", rest @ ..] => {
            let mut options = Options::parse(rest)?;
            let rollouts = rollouts(&mut options)?;
            run_train(Kind::Ranker, options, |seed| rollouts.samples(seed))
        }
        ["train", "residual", rest @ ..] => {
            let mut options = Options::parse(rest)?;
            let lesson = lesson(&mut options)?;
            run_train(Kind::Residual, options, |seed| lesson.samples(seed))
        }
        ["selftest"] => print(selftest::run()?),
        _ => Err(format!("expected one of these commands:\n\n{USAGE}")),
    }
}

fn run_play(mut options: Options) -> Result<(), String> {
    let max_moves = options.number("--max-moves", 1..=1_000_000)?;
    let max_moves = max_moves.unwrap_or(DEFAULT_MAX_MOVES);
    if let Some(path) = options.text("--ranker") {
        let ranker = load(Kind::Ranker, &path)?;
        return answer(options, |seed| play::play_ranked(seed, &ranker, max_moves));
    }
    let mut settings = search(&mut options)?;
    let max_work = options.number("--max-work", 7 * u64::from(settings.strata)..=u64::MAX)?;
    settings.max_work = max_work.unwrap_or(u64::MAX);
    let model;
    match (options.number("--blend", 0.0..=1.0)?, options.text("--model")) {
        // A reference arm may name a model that is not trained yet.
        (Some(0.0), _) | (None, None) => {}
        (Some(weight), Some(path)) => {
            model = load(Kind::Lifetime, &path)?;
            let lifetime = &model;
            settings.leaf = Leaf::Blend { lifetime, weight };
        }
        (Some(_), None) => return Err("--blend above 0 needs --model".into()),
        (None, Some(_)) => return Err("--model needs --blend".into()),
    }
    answer(options, |seed| play::play(seed, settings, max_moves))
}

fn run_rank(mut options: Options) -> Result<(), String> {
    let rollouts = rollouts(&mut options)?;
    let model;
    let policy = match options.text("--policy").as_deref() {
        Some("search") => Policy::Search(search(&mut options)?),
        Some("model") => {
            let path = options.text("--model");
            model = load(Kind::Ranker, &path.ok_or("--policy model needs --model")?)?;
            Policy::Model(&model)
        }
        _ => return Err("give --policy search or --policy model".into()),
    };
    answer(options, |seed| rollouts.rank(seed, &policy))
}

fn run_imitate(mut options: Options) -> Result<(), String> {
    let lesson = lesson(&mut options)?;
    let path = options.text("--model");
    let residual = path.map(|path| load(Kind::Residual, &path)).transpose()?;
    answer(options, |seed| lesson.imitate(seed, residual.as_ref()))
}

fn run_train(
    kind: Kind,
    mut options: Options,
    samples_of: impl Fn(u64) -> Vec<Sample>,
) -> Result<(), String> {
    let (block, report) = (block(&mut options)?, options.text("--report"));
    options.finish()?;
    let (seeds, out) = block.ok_or("train needs --start, --count and --out")?;
    let (model, rows) = train::train(kind, seeds, samples_of)?;
    save(&out, model.to_string())?;
    report.map_or(Ok(()), |path| save(&path, lines(rows)))
}

/// A range of seeds, and the file to write.
fn block(options: &mut Options) -> Result<Option<(Range<u64>, String)>, String> {
    let start = options.number("--start", 0..=MAX_SEED)?;
    let count = options.number("--count", 1..=100_000)?;
    match (start, count, options.text("--out")) {
        (Some(start), Some(count), Some(out)) => Ok(Some((start..start + count, out))),
        (None, None, None) => Ok(None),
        _ => Err("--start, --count and --out go together".into()),
    }
}

fn search(options: &mut Options) -> Result<Settings<'static>, String> {
    let depth = options.number("--depth", 1..=6)?.unwrap_or(2);
    let strata = options.number("--strata", 1..=49)?.unwrap_or(7);
    Ok(Settings {
        cache_entries: options.number("--cache", 0..=1 << 22)?.unwrap_or(8192),
        ..Settings::plain(depth, strata)
    })
}

fn every(options: &mut Options) -> Result<u64, String> {
    // The default shares no factor with the five moves between rises, so it meets every phase.
    Ok(options.number("--every", 1..=20)?.unwrap_or(6))
}

fn rollouts(options: &mut Options) -> Result<Rollouts, String> {
    Ok(Rollouts {
        every: every(options)?,
        count: options.number("--rollouts", 2..=4096)?.unwrap_or(128),
        horizon: options.number("--horizon", 1..=2000)?.unwrap_or(40),
    })
}

fn lesson(options: &mut Options) -> Result<Lesson<'static>, String> {
    let student = search(options)?;
    let depth = options.number("--teacher-depth", 1..=6)?.unwrap_or(4);
    Ok(Lesson { every: every(options)?, student, teacher: Settings { depth, ..student } })
}

/// Gives the result of `--seed`, of a block of seeds, or of each request on standard input.
fn answer(mut options: Options, result: impl Fn(u64) -> Object) -> Result<(), String> {
    let seed = options.number("--seed", 0..=MAX_SEED)?;
    let worker = options.text("--worker").is_some();
    let block = block(&mut options)?;
    options.finish()?;
    match (seed, block, worker) {
        (Some(seed), None, false) => print(result(seed)),
        (None, Some((seeds, out)), false) => save(&out, lines(seeds.map(result))),
        (None, None, true) => io::stdin().lines().try_for_each(|line| {
            let line = line.map_err(|error| format!("cannot read standard input: {error}"))?;
            let seed = requested_seed(&line).filter(|&seed| seed <= MAX_SEED);
            let complaint = || format!("expected a line such as {{\"seed\": 7}}, not `{line}`");
            print(result(seed.ok_or_else(complaint)?))
        }),
        _ => Err("give one of --seed N, --start N and --worker".into()),
    }
}

fn lines(results: impl IntoIterator<Item = Object>) -> String {
    results.into_iter().map(|result| format!("{result}\n")).collect()
}

fn print(line: impl Display) -> Result<(), String> {
    let mut out = io::stdout().lock();
    let written = writeln!(out, "{line}").and_then(|()| out.flush());
    written.map_err(|error| format!("cannot write to standard output: {error}"))
}

fn load(kind: Kind, path: &str) -> Result<Model, String> {
    let text = fs::read_to_string(path).map_err(|error| error.to_string());
    text.and_then(|text| Model::parse(kind, &text))
        .map_err(|cause| format!("{path}: {cause}; make it with `drop7 train {}`", kind.name()))
}

fn save(path: &str, text: String) -> Result<(), String> {
    fs::write(path, text).map_err(|error| format!("cannot write {path}: {error}"))
}
