//! Reads the agent's [records](super::shared::records). They come from another process's memory, so
//! nothing in them is trusted: `None` says that they make no sense.

use crate::probe::Failure;

pub fn garbled() -> Failure {
    Failure::refused("the agent is garbled")
}

#[derive(Clone, Copy)]
pub struct Words<'a>(pub &'a [u64]);

impl<'a> Words<'a> {
    /// The next record's tag and value.
    #[inline(always)]
    pub fn head(&mut self) -> Option<(u8, u64)> {
        self.word().map(|word| (word as u8, word >> 8))
    }

    #[inline(always)]
    pub fn word(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = usize::try_from(self.word()?).ok()?;
        Some(&bytemuck::cast_slice(self.0.split_off(..length.div_ceil(8))?)[..length])
    }
}

#[test]
fn texts_come_back_and_one_that_is_cut_does_not() {
    let texts = ["", "eight ch", "nine chär"];
    let mut words = Vec::new();
    texts.iter().for_each(|text| super::shared::records::push_text(&mut words, text));
    let mut whole = Words(&words);
    assert_eq!(texts.map(|_| whole.text()), texts.map(Some));
    assert_eq!(Words(&words[3..5]).text(), None);
    assert_eq!(Words(&[u64::MAX, 0]).text(), None);
}
