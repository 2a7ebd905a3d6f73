//! Numbers as people read them.

/// At least `digits` significant digits, never rounding away the whole part, and no trailing zeros.
pub fn significant(number: f64, digits: usize) -> String {
    let scientific = format!("{number:.*e}", digits - 1);
    let Some((mantissa, exponent)) = scientific.split_once('e') else { return scientific };
    let exponent: i32 = exponent.parse().expect("Rust wrote this exponent");
    let trim = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    if !(-6..15).contains(&exponent) {
        return format!("{}e{exponent}", trim(mantissa));
    }
    let decimals = (digits as i32 - 1 - exponent).max(0) as usize;
    trim(&format!("{:.decimals$}", number + 0.0))
}

/// Two numbers with digits enough to show that they differ, if they do.
pub fn apart(a: f64, b: f64) -> (String, String) {
    let at = |digits| (significant(a, digits), significant(b, digits));
    (6..=17).map(at).find(|(left, right)| left != right).unwrap_or_else(|| at(6))
}

/// For prose and tables: four significant digits, with commas between thousands.
pub fn readable(number: f64) -> String {
    readable_to(number, 4)
}

pub fn readable_to(number: f64, digits: usize) -> String {
    grouped(&significant(number, digits))
}

/// Writes as [`readable`] does, with more digits if it takes more to tell these numbers apart.
pub fn readable_apart(mut numbers: Vec<f64>) -> impl Fn(f64) -> String {
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    let tells = |&digits: &usize| {
        numbers.windows(2).all(|pair| significant(pair[0], digits) != significant(pair[1], digits))
    };
    let digits = (4..=12).find(tells).unwrap_or(4);
    move |number| readable_to(number, digits)
}

pub fn count(number: impl itoa::Integer) -> String {
    grouped(itoa::Buffer::new().format(number))
}

/// `1 unit`, `2,000 units`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

fn grouped(plain: &str) -> String {
    let mut text = plain.to_owned();
    let sign = usize::from(plain.starts_with('-'));
    let mut end = plain.find(['.', 'e']).unwrap_or(plain.len());
    while end > sign + 3 {
        end -= 3;
        text.insert(end, ',');
    }
    text
}

/// `40 ms`, `12 s`, `3.5 min`, `8.2 h`, `57 days`.
pub fn duration(seconds: f64) -> String {
    let (scale, unit) = match seconds {
        ..0.001 => (1e-6, "µs"),
        ..1.0 => (1e-3, "ms"),
        ..100.0 => (1.0, "s"),
        ..6000.0 => (60.0, "min"),
        ..172_800.0 => (3600.0, "h"),
        _ => (86_400.0, "days"),
    };
    format!("{} {unit}", grouped(&significant(seconds / scale, 2)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_for_reading() {
        let cases = [
            (142_757.4, "142,757"),
            (-1581.3, "-1,581"),
            (0.012_345_6, "0.01235"),
            (-0.0, "0"),
            (2e-9, "2e-9"),
            (9.99996, "10"),
        ];
        for (number, text) in cases {
            assert_eq!(readable(number), text);
        }
        assert_eq!(apart(1.000_000_4, 1.0), ("1.0000004".into(), "1".into()));
        assert_eq!(duration(5_124_000.0), "59 days");
    }
}
