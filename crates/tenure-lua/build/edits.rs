//! Small changes to a source file, placed by the text around them.
//!
//! Nothing adds a line, so line numbers still match Lua's own sources.

/// How far after its landmark a target may lie. A wrong landmark must not reach the next function.
const REACH: usize = 3000;

pub struct Edit {
    /// Text that occurs exactly once in the file.
    landmark: &'static str,
    /// The first occurrence from the landmark on is the place.
    target: &'static str,
    /// What takes its place, with `$` standing for the target.
    template: &'static str,
}

pub const fn edit(landmark: &'static str, target: &'static str, template: &'static str) -> Edit {
    Edit { landmark, target, template }
}

pub fn apply(all: &[(&str, &[Edit])], file: &str, mut text: String) -> Result<String, String> {
    let edits = all.iter().filter(|(name, _)| *name == file).flat_map(|(_, edits)| *edits);
    // Places are found in the original text, so that one edit cannot disturb another.
    let mut places = Vec::new();
    for edit in edits {
        let landmarks: Vec<_> = text.match_indices(edit.landmark).collect();
        let [(start, _)] = landmarks[..] else {
            return Err(format!("{file}: `{}` occurs {} times", edit.landmark, landmarks.len()));
        };
        let distance = text[start..].find(edit.target).filter(|&distance| distance < REACH);
        let distance = distance
            .ok_or_else(|| format!("{file}: no `{}` after `{}`", edit.target, edit.landmark))?;
        places.push((start + distance, edit));
    }
    places.sort_by_key(|&(start, _)| start);
    for (start, edit) in places.into_iter().rev() {
        let replacement = edit.template.replace('$', edit.target);
        text.replace_range(start..start + edit.target.len(), &replacement);
    }
    Ok(text)
}
