//! What is wrong with a statement, and where.

use itertools::Itertools;
use rusqlite::Error::{MultipleStatement, SqlInputError};
use rusqlite::ErrorCode::AuthorizationForStatementDenied;

use super::schema::Schema;

pub const READ_ONLY: &str = "a query can only read: it takes SELECT, and touches no file";

pub fn explain(error: &rusqlite::Error, sql: &str, schemas: &[&Schema]) -> String {
    let (message, offset) = match error {
        // What it quotes is a later statement, if the fault lies there.
        SqlInputError { msg, sql: rest, offset, .. } => {
            (msg.clone(), Some(sql.len().saturating_sub(rest.len()) + *offset as usize))
        }
        MultipleStatement => return "give one statement at a time".into(),
        _ if error.sqlite_error_code() == Some(AuthorizationForStatementDenied) => {
            return READ_ONLY.into();
        }
        _ => (error.to_string(), None),
    };
    let table = message.strip_prefix("no such table: ");
    let offset = offset.or_else(|| match table {
        _ if message == "incomplete input" => Some(sql.trim_end().len()),
        _ => find_word(sql, table?),
    });
    let hint = if table.is_some() {
        format!(". The tables are {}", schemas.iter().map(|schema| schema.name).join(", "))
    } else if message.starts_with("no such column: ") {
        let used = schemas.iter().filter(|schema| find_word(sql, schema.name).is_some());
        used.map(|it| format!(". `{}` has {}", it.name, it.column_names().join(", "))).collect()
    } else if message.eq_ignore_ascii_case("near \"index\": syntax error") {
        ". The column of that name needs double quotes".into()
    } else {
        String::new()
    };
    format!("{}{message}{hint}", offset.map(|offset| place(sql, offset)).unwrap_or_default())
}

pub fn parameter(name: &str, sql: &str) -> String {
    let place = sql.find(name).map(|offset| place(sql, offset)).unwrap_or_default();
    format!("{place}{name} is not an id, and a query takes no parameters")
}

/// Both count from 1, and columns are characters.
fn place(sql: &str, offset: usize) -> String {
    let before = sql.get(..offset).unwrap_or(sql);
    let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    format!("line {}, column {column}: ", before.matches('\n').count() + 1)
}

fn find_word(sql: &str, word: &str) -> Option<usize> {
    let (sql, word) = (sql.to_ascii_lowercase(), word.to_ascii_lowercase());
    let is_inner = |c: char| c.is_alphanumeric() || c == '_';
    let mut found = sql.match_indices(&word).map(|(at, _)| at);
    found
        .find(|&at| !sql[..at].ends_with(is_inner) && !sql[at + word.len()..].starts_with(is_inner))
}
