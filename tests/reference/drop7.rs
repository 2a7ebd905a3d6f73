//! Published figures from keshavsaharia/drop7-bench (MIT, Keshav Saharia).

use std::path::Path;

use foreword::stats::Tally;

use super::*;

fn scores(arm: &str) -> Vec<f64> {
    let data = std::env::var_os("FOREWORD_REAL_DATA")
        .expect("FOREWORD_REAL_DATA names the folder of real data");
    let mut reader =
        csv::Reader::from_path(Path::new(&data).join(format!("drop7/{arm}.csv"))).unwrap();
    reader.records().map(|row| row.unwrap()[1].parse().unwrap()).collect()
}

fn contrast(arm: &str, control: &str, n: usize) -> Sample {
    mean(&scores(arm).iter().zip(scores(control)).map(|(a, b)| a - b).take(n).collect::<Vec<_>>())
}

#[test]
#[ignore = "needs FOREWORD_REAL_DATA"]
fn published_bootstrap_bounds() {
    for (control, n, figures, (wins, losses)) in [
        ("d4s7", 32, [23_367.0, 371_351.0, -83_046.0], (17, 15)),
        ("d5s5", 32, [123_613.0, 327_399.0, 32_575.0], (19, 13)),
        ("d4s7", 16, [-1_581.0, 431_420.0, -173_154.0], (7, 9)),
    ] {
        let fit = fit(contrast("d5s7", control, n), Requested::Bootstrap);
        assert_eq!(
            [fit.value(), fit.sd(), fit.bound(Side::Lower, 0.05).ok()].map(|x| x.unwrap().round()),
            figures
        );
        assert_eq!(fit.tally(), Some(Tally { wins, ties: 0, losses }));
    }
    let alone = fit(mean(&scores("d4s7")), Requested::Bootstrap);
    assert_eq!(alone.value(), Some(398_498.234_375));
    assert_eq!(alone.bound(Side::Lower, 0.05), Ok(349_160.171_875));
}

#[test]
#[ignore = "needs FOREWORD_REAL_DATA"]
fn the_depth_five_design_is_refused() {
    let floor = auto(contrast("d5s7", "d4s7", 16)).floor(&goal(64, 0.0, 50_000.0)).unwrap();
    assert_eq!(
        (floor.floor.round(), floor.admitted, floor.units_needed),
        (142_757.0, false, Some(513))
    );
    let classic = Goal { method: FloorMethod::Normal, power: 0.5, ..goal(32, 0.0, 23_367.0) };
    assert_eq!(auto(contrast("d5s7", "d4s7", 32)).floor(&classic).unwrap().units_needed, Some(684));
}
