//! A copy in which every string is a mask and every number is zero.

use std::sync::Arc;

use tenure_heap::{MASK, Workspace};

use super::reader::Payload;
use super::{classes, past_header};
use crate::redaction::{CUT_OFF, Copier, Redacted};
use crate::{Input, Result};

pub fn redact(workspace: &Workspace, input: &Arc<Input>, out: &mut Copier) -> Result<Redacted> {
    if super::graph(workspace, input)?.about.damage.is_some() {
        return Err(CUT_OFF);
    }
    let mut reader = past_header(input)?;
    classes::read(&mut reader)?;
    let (_, objects) = (reader.number()?, reader.number()?);
    workspace.begin("Redacting", objects);
    let (mut copied, mut strings, mut numbers) = (0, 0_u64, 0_u64);
    for object in 0..objects {
        workspace.tick(object as usize);
        let (_, _, start) = (reader.number()?, reader.number()?, reader.at);
        // How many numbers stay, of the tag and a string's length, and what follows them.
        let (kept, blank): (_, &[u8]) = match reader.payload()? {
            Payload::Integer(..) => (1, &[0]),
            Payload::Double(_) => (1, &[0; 8]),
            Payload::Text(1.., _, false) => (2, &[1, MASK]),
            Payload::Text(1.., _, true) => (2, &[1, MASK, 0]),
            Payload::Text(..) => (2, &[0]),
            _ => (0, &[]),
        };
        if kept > 0 {
            *(if kept == 1 { &mut numbers } else { &mut strings }) += 1;
            let end = std::mem::replace(&mut reader.at, start);
            (0..kept).try_for_each(|_| reader.number().map(drop))?;
            out.copy(copied..reader.at)?;
            out.put(blank)?;
            (copied, reader.at) = (end, end);
        }
        (0..reader.number()?).try_for_each(|_| reader.number().map(drop))?;
    }
    out.copy(copied..input.len())?;
    Ok(Redacted {
        removed: vec![format!("the text of {strings} strings"), format!("{numbers} numbers")],
        kept: vec![
            "the names of classes, fields, functions, libraries and isolates, and scripts' paths",
            "the length of each string and list, booleans, and which integers are equal",
        ],
    })
}
