//! `train`: fits a model to the games of some seeds.

use crate::features;
use crate::json::Object;
use crate::model::{Kind, Model, Sample, mean};
use crate::positions;
use std::ops::Range;

/// The model, and a row for each seed with its game's training error.
pub fn train(
    kind: Kind,
    seeds: Range<u64>,
    samples_of: impl Fn(u64) -> Vec<Sample>,
) -> Result<(Model, Vec<Object>), String> {
    let games: Vec<_> = seeds.clone().map(samples_of).collect();
    if let Some((seed, _)) = seeds.clone().zip(&games).find(|(_, game)| game.is_empty()) {
        return Err(format!("seed {seed} has no position to learn from; lower --every"));
    }
    let model = Model::fit(kind, &games.iter().flatten().collect::<Vec<_>>());
    let row = |(seed, game): (u64, &Vec<Sample>)| {
        let errors = game.iter().flat_map(|sample| model.errors(sample));
        let squares: Vec<f64> = errors.map(|error| error * error).collect();
        Object::of_seed(seed).with("samples", squares.len()).with("rmse", mean(&squares).sqrt())
    };
    let report = seeds.zip(&games).map(row).collect();
    Ok((model, report))
}

/// Each position of a game, with the number of moves that were played from it on.
pub fn lifetime_samples(seed: u64) -> Vec<Sample> {
    let game = positions::whole_game(seed);
    let remaining = (1..=game.len()).rev();
    game.iter()
        .zip(remaining)
        .map(|(position, moves)| {
            let features = features::all(&position.board, position.until_rise);
            Sample::new(features, vec![moves as f64])
        })
        .collect()
}
