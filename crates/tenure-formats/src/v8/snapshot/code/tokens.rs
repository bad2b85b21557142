//! The names in JavaScript source. Comments, patterns and the words inside texts are passed over,
//! since a program's examples and inlined JSON are there.
//!
//! Only a parser can always tell a pattern from a division. A mistake here costs some names, or
//! admits other words of the same source.

use tenure_heap::Pattern;

use crate::redaction::{is_identifier_part, is_one_character};

/// After these, a slash begins a pattern.
const OPERATORS: Pattern = Pattern("return|typeof|case|in|of|void|delete|throw|else|yield|await");

/// Calls `visit` with each identifier and each whole string. A single letter must be a property.
pub fn each_name(source: &str, visit: &mut dyn FnMut(&str)) {
    // For each open brace, whether it is a template's.
    let (mut rest, mut braces, mut previous) = (source.trim_start(), Vec::new(), ";");
    while let Some(first) = rest.chars().next() {
        let body = &rest[first.len_utf8()..];
        let is_comment = rest.starts_with("//") || rest.starts_with("/*");
        let after = match first {
            '/' if body.starts_with('/') => past(body, "\n"),
            '/' if is_comment => past(&body[1..], "*/"),
            '/' if !ends_value(previous) => past_pattern(body),
            '\'' | '"' => {
                let (text, after) = split_text(body, |at| at.starts_with([first, '\n']));
                if !is_one_character(text) {
                    visit(text);
                }
                after.strip_prefix(first).unwrap_or(after)
            }
            '{' => {
                braces.push(false);
                body
            }
            '}' if braces.pop() != Some(true) => body,
            '`' | '}' => {
                let (_, after) = split_text(body, |at| at.starts_with('`') || at.starts_with("${"));
                braces.extend(after.starts_with('$').then_some(true));
                after.strip_prefix("${").or_else(|| after.strip_prefix('`')).unwrap_or(after)
            }
            _ if first == '#' || is_identifier_part(first) => {
                let after = body.trim_start_matches(is_identifier_part);
                let name = &rest[..rest.len() - after.len()];
                let is_property = previous == "."
                    || matches!(previous, "{" | ",") && after.trim_start().starts_with(':');
                if is_property || !is_one_character(name) {
                    visit(name);
                }
                after
            }
            _ => body,
        };
        if !is_comment {
            previous = &rest[..rest.len() - after.len()];
        }
        rest = after.trim_start();
    }
}

fn ends_value(token: &str) -> bool {
    let is_last = |last| is_identifier_part(last) || ")]}'\"`".contains(last);
    token.ends_with(is_last) && !OPERATORS.matches(token)
}

fn past<'a>(text: &'a str, end: &str) -> &'a str {
    text.split_once(end).map_or("", |(_, after)| after)
}

/// Splits before the first place that is not escaped and at which `is_end` holds.
fn split_text(text: &str, mut is_end: impl FnMut(&str) -> bool) -> (&str, &str) {
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if is_end(&text[at..]) {
            return text.split_at(at);
        }
    }
    (text, "")
}

/// Its flags are left, and read as a name.
fn past_pattern(body: &str) -> &str {
    let mut in_class = false;
    let (_, after) = split_text(body, |at| {
        in_class = at.starts_with('[') || in_class && !at.starts_with(']');
        at.starts_with('\n') || !in_class && at.starts_with('/')
    });
    after.strip_prefix('/').unwrap_or(after)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_code_and_whole_strings_give_names() {
        let source = r#"const total = sum / 2; // no
            /* no */ on('tick', "no \" no", `no ${ { in1: `no${in2}` } } no`, /no'[/]no/);
            class Żółw { #own = { x: i.y, z } } 'q'; "cut"#;
        let mut names = Vec::new();
        super::each_name(source, &mut |name| names.push(name.to_owned()));
        names.retain(|name| crate::redaction::is_identifier(name));
        assert_eq!(names.join(" "), "const total sum on tick in1 in2 class Żółw #own x y cut");
    }
}
