//! A name for a leak that is the same in every run, on every machine and in every release.

/// From names in the program, which must have been through [`lasting`] if they are classes.
pub fn fingerprint(words: &[&str]) -> String {
    // FNV-1a, since the hashes of other crates may change.
    let bytes = words.iter().flat_map(|word| word.bytes().chain([0]));
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{:012x}", hash >> 16)
}

/// A class's name without what differs between runs or edits: the properties that happen to define
/// a shape, a line, and the serial numbers of classes that were generated.
pub fn lasting(class: &str) -> &str {
    if class.starts_with('{') {
        return "Object";
    }
    let end = ["$$", "/0x", "$Proxy", "$Mockito"].iter().filter_map(|mark| class.find(mark)).min();
    let class = &class[..end.unwrap_or(class.len())];
    match class.rsplit_once(':') {
        Some((place, line)) if line.parse::<u32>().is_ok() => place,
        _ => class,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fingerprints_never_change_since_users_keep_them_in_files() {
        assert_eq!(fingerprint(&["bus.listeners", "Bus", "Session"]), "d375d887e11e");
        assert_ne!(fingerprint(&["ab", "c"]), fingerprint(&["a", "bc"]));
    }

    #[test]
    fn what_differs_between_runs_is_left_out_of_a_class() {
        let names = ["{user17, user18}", "App$$Lambda$14/0x0000000800c03000", "table@app.lua:12"];
        assert_eq!(names.map(lasting), ["Object", "App", "table@app.lua"]);
        assert_eq!(lasting("blink::Node"), "blink::Node");
    }
}
