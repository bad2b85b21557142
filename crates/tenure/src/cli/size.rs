//! Sizes and counts on the command line.

use bytesize::ByteSize;

pub fn size(text: &str) -> Result<ByteSize, String> {
    text.parse().map_err(|_| {
        "it takes a size, such as 200MB or 1.5GB, with a point for decimals and no commas".into()
    })
}

pub fn count(text: &str) -> Result<u64, String> {
    text.parse().map_err(|_| "it takes a whole number in digits alone, such as 1000".into())
}
