//! `play`: one whole game.

use crate::game::Game;
use crate::json::Object;
use crate::model::Model;
use crate::rank::model_values;
use crate::search::{Player, Settings, ranking};

pub fn play(seed: u64, settings: Settings, max_moves: u64) -> Object {
    let mut player = Player::new(settings);
    let mut game = Game::new(seed);
    game.play_out(&mut player, max_moves);
    result(seed, &game)
        .with("completed_depth", player.completed_depth)
        .with("work", player.work)
        .with("cache_hits", player.cache_hits)
}

/// A game in which a ranker chooses every move, with no search.
pub fn play_ranked(seed: u64, ranker: &Model, max_moves: u64) -> Object {
    let mut game = Game::new(seed);
    while !game.over && game.moves < max_moves {
        game.step(ranking(&model_values(ranker, &game.position))[0]);
    }
    result(seed, &game)
}

fn result(seed: u64, game: &Game) -> Object {
    Object::of_seed(seed)
        .with("score", game.score)
        .with("moves", game.moves)
        .with("censored", !game.over)
        .with("level_points", game.tally.level_points())
        .with("clear_points", game.tally.clear_points())
        .with("chain_points", game.tally.chain_points)
        .with("rises", game.tally.rises)
        .with("board_clears", game.tally.board_clears)
        .with("numbered_cleared", game.tally.numbered_cleared)
        .with("covers_revealed", game.tally.covers_revealed)
}
