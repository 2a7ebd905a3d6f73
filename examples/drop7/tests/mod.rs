mod learning;
mod player;
mod rules;

use crate::board::Board;
use crate::rules::Position;
use crate::selftest::{self, SEED};

fn position(columns: &[&str], disc: u8, until_rise: u8) -> Position {
    Position { board: Board::from_columns(columns), disc, until_rise }
}

#[test]
fn the_selftest_passes() {
    selftest::run().unwrap();
}

#[test]
fn a_request_gives_its_seed() {
    use crate::json::requested_seed;
    assert_eq!(requested_seed(r#"{"seed": 7}"#), Some(7));
    assert_eq!(requested_seed("{\"task\":\"a\",\"seed\":12}\r"), Some(12));
    for line in ["", "7", r#"{"item": 7}"#, r#"{"seed": -1}"#, r#"{"seed": 1.5}"#] {
        assert_eq!(requested_seed(line), None, "{line}");
    }
}

#[test]
fn bad_arguments_are_refused_with_their_cause() {
    for (line, cause) in [
        ("play", "one of --seed N"),
        ("play --seed", "needs a value"),
        ("play --seed 1 --seed 2", "twice"),
        ("play --seed 1 --dept 2", "--dept does not apply"),
        ("play --seed 1 --depth 0", "from 1 to 6"),
        ("play --seed 1 --max-work 48", "from 49"),
        ("play --seed 1 --blend nan", "from 0 to 1"),
        ("play --seed 1 --blend 0.5", "needs --model"),
        ("rank --seed 1", "--policy"),
        ("train ranker --start 1", "--count"),
        ("train", "one of these commands"),
    ] {
        let error = crate::commands::run(&line.split(' ').collect::<Vec<_>>()).unwrap_err();
        assert!(error.contains(cause), "{line}: {error}");
    }
}
