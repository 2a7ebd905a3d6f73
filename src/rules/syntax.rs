//! Tokens to an untyped tree.

use super::{
    Comparison,
    tokens::{Token, tokens},
};
use crate::{
    problem::{Problem, Span},
    stats::Operator,
    value::Value,
};

/// Bounds the recursion of every later pass, as well as the parser's.
const MAX_DEPTH: usize = 100;

#[derive(Debug)]
pub struct Expr<'a> {
    pub kind: Kind<'a>,
    pub span: Span,
    depth: usize,
}

#[derive(Debug)]
pub enum Kind<'a> {
    Literal(Value),
    Name(&'a str),
    Negate(Box<Expr<'a>>),
    Not(Box<Expr<'a>>),
    Combine(Operator, Box<Expr<'a>>, Box<Expr<'a>>),
    Compare(Comparison, Box<Expr<'a>>, Box<Expr<'a>>),
    And(Vec<Expr<'a>>),
    Or(Vec<Expr<'a>>),
    Call(Call<'a>),
}

#[derive(Debug)]
pub struct Call<'a> {
    pub name: &'a str,
    pub name_span: Span,
    pub args: Vec<Expr<'a>>,
    pub filter: Option<Box<Expr<'a>>>,
}

type Parsed<'a> = Result<Expr<'a>, Problem>;

pub fn parse(text: &str) -> Parsed<'_> {
    let mut parser = Parser { tokens: tokens(text)?, at: 0, nesting: 0 };
    let expr = parser.or()?;
    match parser.peek() {
        Token::End => Ok(expr),
        Token::Symbol("where") => Err(parser
            .fault("`where` stands outside a statistic")
            .help("put it inside the brackets: `mean(a.score where a.moves > 10)`")),
        Token::Symbol(")") => Err(parser.fault("this bracket closes nothing")),
        _ => Err(parser.fault("expected an operator or the end of the rule")),
    }
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, Span)>,
    at: usize,
    nesting: usize,
}

fn too_deep(span: &Span) -> Problem {
    Problem::new(span, format!("this rule is nested more than {MAX_DEPTH} deep"))
        .help("move parts of it into estimates")
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.at].0
    }

    fn start(&self) -> usize {
        self.tokens[self.at].1.start
    }

    fn fault(&self, message: &str) -> Problem {
        Problem::new(&self.tokens[self.at].1, message)
    }

    fn eat(&mut self, symbol: &str) -> bool {
        let found = self.peek() == Token::Symbol(symbol);
        self.at += usize::from(found);
        found
    }

    fn node(&self, start: usize, kind: Kind<'a>) -> Parsed<'a> {
        let deepest = |all: &[Expr]| all.iter().map(|expr| expr.depth).max().unwrap_or(0);
        let depth = 1 + match &kind {
            Kind::Literal(_) | Kind::Name(_) => 0,
            Kind::Negate(inner) | Kind::Not(inner) => inner.depth,
            Kind::Combine(_, left, right) | Kind::Compare(_, left, right) => {
                left.depth.max(right.depth)
            }
            Kind::And(all) | Kind::Or(all) => deepest(all),
            Kind::Call(call) => {
                deepest(&call.args).max(call.filter.as_ref().map_or(0, |f| f.depth))
            }
        };
        let span = start..self.tokens[self.at - 1].1.end;
        if depth > MAX_DEPTH { Err(too_deep(&span)) } else { Ok(Expr { kind, span, depth }) }
    }

    fn nested(&mut self, inner: fn(&mut Self) -> Parsed<'a>) -> Parsed<'a> {
        if self.nesting == MAX_DEPTH {
            return Err(too_deep(&self.tokens[self.at].1));
        }
        self.nesting += 1;
        let expr = inner(self);
        self.nesting -= 1;
        expr
    }

    fn list(
        &mut self,
        word: &str,
        member: fn(&mut Self) -> Parsed<'a>,
        join: fn(Vec<Expr<'a>>) -> Kind<'a>,
    ) -> Parsed<'a> {
        let start = self.start();
        let first = member(self)?;
        if self.peek() != Token::Symbol(word) {
            return Ok(first);
        }
        let mut members = vec![first];
        while self.eat(word) {
            members.push(member(self)?);
        }
        self.node(start, join(members))
    }

    fn or(&mut self) -> Parsed<'a> {
        self.list("or", |parser| parser.list("and", Self::not, Kind::And), Kind::Or)
    }

    fn not(&mut self) -> Parsed<'a> {
        let start = self.start();
        if !self.eat("not") {
            return self.comparison();
        }
        let inner = self.nested(Self::not)?;
        self.node(start, Kind::Not(inner.into()))
    }

    fn comparison(&mut self) -> Parsed<'a> {
        let start = self.start();
        let left = self.sum()?;
        let Some(comparison) = Comparison::ALL.into_iter().find(|c| self.eat(c.symbol())) else {
            return Ok(left);
        };
        let right = self.sum()?;
        if Comparison::ALL.iter().any(|c| self.peek() == Token::Symbol(c.symbol())) {
            return Err(self
                .fault("comparisons cannot be chained")
                .help("write `a < x and x < b`"));
        }
        self.node(start, Kind::Compare(comparison, left.into(), right.into()))
    }

    fn chain(
        &mut self,
        operators: [(&str, Operator); 2],
        operand: fn(&mut Self) -> Parsed<'a>,
    ) -> Parsed<'a> {
        let start = self.start();
        let mut left = operand(self)?;
        while let Some(&(_, operator)) = operators.iter().find(|(symbol, _)| self.eat(symbol)) {
            let right = operand(self)?;
            left = self.node(start, Kind::Combine(operator, left.into(), right.into()))?;
        }
        Ok(left)
    }

    fn sum(&mut self) -> Parsed<'a> {
        self.chain([("+", Operator::Add), ("-", Operator::Subtract)], |parser| {
            parser.chain([("*", Operator::Multiply), ("/", Operator::Divide)], Self::atom)
        })
    }

    fn atom(&mut self) -> Parsed<'a> {
        let (token, span) = self.tokens[self.at].clone();
        if token == Token::End {
            return Err(self.fault("the rule ends where a value should follow"));
        }
        self.at += 1;
        let kind = match token {
            Token::Number(number) => Kind::Literal(Value::number(number)),
            Token::Text(text) => Kind::Literal(text.into()),
            Token::Symbol(word @ ("true" | "false")) => Kind::Literal(Value::Bool(word == "true")),
            Token::Symbol("-") => Kind::Negate(self.nested(Self::atom)?.into()),
            Token::Symbol("+") => return self.nested(Self::atom),
            Token::Symbol("(") => {
                let inner = self.nested(Self::or)?;
                self.close(&span)?;
                return Ok(inner);
            }
            Token::Name(name) if self.eat("(") => Kind::Call(self.call(name, span.clone())?),
            Token::Name(name) => Kind::Name(name),
            _ => return Err(Problem::new(&span, "expected a number, a name or `(`")),
        };
        self.node(span.start, kind)
    }

    fn call(&mut self, name: &'a str, name_span: Span) -> Result<Call<'a>, Problem> {
        let opening = self.tokens[self.at - 1].1.clone();
        let mut call = Call { name, name_span, args: Vec::new(), filter: None };
        while self.peek() != Token::Symbol(")") {
            call.args.push(self.nested(Self::or)?);
            if call.filter.is_none() && self.eat("where") {
                call.filter = Some(self.nested(Self::or)?.into());
            }
            if !self.eat(",") {
                break;
            }
        }
        self.close(&opening)?;
        Ok(call)
    }

    fn close(&mut self, opening: &Span) -> Result<(), Problem> {
        match self.peek() {
            _ if self.eat(")") => Ok(()),
            Token::End => {
                Err(Problem::new(opening, "this bracket is never closed").help("add `)`"))
            }
            _ => Err(self.fault("expected an operator or `)`")),
        }
    }
}
