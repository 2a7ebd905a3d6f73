use super::{SEED, position};
use crate::board::{Board, SIZE};
use crate::luck::{Purpose, Stream};
use crate::rules::{Outcome, wave_points};

/// Plays a move in which every revealed disc is a 7.
fn play(columns: &[&str], disc: u8, until_rise: u8, column: usize) -> Outcome {
    position(columns, disc, until_rise).play(column, || 7)
}

#[test]
fn a_disc_clears_on_the_length_of_its_column() {
    let outcome = play(&["56"], 3, 5, 0);
    assert_eq!(outcome.board, Board::from_columns(&["56"]));
    assert_eq!(outcome.tally.points(), 7);
    assert_eq!(play(&["56"], 4, 5, 0).board, Board::from_columns(&["564"]));
}

#[test]
fn a_disc_clears_on_its_unbroken_line_in_the_row() {
    let outcome = play(&["3", "6", "", "", "3"], 5, 5, 2);
    assert_eq!(outcome.board, Board::from_columns(&["", "6", "5", "", "3"]));
}

#[test]
fn the_first_hit_cracks_and_the_second_reveals() {
    assert_eq!(play(&["#"], 2, 5, 0).board, Board::from_columns(&["+"]));
    let outcome = play(&["+"], 2, 5, 0);
    assert_eq!(outcome.board, Board::from_columns(&["7"]));
    assert_eq!(outcome.tally.covers_revealed, 1);
}

#[test]
fn two_hits_in_one_wave_reveal() {
    assert_eq!(play(&["3", "#"], 3, 5, 2).board, Board::from_columns(&["", "7"]));
}

#[test]
fn discs_fall_between_waves_and_later_waves_pay_more() {
    let outcome = play(&["432"], 6, 5, 0);
    assert_eq!(outcome.board, Board::from_columns(&["6"]));
    assert_eq!(outcome.tally.chain_points, 7 + 39 + 109);
    assert_eq!([4, 5, 9].map(wave_points), [224, 391, 1701]);
}

#[test]
fn an_empty_board_pays_its_bonus() {
    assert_eq!(play(&["2"], 2, 5, 1).tally.points(), 70_000 + 14);
}

#[test]
fn a_row_rises_after_the_fifth_move_and_can_clear_discs() {
    assert_eq!(play(&[], 2, 2, 0).tally.points(), 0);
    let outcome = play(&[], 2, 1, 0);
    let risen = Board::from_columns(&["+", "#", "#", "#", "#", "#", "#"]);
    assert_eq!((outcome.board, outcome.until_rise), (risen, 5));
    assert_eq!(outcome.tally.points(), 17_000 + 7);
}

#[test]
fn the_game_ends_when_a_row_cannot_rise() {
    assert!(!play(&["######"], 5, 2, 0).over);
    assert!(!play(&["#####"], 5, 1, 0).over);
    let outcome = play(&["######"], 5, 1, 0);
    assert!(outcome.over);
    assert_eq!(outcome.tally.points(), 0);
}

#[test]
fn the_game_ends_when_no_column_is_free() {
    let mut columns = ["#######"; SIZE];
    columns[6] = "######";
    assert!(play(&columns, 5, 3, 6).over);
    assert!(!play(&columns, 7, 3, 6).over);
}

/// The waves of one drop, cell by cell with no bit tricks. Returns the chain points.
fn settle_slowly(grid: &mut [Vec<u8>], reveals: &mut Stream) -> u64 {
    let mut points = 0;
    for wave in 1.. {
        let mut cleared = Vec::new();
        for (column, discs) in grid.iter().enumerate() {
            for (row, disc) in discs.iter().enumerate() {
                let reaches = |other: &&Vec<u8>| other.len() > row;
                let width = grid[..column].iter().rev().take_while(reaches).count()
                    + grid[column..].iter().take_while(reaches).count();
                if [width, discs.len()].iter().any(|&n| *disc == b'0' + n as u8) {
                    cleared.push((column, row));
                }
            }
        }
        if cleared.is_empty() {
            break;
        }
        points += cleared.len() as u64 * wave_points(wave);
        for (column, discs) in grid.iter_mut().enumerate() {
            for (row, disc) in discs.iter_mut().enumerate() {
                for &(c, r) in &cleared {
                    match (column.abs_diff(c) + row.abs_diff(r), *disc) {
                        (1, b'#') => *disc = b'+',
                        (1, b'+') => *disc = b'0' + reveals.draw(),
                        _ => {}
                    }
                }
            }
        }
        for &(column, row) in cleared.iter().rev() {
            grid[column].remove(row);
        }
    }
    points
}

#[test]
fn the_bit_masks_agree_with_a_plain_grid_on_random_boards() {
    fn text(grid: &[Vec<u8>]) -> Vec<&str> {
        grid.iter().map(|c| str::from_utf8(c).unwrap()).collect()
    }
    for seed in SEED..SEED + 3000 {
        let mut dice = Stream::new(seed, Purpose::Discs);
        let mut roll = || usize::from(dice.draw()) - 1;
        let mut grid: Vec<Vec<u8>> = Vec::new();
        for _ in 0..SIZE {
            let discs = (0..=roll()).map(|_| b"#+#+1234567#+"[roll() + roll()]);
            grid.push(discs.collect());
        }
        let (column, disc) = (roll(), roll() as u8 + 1);
        grid[column].pop();

        let mut reveals = Stream::new(seed, Purpose::Reveals);
        let outcome = position(&text(&grid), disc, 5).play(column, || reveals.draw());
        grid[column].push(b'0' + disc);
        let points = settle_slowly(&mut grid, &mut Stream::new(seed, Purpose::Reveals));
        assert_eq!(outcome.board, Board::from_columns(&text(&grid)), "{seed}");
        assert_eq!(outcome.tally.chain_points, points, "{seed}");
    }
}
