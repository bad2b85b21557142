/// A string's contents in quotes, cut to `limit` characters. `more` says that it was cut already.
pub fn quoted(text: &str, limit: usize, more: bool) -> String {
    let end = text.char_indices().nth(limit).map_or(text.len(), |(end, _)| end);
    format!("\"{}{}\"", &text[..end], if more || end < text.len() { "…" } else { "" })
}

/// Text stored a byte to a character.
pub fn latin1(bytes: &[u8]) -> String {
    encoding_rs::mem::decode_latin1(bytes).into_owned()
}

/// Text in the given flavour of UTF-16.
pub fn utf16(bytes: &[u8], order: &'static encoding_rs::Encoding) -> String {
    order.decode_without_bom_handling(bytes).0.into_owned()
}

/// Whether it is one word that begins with a capital.
pub fn is_capitalised(name: &[u8]) -> bool {
    name.first().is_some_and(u8::is_ascii_uppercase) && !name.contains(&b' ')
}
