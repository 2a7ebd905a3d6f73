use super::{SEED, position};
use crate::game::Game;
use crate::luck::Strata;
use crate::play::play;
use crate::positions::whole_game;
use crate::search::{Player, Settings};

#[test]
fn a_seed_fixes_a_game() {
    assert_eq!(whole_game(SEED), whole_game(SEED));
    assert_ne!(whole_game(SEED), whole_game(SEED + 1));
}

#[test]
fn players_who_differ_are_dealt_the_same_discs() {
    let weak = Game::new(SEED).play_out(&mut Player::new(Settings::plain(1, 1)), 25);
    let strong = &whole_game(SEED)[..25];
    assert_ne!(weak, strong);
    assert!(weak.iter().map(|p| p.disc).eq(strong.iter().map(|p| p.disc)));
}

#[test]
fn only_a_capped_game_is_censored() {
    let row = |cap| play(SEED, Settings::plain(1, 3), cap).to_string();
    assert!(row(10).contains(r#""moves":10,"censored":true"#));
    assert!(row(2000).contains(r#""censored":false"#));
}

#[test]
fn seven_strata_meet_every_next_disc_once() {
    for position in whole_game(SEED) {
        let strata = Strata::new(&position, 7);
        let mut discs: Vec<u8> = (0..7).map(|stratum| strata.next_disc(stratum)).collect();
        discs.sort();
        assert_eq!(discs, [1, 2, 3, 4, 5, 6, 7]);
    }
}

#[test]
fn the_search_guesses_hidden_numbers_no_better_than_chance() {
    // Each number under this cover leaves a different board.
    let start = position(&["+"], 2, 5);
    let strata = Strata::new(&start, 1);
    let (mut reveals, mut discs) = (0, 0);
    for seed in SEED..SEED + 7000 {
        let mut game = Game::resume(start, seed);
        game.step(0);
        reveals += u32::from(game.position.board == strata.play(&start, 0, 0).board);
        discs += u32::from(game.position.disc == strata.next_disc(0));
    }
    // One in seven, give or take four standard deviations.
    assert!((880..1120).contains(&reveals), "{reveals}");
    assert!((880..1120).contains(&discs), "{discs}");
}

#[test]
fn the_player_takes_the_only_move_that_survives() {
    // The tall column blocks the rise, unless its 2 gets a neighbour.
    let start = position(&["", "", "", "", "", "######", "######2"], 2, 1);
    let survives = |&column: &usize| !start.play(column, || 5).over;
    assert!(start.legal_columns().filter(survives).eq([5]));
    assert_eq!(Player::new(Settings::plain(1, 7)).choose(&start), 5);
}
