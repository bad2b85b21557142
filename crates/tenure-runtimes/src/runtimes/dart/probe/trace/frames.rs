//! The VM's functions, as the recorder's frames.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use tenure_recorder::{Frame, Origin, Recorder, StackId};

use crate::runtimes::dart::protocol::{Function, Reference};

/// Gives the stacks of one answer's samples, which share a table of functions.
pub fn stacks(functions: &[Function]) -> impl FnMut(&[usize], &mut Recorder) -> StackId {
    let mut frames = vec![None; functions.len()];
    move |innermost_first, recorder| {
        let mut stack = StackId::EMPTY;
        for &index in innermost_first.iter().rev() {
            // The others are stubs and the VM's C++.
            if let Some(function) = functions.get(index).filter(|f| f.kind == "Dart") {
                let frame = *frames[index].get_or_insert_with(|| recorder.frame(frame(function)));
                stack = recorder.push(stack, frame);
            }
        }
        stack
    }
}

fn frame(Function { resolved_url, function, .. }: &Function) -> Frame {
    let (uri, line) = function.location.as_ref().map_or(("", 0), |at| (&at.script.uri, at.line));
    let is_installed = ["/.pub-cache/", "/hosted/"].iter().any(|part| resolved_url.contains(part));
    let (origin, file) = match uri.split_once(':') {
        Some(("package", _)) if is_installed => (Origin::Library, uri.into()),
        Some(("dart", _)) | None => (Origin::Runtime, uri.into()),
        _ if resolved_url.starts_with("file:") => (Origin::User, shown(resolved_url)),
        _ => (Origin::User, shown(uri)),
    };
    Frame::new(qualified(function), origin).at(file, line, line)
}

/// As in Dart's own stack traces: `Cache.put`, `main.<anonymous closure>`.
fn qualified(function: &Reference) -> String {
    let owners = std::iter::successors(Some(function), |inner| inner.owner.as_deref());
    // A library is the only owner with a URI.
    let mut names: Vec<_> = owners.take_while(|o| o.uri.is_empty()).map(|o| &*o.name).collect();
    // A constructor's name has its class's in it.
    names.dedup_by(|owner, name| name.split('.').next() == Some(*owner));
    names.reverse();
    names.join(".")
}

/// A script's URI, as the user would write it.
pub fn shown(uri: &str) -> String {
    let Some(path) = uri.strip_prefix("file://") else { return uri.into() };
    let path = PathBuf::from(percent_decode_str(path).decode_utf8_lossy().into_owned());
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(&path).display().to_string()
}
