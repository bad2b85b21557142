pub use tenure_heap::quoted;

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

/// A moment since 1970, as RFC 3339 has it. `None` outside the years that it can write.
pub fn instant(seconds: i64, nanos: i64) -> Option<String> {
    Some(jiff::Timestamp::new(seconds, nanos.try_into().ok()?).ok()?.to_string())
}

pub fn date([year, month, day]: [i64; 3]) -> Option<jiff::civil::Date> {
    jiff::civil::Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()
}
