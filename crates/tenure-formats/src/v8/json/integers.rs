//! Integers, each followed by a comma, with any white space between.

/// Blanks before the text, and the most after it, so that vector code never reads outside.
pub const MARGIN: usize = 64;

/// Parses `padded`: a margin, the text, blanks up to a multiple of the margin, and another margin.
/// Negative numbers wrap. A fault gives its position in the text.
pub fn parse<'a>(padded: &[u8], room: &'a mut Vec<u64>) -> Result<&'a [u64], usize> {
    let most = padded.len() / 2 + MARGIN;
    if room.len() < most {
        room.resize(most, 0);
    }
    #[cfg(target_arch = "x86_64")]
    if let Some(count) = super::avx2::parse(padded, room) {
        return Ok(&room[..count]);
    }
    let count = parse_plainly(&padded[MARGIN..], room)?;
    Ok(&room[..count])
}

fn parse_plainly(text: &[u8], values: &mut [u64]) -> Result<usize, usize> {
    let blanks = |at: usize| text.len() - text[at..].trim_ascii_start().len();
    let (mut at, mut count) = (blanks(0), 0);
    while at < text.len() {
        let negative = text[at] == b'-';
        at += usize::from(negative);
        let (start, mut value) = (at, 0_u64);
        while let Some(digit @ b'0'..=b'9') = text.get(at) {
            let next = value.checked_mul(10).and_then(|v| v.checked_add(u64::from(digit - b'0')));
            value = next.ok_or(at)?;
            at += 1;
        }
        if at == start {
            return Err(at);
        }
        at = blanks(at);
        if text.get(at) != Some(&b',') {
            return Err(at);
        }
        values[count] = if negative { value.wrapping_neg() } else { value };
        (at, count) = (blanks(at + 1), count + 1);
    }
    Ok(count)
}

/// Adds the blanks that follow the text.
pub fn pad(buffer: &mut Vec<u8>) {
    buffer.resize(buffer.len().next_multiple_of(MARGIN) + MARGIN, b' ');
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn both_ways(text: &str) -> [Result<Vec<u64>, usize>; 2] {
        let mut padded = [&[b' '; MARGIN], text.as_bytes()].concat();
        pad(&mut padded);
        let mut room = Vec::new();
        let fast = parse(&padded, &mut room).map(<[u64]>::to_vec);
        [fast, parse_plainly(&padded[MARGIN..], &mut room).map(|count| room[..count].to_vec())]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 2000, ..Default::default() })]

        #[test]
        fn numbers_of_any_length_and_spacing_read_back(
            items in prop::collection::vec((any::<u64>(), 0..64_u32, "( {70}|[ \r\n\t]{0,2}),[ \n]?"), 0..80),
        ) {
            let values: Vec<u64> = items.iter().map(|(value, shift, _)| value >> shift).collect();
            let text: String = values.iter().zip(&items).map(|(v, (.., gap))| format!("{v}{gap}")).collect();
            prop_assert_eq!(both_ways(&text), [Ok(values.clone()), Ok(values)]);
        }

        #[test]
        fn both_parsers_find_the_same_faults(text in "([0-9]{1,9},){0,30}[-0-9, \n.e\u{c}]{0,4}([0-9]{1,21},){0,9}") {
            let [fast, plain] = both_ways(&text);
            prop_assert_eq!(fast, plain);
        }
    }
}
