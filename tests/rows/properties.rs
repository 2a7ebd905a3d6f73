use foreword::{
    rows::{parse_line, read_items},
    value::Value,
};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

fn config() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases: 400, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

fn score() -> impl Strategy<Value = f64> {
    (-9_999_999..9_999_999, 0..5)
        .prop_map(|(digits, places)| f64::from(digits) / 10_f64.powi(places))
}

/// `number` as a spreadsheet shows it.
fn spelled(number: f64, decimal: &str, thousands: &str) -> String {
    let text = number.abs().to_string();
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    let sign = if number < 0.0 { "-" } else { "" };
    let decimal = if fraction.is_empty() { "" } else { decimal };
    format!("{sign}{}{decimal}{fraction}", groups.join(thousands))
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_table_gives_its_numbers_or_says_that_one_is_doubtful(
        rows in prop::collection::vec((score(), "[a-c ,;|\t\"'#/\n]{0,12}"), 1..6),
        (delimiter, decimal, thousands) in prop::sample::select(vec![
            (b',', ".", ""), (b'\t', ".", ""), (b',', ".", ","), (b'\t', ".", ","), (b',', ",", ""),
            (b';', ",", ""), (b';', ".", ""), (b';', ",", "."), (b';', ",", "\u{202f}"), (b';', ".", "'"),
        ]),
        title in prop::sample::select(vec!["", "Score, by seed; run 2\n", "# a,b\n\n"]),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::from(title));
        writer.write_record(["seed", "a note", "score"]).unwrap();
        for (seed, (score, note)) in rows.iter().enumerate() {
            writer.write_record([&seed.to_string(), note, &spelled(*score, decimal, thousands)]).unwrap();
        }
        let expected = rows.iter().enumerate().map(|(seed, (score, _))| format!("{seed}={}", json(&Value::number(*score))));
        match scores(writer.into_inner().unwrap()) {
            Ok(read) => prop_assert_eq!(read, expected.collect::<Vec<_>>().join(" ")),
            Err(message) => {
                let is_plain = delimiter != b';' && (decimal, thousands) == (".", "");
                prop_assert!(!is_plain && message.contains("thousands separator"), "{}", message);
            }
        }
    }

    #[test]
    fn scraps_of_any_format_give_rows_or_a_message(
        scraps in prop::collection::vec(prop::sample::select(vec![
            "{", "}", "[", "]", "\"", ":", ",", ";", "\n", "\r", " ", "#", "\\", "é", "−", "\0", "1", ".", "NaN",
            "seed", "score", "\"seed\":", "\"rows\":", "\"score\":1", "seed,score\n", "{\"seed\":1,", "\"\\ud800\"",
        ]), 0..14),
    ) {
        let text = scraps.concat();
        parse_line(text.as_bytes(), &reading(&["score", "é.0"]), UnitKind::Seed);
        let items = with_file("out.csv", &text, |path| read_items(path, None));
        for message in [scores(&text).err(), items.err()].into_iter().flatten() {
            prop_assert!(message.starts_with("out") && !message.contains('\n'), "{}", message);
        }
    }
}
