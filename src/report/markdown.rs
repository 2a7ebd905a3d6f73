//! A report as GitHub's Markdown, for a pull request.

use super::{
    document::{Block, Claim, Fact, Headline, Report, Span, Table, Text},
    text::plain,
};

pub fn markdown(report: &Report) -> String {
    let mut parts = vec![format!("# {}", line(&report.title.as_str().into()))];
    parts.extend(report.headline.iter().flat_map(headline));
    parts.extend(report.lead.iter().filter_map(block));
    for section in &report.sections {
        parts.push(format!("## {}", section.heading));
        parts.extend(section.blocks.iter().filter_map(block));
    }
    parts.join("\n\n") + "\n"
}

fn headline(headline: &Headline) -> Vec<String> {
    let claim = |Claim { mark, statement, support }: &Claim| {
        let lead = mark.clone().map_or("Claim: ".into(), |mark| Text::from(mark).and(": "));
        let lines = [lead.and(statement.clone())].into_iter().chain(support.iter().cloned());
        lines.map(|text| format!("> {}", line(&text))).collect::<Vec<_>>().join("\n>\n")
    };
    let outcome = format!("**{}.** {}", headline.state.word(), line(&headline.meaning));
    [outcome].into_iter().chain(headline.claims.iter().map(claim)).collect()
}

fn block(block: &Block) -> Option<String> {
    Some(match block {
        Block::Subheading(text) => format!("### {}", line(text)),
        Block::Prose(text) | Block::Aside(text) => line(text),
        Block::Warning(text) => format!("> **Note.** {}", line(text)),
        Block::List(items) => list(items.iter().map(line)),
        Block::Facts(facts) => list(facts.iter().map(fact)),
        Block::Table(rows) => table(rows),
        Block::Figure(..) => return None,
        Block::Code(code) => {
            let fence = ticks(code, 3);
            format!("{fence}\n{}\n{fence}", plain(code.trim_end()))
        }
        Block::Folded(summary, blocks) => {
            let summary = maud::html! { summary { (summary) } }.into_string();
            let inside: Vec<_> = blocks.iter().filter_map(self::block).collect();
            format!("<details>{summary}\n\n{}\n\n</details>", inside.join("\n\n"))
        }
    })
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

fn fact(Fact { label, value, gloss }: &Fact) -> String {
    let value = gloss
        .iter()
        .fold(value.clone(), |value, gloss| value.and(" (").and(gloss.clone()).and(")"));
    format!("**{}:** {}", line(&label.as_str().into()), line(&value))
}

fn table(table: &Table) -> String {
    let row = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let rule = |column| if column < table.numbers_from { "---" } else { "--:" }.to_owned();
    let head = [
        table.header.iter().map(ToString::to_string).collect(),
        (0..table.header.len()).map(rule).collect(),
    ];
    let body = table.rows.iter().map(|cells| cells.iter().map(line).collect());
    head.into_iter().chain(body).map(row).collect::<Vec<_>>().join("\n")
}

/// Text on one line, safe at the start of a block and in a table's cell.
fn line(text: &Text) -> String {
    let mut out = String::new();
    for span in &text.0 {
        match span {
            Span::Words(words) => push_words(&mut out, words),
            Span::Code(code) => push_code(&mut out, code),
            Span::Mark(_, word) => out += &format!("**{word}**"),
            Span::Link(name, address) => {
                out += &format!("[{}]({address})", line(&name.as_str().into()));
            }
        }
    }
    let mut out = out.trim().to_owned();
    let digits = out.bytes().take_while(u8::is_ascii_digit).count();
    let ends_number = |rest: &str| rest.is_empty() || rest.starts_with(' ');
    if out[digits..].strip_prefix(['.', ')']).is_some_and(ends_number) && digits > 0 {
        out.insert(digits, '\\');
    } else if out.starts_with(['-', '+', '=', ':'])
        && !out[1..].starts_with(|next: char| next.is_ascii_digit())
    {
        out.insert(0, '\\');
    }
    out
}

fn push_words(out: &mut String, words: &str) {
    for (index, word) in words.split(char::is_whitespace).enumerate() {
        if index > 0 && !out.ends_with(' ') {
            out.push(' ');
        }
        // No backslash stops GitHub from turning these into a mention, a link or a picture.
        let lower = word.to_lowercase();
        let numbered =
            |mark| lower.split(mark).skip(1).any(|rest| rest.starts_with(char::is_numeric));
        let emoji = word.starts_with(':') && word.matches(':').count() > 1;
        if emoji || numbered("#") || ["@", "://", "www."].iter().any(|mark| lower.contains(mark)) {
            push_code(out, word);
        } else {
            push_escaped(out, word);
        }
    }
}

fn push_escaped(out: &mut String, word: &str) {
    let letters: Vec<char> = word.chars().collect();
    let is_letter = |at: Option<usize>| {
        at.and_then(|at| letters.get(at)).is_some_and(|next| next.is_alphanumeric())
    };
    for (at, &letter) in letters.iter().enumerate() {
        let inside_word = is_letter(at.checked_sub(1)) && is_letter(Some(at + 1));
        for shown in plain(letter.encode_utf8(&mut [0; 4])).chars() {
            if "\\`*[]<>&|~#$".contains(shown) || (shown == '_' && !inside_word) {
                out.push('\\');
            }
            out.push(shown);
        }
    }
}

fn push_code(out: &mut String, code: &str) {
    let code = code.split_whitespace().collect::<Vec<_>>().join(" ");
    // A bar ends a table's cell even inside a code span, so it is written between two.
    for (index, piece) in code.split('|').enumerate() {
        if index > 0 {
            out.push_str("\\|");
        }
        if piece.is_empty() {
            continue;
        }
        if out.ends_with('`') {
            out.push(' ');
        }
        let (fence, pad) = (ticks(piece, 1), if piece.contains('`') { " " } else { "" });
        out.push_str(&plain(&[&fence, pad, piece, pad, &fence].concat()));
    }
}

/// A run of backticks longer than any in `code`.
fn ticks(code: &str, least: usize) -> String {
    let longest = code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
