//! Text to tokens.

use winnow::{
    LocatingSlice, Parser,
    ascii::{digit1, multispace0},
    combinator::{alt, delimited, opt, preceded, repeat},
    error::EmptyError,
    stream::Location,
    token::{one_of, take_till, take_while},
};

use crate::problem::{Problem, Span};

pub const MAX_RULE_BYTES: usize = 16 * 1024;
const KEYWORDS: [&str; 6] = ["and", "or", "not", "where", "true", "false"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Number(f64),
    Text(&'a str),
    /// A name, perhaps dotted or in backticks.
    Name(&'a str),
    /// An operator, a bracket or a keyword.
    Symbol(&'a str),
    End,
}

type Input<'a> = LocatingSlice<&'a str>;
type Lexed<T> = Result<T, EmptyError>;

fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// Whether a rule can use this as the name of an arm, a metric or an estimate.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(is_word)
        && !KEYWORDS.contains(&name)
}

fn number<'a>(input: &mut Input<'a>) -> Lexed<Token<'a>> {
    let digits = || take_while(0.., ('0'..='9', '_'));
    let hexadecimal = preceded("0x", take_while(1.., |c: char| c.is_ascii_hexdigit() || c == '_'))
        .verify_map(|hex: &str| u64::from_str_radix(&hex.replace('_', ""), 16).ok())
        .map(|whole| whole as f64);
    let exponent = (one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1);
    let decimal = (opt('.'), digit1, digits(), opt(('.', digits())), opt(exponent))
        .take()
        .verify_map(|text: &str| text.replace('_', "").parse().ok());
    alt((hexadecimal, decimal)).map(Token::Number).parse_next(input)
}

fn name<'a>(input: &mut Input<'a>) -> Lexed<Token<'a>> {
    let word = || take_while(1.., is_word);
    (word(), repeat::<_, _, (), _, _>(0.., ('.', word())))
        .take()
        .map(|text| if KEYWORDS.contains(&text) { Token::Symbol(text) } else { Token::Name(text) })
        .parse_next(input)
}

fn token<'a>(input: &mut Input<'a>) -> Lexed<Token<'a>> {
    let quoted = |mark: char| delimited(mark, take_till(0.., mark), mark);
    let single = one_of(['<', '>', '+', '-', '*', '/', '(', ')', ',']).take();
    alt((
        number,
        name,
        alt((quoted('"'), quoted('\''))).map(Token::Text),
        quoted('`').map(Token::Name),
        alt(("<=", ">=", "==", "!=", single)).map(Token::Symbol),
    ))
    .parse_next(input)
}

/// The tokens of a rule, ending with [`Token::End`].
pub fn tokens(text: &str) -> Result<Vec<(Token<'_>, Span)>, Problem> {
    if text.len() > MAX_RULE_BYTES {
        let message = format!("this rule has {} bytes; the limit is {MAX_RULE_BYTES}", text.len());
        return Err(Problem::new(&(0..0), message).help("move parts of it into estimates"));
    }
    let mut input = Input::new(text);
    let mut found = Vec::new();
    loop {
        let _: Lexed<_> = multispace0.parse_next(&mut input);
        let start = input.current_token_start();
        let Some(first) = text[start..].chars().next() else {
            let end = text.trim_end().len();
            found.push((Token::End, end..end));
            return Ok(found);
        };
        match token.with_span().parse_next(&mut input) {
            Ok((Token::Number(number), span)) if !number.is_finite() => {
                return Err(Problem::new(&span, "this number is too large"));
            }
            Ok(spanned) => found.push(spanned),
            Err(EmptyError) => return Err(stray(first, &(start..start + first.len_utf8()))),
        }
    }
}

fn stray(letter: char, span: &Span) -> Problem {
    let help = match letter {
        '"' | '\'' | '`' => return Problem::new(span, "this quote is never closed"),
        '=' => "write `==` to compare",
        '&' => "write `and`",
        '|' => "write `or`",
        '!' => "write `not`",
        '%' => "write a share as a fraction: 0.05 for 5%",
        '^' => "there is no power; multiply, or use `exp` and `log`",
        '≥' | '≤' | '−' | '–' | '“' | '”' | '‘' | '’' => "use the plain ASCII sign",
        _ => "a field whose name holds such a character needs a [metrics.X] table with `field`",
    };
    Problem::new(span, format!("a rule cannot hold {letter:?}")).help(help)
}
