//! A name for a leak that is the same in every run, on every machine and in every release.

/// From names in the program. That of a class must be its `stable_name`.
pub fn fingerprint(words: &[&str]) -> String {
    // FNV-1a, since the hashes of other crates may change.
    let bytes = words.iter().flat_map(|word| word.bytes().chain([0]));
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{:012x}", hash >> 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fingerprints_never_change_since_users_keep_them_in_files() {
        assert_eq!(fingerprint(&["bus.listeners", "Bus", "Session"]), "d375d887e11e");
        assert_ne!(fingerprint(&["ab", "c"]), fingerprint(&["a", "bc"]));
    }
}
