//! Keeps an answer short enough for a model to read.

use serde_json::Value;

const MAX_TEXT_LENGTH: usize = 1000;
const MAX_BYTES: usize = 100_000;

/// The points of charts, which no limit applies to.
const CHARTS: &[&str] = &["/memory/live"];

pub fn shorten(mut answer: Value) -> Result<Value, String> {
    for (owner, name) in CHARTS.iter().filter_map(|pointer| pointer.rsplit_once('/')) {
        answer.pointer_mut(owner).and_then(Value::as_object_mut).map(|it| it.remove(name));
    }
    cut_texts(&mut answer);
    match answer.to_string().len() {
        ..=MAX_BYTES => Ok(answer),
        bytes => {
            Err(format!("the answer has {bytes} bytes, which is too long. Give a lower `limit`"))
        }
    }
}

fn cut_texts(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Some((end, _)) = text.char_indices().nth(MAX_TEXT_LENGTH) {
                text.replace_range(end.., "…");
            }
        }
        Value::Array(values) => values.iter_mut().for_each(cut_texts),
        Value::Object(members) => members.values_mut().for_each(cut_texts),
        _ => {}
    }
}
