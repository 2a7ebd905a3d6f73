//! `selftest`: checks of the built program, for a study's `preflight`.

use crate::board::{Board, SIZE};
use crate::game::Game;
use crate::json::Object;
use crate::positions::{Afterstate, sampled, whole_game};
use crate::rules::Position;
use crate::search::{Player, Settings};

/// Far from the seeds of any study.
pub const SEED: u64 = 9_000_000;

pub fn run() -> Result<Object, String> {
    let checks = [
        ("mechanics", mechanics()),
        ("conservation", conservation()),
        ("determinism", determinism()),
        ("reflection", reflection()),
        ("hidden_information", hidden_information()),
        ("cache", cache()),
        ("work_bound", work_bound()),
    ];
    let passed = |report: Object, &(name, holds): &(&str, bool)| match holds {
        true => Ok(report.with(name, true)),
        false => Err(format!("selftest: the {name} check failed")),
    };
    checks.iter().try_fold(Object::default(), passed)
}

/// Two 2s clear in their column and crack the cover. The third then clears in its row and opens it.
fn mechanics() -> bool {
    let position =
        Position { board: Board::from_columns(&["2", "#", "2"]), disc: 2, until_rise: 5 };
    let outcome = position.play(2, || 6);
    outcome.board == Board::from_columns(&["", "6"]) && outcome.tally.points() == 2 * 7 + 39
}

/// Every disc that entered a game was cleared, or is still on the board.
fn conservation() -> bool {
    (SEED..SEED + 20).all(|seed| {
        let mut game = Game::new(seed);
        game.play_out(&mut Player::new(Settings::plain(1, 3)), u64::MAX);
        let (board, tally) = (game.position.board, game.tally);
        let covers = SIZE as u64 * (1 + tally.rises);
        covers + game.moves == tally.numbered_cleared + u64::from(board.occupied().count_ones())
            && covers == tally.covers_revealed + u64::from(board.covered().count_ones())
    })
}

/// One game ends as it did on x86-64 Linux. A deliberate change to play must update these figures.
fn determinism() -> bool {
    let mut game = Game::new(SEED);
    game.play_out(&mut Player::new(Settings::plain(2, 5)), u64::MAX);
    (game.score, game.moves) == (120_429, 40)
}

fn reflection() -> bool {
    let mut player = Player::new(Settings::plain(2, 5));
    whole_game(SEED).iter().all(|position| {
        let mirror = position.mirrored();
        let mut reflected = player.values(&mirror);
        reflected.reverse();
        reflected == player.values(position)
            && position.legal_columns().all(|column| {
                let opposite = Afterstate::new(&mirror, SIZE - 1 - column);
                Afterstate::new(position, column).features == opposite.features
            })
    })
}

/// A player who sees only the position, and knows neither the seed nor the game so far, repeats
/// every move of a game.
fn hidden_information() -> bool {
    let settings = Settings { cache_entries: 512, ..Settings::plain(2, 3) };
    let positions = Game::new(SEED).play_out(&mut Player::new(settings), u64::MAX);
    let mut replay = Game::new(SEED);
    positions.iter().all(|position| {
        let same = replay.position == *position;
        replay.step(Player::new(settings).choose(position));
        same
    })
}

/// The cache is used, and changes neither values nor work, whether or not the bound binds.
fn cache() -> bool {
    [u64::MAX, 3000].into_iter().all(|max_work| {
        let [mut without, mut with] = [0, 64].map(|cache_entries| {
            Player::new(Settings { cache_entries, max_work, ..Settings::plain(3, 3) })
        });
        sampled(SEED, 4).all(|(_, position)| with.values(&position) == without.values(&position))
            && with.work == without.work
            && with.cache_hits > 0
    })
}

/// A search that runs out of work stops at its bound, and answers from the depth it completed.
fn work_bound() -> bool {
    let position = whole_game(SEED)[10];
    let mut shallow = Player::new(Settings::plain(2, 3));
    let values = shallow.values(&position);
    let max_work = shallow.work + 1;
    let mut bounded = Player::new(Settings { max_work, ..Settings::plain(4, 3) });
    bounded.values(&position) == values && (bounded.completed_depth, bounded.work) == (2, max_work)
}
