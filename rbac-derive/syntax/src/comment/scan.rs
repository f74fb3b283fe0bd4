//! Finds line comments, which Rust's tokenizers throw away.

use std::ops::Range;

/// Each `//` comment outside literals and block comments, without trailing white space.
pub(super) fn line_comments(source: &str) -> Vec<Range<usize>> {
    let mut comments = Vec::new();
    let mut rest = source;
    while let Some(first) = rest.chars().next() {
        rest = if rest.starts_with("//") {
            let (comment, after) = rest.split_once('\n').unwrap_or((rest, ""));
            let start = source.len() - rest.len();
            comments.push(start..start + comment.trim_end().len());
            after
        } else if let Some(inside) = rest.strip_prefix("/*") {
            after_block_comment(inside)
        } else if first == '"' {
            after_quoted(&rest[1..], '"')
        } else if first == '\'' {
            after_apostrophe(&rest[1..])
        } else if first.is_alphanumeric() {
            after_word(rest)
        } else {
            &rest[first.len_utf8()..]
        };
    }
    comments
}

fn after_block_comment(mut rest: &str) -> &str {
    let mut depth = 1;
    while let (1.., Some(at)) = (depth, rest.find(['/', '*'])) {
        let (step, length) = match rest.as_bytes()[at..] {
            [b'/', b'*', ..] => (1, 2),
            [b'*', b'/', ..] => (-1, 2),
            _ => (0, 1),
        };
        depth += step;
        rest = &rest[at + length..];
    }
    if depth == 0 { rest } else { "" }
}

fn after_quoted(inside: &str, quote: char) -> &str {
    let mut rest = inside.chars();
    while let Some(c) = rest.next().filter(|&c| c != quote) {
        if c == '\\' {
            rest.next();
        }
    }
    rest.as_str()
}

/// Skips a character literal, but not a lifetime.
fn after_apostrophe(rest: &str) -> &str {
    if rest.starts_with('\\') || rest.chars().nth(1) == Some('\'') {
        after_quoted(rest, '\'')
    } else {
        rest
    }
}

/// Skips a word, and the raw string that it may open.
fn after_word(text: &str) -> &str {
    let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let word = &text[..text.len() - rest.len()];
    let after_hashes = rest.trim_start_matches('#');
    match (word, after_hashes.strip_prefix('"')) {
        ("r" | "br" | "cr", Some(inside)) => {
            let end = format!("\"{}", &rest[..rest.len() - after_hashes.len()]);
            inside.split_once(&end).map_or("", |(_, after)| after)
        }
        _ => rest,
    }
}
