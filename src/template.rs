//! Placeholders such as `{seed}` in an arm's command and environment.

/// Replaces each `{name}` that `lookup` knows, in one pass, so that a value is never read as a
/// placeholder. Other braces are left alone.
pub fn fill(text: &str, mut lookup: impl FnMut(&str) -> Option<String>) -> String {
    let mut pieces = text.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').and_then(|(name, rest)| Some((lookup(name)?, rest))) {
            Some((value, rest)) => filled.extend([&value, rest]),
            None => filled.extend(["{", piece]),
        }
    }
    filled
}

/// Every name that stands in braces, whether or not anything will fill it.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split('{').skip(1).filter_map(|piece| Some(piece.split_once('}')?.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fills_known_names_once_and_leaves_other_braces() {
        let lookup = |name: &str| (name == "item").then(|| "{item} b".to_owned());
        assert_eq!(fill(r#"{"id": {item}} {x} {"#, lookup), r#"{"id": {item} b} {x} {"#);
        assert_eq!(names("a{b}{{c}}{").collect::<Vec<_>>(), ["b", "c"]);
    }
}
