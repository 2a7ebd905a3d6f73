//! Python writes `NaN` and `Infinity` into JSON, and C writes `nan` and `inf`. No JSON parser
//! takes them, so they are put in quotes, which is how [`Value::number`] keeps them anyway.

use crate::value::Value;

#[derive(Default)]
pub(super) struct Quoter {
    in_string: bool,
    escaped: bool,
    /// The bare word that is being read.
    word: Vec<u8>,
}

impl Quoter {
    pub fn all(json: &[u8]) -> Vec<u8> {
        let (mut quoter, mut out) = (Self::default(), Vec::with_capacity(json.len() + 16));
        quoter.feed(json, &mut out);
        quoter.end_word(&mut out);
        out
    }

    pub fn feed(&mut self, json: &[u8], out: &mut Vec<u8>) {
        for &byte in json {
            if self.in_string {
                self.in_string = self.escaped || byte != b'"';
                self.escaped = !self.escaped && byte == b'\\';
            } else if (byte.is_ascii_alphabetic() || byte == b'-')
                && self.word.len() <= "-Infinity".len()
            {
                self.word.push(byte);
                continue;
            } else {
                self.end_word(out);
                self.in_string = byte == b'"';
            }
            out.push(byte);
        }
    }

    pub fn end_word(&mut self, out: &mut Vec<u8>) {
        if self.word.is_empty() {
            return;
        }
        // The only words without digits that parse as floats are the ones that are not finite.
        match str::from_utf8(&self.word).ok().and_then(|word| word.parse().ok()) {
            Some(number) => out.extend(format!("\"{}\"", Value::number(number)).bytes()),
            None => out.extend(&self.word),
        }
        self.word.clear();
    }
}
