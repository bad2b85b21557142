//! A source map's JSON, as ECMA-426 has it: one table of mappings, or an index of other maps.

use oxc_sourcemap::{JSONSourceMap, SourceMap, Token};
use serde::Deserialize;

/// A line and a column in the generated text, from 0.
pub type Position = (u32, u32);

/// Only what we use, so that a fault in any other field costs nothing.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Json {
    sections: Option<Vec<JsonSection>>,
    mappings: Option<String>,
    source_root: Option<String>,
    sources: Vec<Option<String>>,
    names: Option<Vec<Option<String>>>,
}

#[derive(Deserialize)]
struct JsonSection {
    offset: Offset,
    #[serde(default)]
    map: Json,
}

/// In JSON, `1.0` is a whole number too.
#[derive(Deserialize)]
struct Offset {
    line: f64,
    column: f64,
}

/// The mappings from one position in the generated text until the next section.
pub struct Section {
    pub start: Position,
    pub map: SourceMap<'static>,
    /// In the order of their generated positions.
    pub tokens: Vec<(Position, Token)>,
}

/// In order, however they were nested. One that is broken has no mappings. `None` if all are.
pub fn parse(text: &str) -> Option<Vec<Section>> {
    // A server may put `)]}'` in front.
    let json = serde_json::from_str(text.get(text.find('{')?..)?).ok()?;
    let mut maps = Vec::new();
    flatten(json, (0, 0), &mut maps);
    if !maps.is_empty() && maps.iter().all(|(_, map)| map.is_none()) {
        return None;
    }
    maps.sort_by_key(|&(start, _)| start);
    Some(maps.into_iter().map(|(start, map)| section(start, map.unwrap_or_default())).collect())
}

fn flatten(json: Json, start: Position, maps: &mut Vec<(Position, Option<SourceMap<'static>>)>) {
    let Some(sections) = json.sections else { return maps.push((start, decode(json))) };
    for JsonSection { offset, map } in sections {
        flatten(map, shifted((offset.line as u32, offset.column as u32), start), maps);
    }
}

/// A null source or name becomes an empty one.
fn decode(json: Json) -> Option<SourceMap<'static>> {
    let texts = |list: Vec<Option<String>>| list.into_iter().map(Option::unwrap_or_default);
    let map = SourceMap::from_json(JSONSourceMap {
        version: 3,
        mappings: json.mappings?,
        source_root: json.source_root,
        sources: texts(json.sources).collect(),
        names: texts(json.names.unwrap_or_default()).collect(),
        file: None,
        sources_content: None,
        debug_id: None,
        x_google_ignore_list: None,
    });
    map.ok()
}

fn section(start: Position, map: SourceMap<'static>) -> Section {
    let placed =
        |token: Token| (shifted((token.get_dst_line(), token.get_dst_col()), start), token);
    let mut tokens: Vec<_> = map.get_tokens().map(placed).collect();
    tokens.sort_by_key(|&(at, _)| at);
    Section { start, map, tokens }
}

/// An offset's column moves only the first line.
fn shifted((line, column): Position, by: Position) -> Position {
    (line.saturating_add(by.0), if line == 0 { column.saturating_add(by.1) } else { column })
}
