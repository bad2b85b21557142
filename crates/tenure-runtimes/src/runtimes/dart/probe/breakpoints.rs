//! Breakpoints at the ends that the VM's own pause at exit misses, or reaches too late.

use serde_json::json;

use super::link::Link;
use crate::probe::Answer;
use crate::runtimes::dart::protocol::{Description, Reference, SourceReport};

/// In `exit`, which ends the process with no pause. Returns that function's id.
pub fn at_exit(link: &mut Link, isolate: &Description) -> Answer<Option<String>> {
    let Some(io) = isolate.libraries.iter().find(|library| library.uri == "dart:io") else {
        return Ok(None);
    };
    let debuggable = json!({ "libraryId": io.id, "isDebuggable": true });
    let _: Reference = link.call("setLibraryDebuggable", debuggable)?;
    let exit = format!("{}/functions/exit", io.id);
    let _: Reference = link.call("addBreakpointAtEntry", json!({ "functionId": exit }))?;
    Ok(Some(exit))
}

/// Wherever `main` returns, the last moment at which its variables hold anything.
pub fn at_returns_of_main(link: &mut Link, isolate: &Description) -> Answer<Vec<String>> {
    let functions = link.describe(&isolate.root_lib.id)?.functions;
    let main = functions.into_iter().find(|function| function.name == "main");
    let Some(main) = main.and_then(|main| main.location) else { return Ok(Vec::new()) };
    let source: Vec<_> = link.describe(&main.script.id)?.source.encode_utf16().collect();
    let report: SourceReport = link.call(
        "getSourceReport",
        json!({
            "reports": ["PossibleBreakpoints"],
            "scriptId": main.script.id,
            "tokenPos": main.token_pos,
            "endTokenPos": main.end_token_pos,
            "forceCompile": true,
        }),
    )?;
    // The other ranges are its closures'.
    let own = report.ranges.into_iter().filter(|range| range.start_pos == main.token_pos);
    let mut breakpoints = Vec::new();
    for position in own.flat_map(|range| range.possible_breakpoints) {
        let Some((before, after)) = source.split_at_checked(position) else { continue };
        let is_last = position as i64 == main.end_token_pos && after.first() == Some(&b'}'.into());
        if is_last || starts_with_return(after) {
            let (line, column) = place_after(before);
            let place = json!({ "scriptId": main.script.id, "line": line, "column": column });
            breakpoints.push(link.call::<Reference>("addBreakpoint", place)?.id);
        }
    }
    Ok(breakpoints)
}

fn starts_with_return(source: &[u16]) -> bool {
    let text = String::from_utf16_lossy(&source[..source.len().min(7)]);
    let continues_name = |c: char| c.is_alphanumeric() || "_$".contains(c);
    text.strip_prefix("return").is_some_and(|rest| !rest.starts_with(continues_name))
}

/// The line and column, both from 1.
fn place_after(before: &[u16]) -> (usize, usize) {
    let text = String::from_utf16_lossy(before).replace("\r\n", "\n");
    let mut lines = text.split(['\n', '\r']);
    (lines.clone().count(), lines.next_back().unwrap_or_default().encode_utf16().count() + 1)
}
