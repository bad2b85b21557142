//! Parses unsigned integers 64 bytes at a time. Anything unusual is left to the plain parser.
//!
//! The first step checks the syntax with bit masks, and copies out the eight bytes that end each
//! number. The second turns those into values, four at once.

use std::arch::x86_64::*;

use bytemuck::{cast, pod_read_unaligned};

use super::integers::MARGIN;

/// The count of numbers, or `None` if the text or the processor does not suit.
#[allow(unsafe_code)]
pub fn parse(padded: &[u8], values: &mut [u64]) -> Option<usize> {
    let suits = is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("popcnt");
    // SAFETY: the processor has the features that the function is compiled for.
    suits.then(|| unsafe { parse_blocks(padded, values) })?
}

#[target_feature(enable = "avx2,bmi1,popcnt")]
fn parse_blocks(padded: &[u8], values: &mut [u64]) -> Option<usize> {
    // The index and end of each number with more than eight digits.
    let mut long = Vec::new();
    let (mut count, mut faults, mut earlier_digits, mut awaiting_comma) = (0, 0, 0, false);
    for start in (MARGIN..padded.len() - MARGIN).step_by(64) {
        let bytes: &[u8; 72] = padded[start - 8..].first_chunk()?;
        let [digits, commas, blanks] = classify(&bytes[8..]);
        let mut ends = (digits << 1 | earlier_digits >> 63) & !digits;

        // Adding carries a number's end across blanks, to where its comma must be.
        let (sum, carry) = blanks.overflowing_add(ends & blanks);
        let (sum, carried_on) = sum.overflowing_add(u64::from(awaiting_comma));
        awaiting_comma = carry || carried_on;
        faults |= !(digits | commas | blanks) | ((sum | ends) & !blanks) ^ commas;

        let mut runs = u128::from(digits) << 64 | u128::from(earlier_digits);
        for shift in [1, 2, 4, 1] {
            runs &= runs << shift;
        }
        let mut long_ends = (runs >> 63) as u64 & ends;
        while long_ends != 0 {
            let bit = long_ends.trailing_zeros();
            long.push((
                count + (ends & !(u64::MAX << bit)).count_ones() as usize,
                start + bit as usize,
            ));
            long_ends &= long_ends - 1;
        }
        earlier_digits = digits;

        // Copying a fixed few too many is cheaper than a branch that cannot be predicted.
        let found = ends.count_ones() as usize;
        let slots: &mut [u64; 32] = values[count..].first_chunk_mut()?;
        for (batch, slots) in slots.chunks_exact_mut(8).enumerate() {
            if batch >= 2 && ends == 0 {
                break;
            }
            for slot in slots {
                *slot = pod_read_unaligned(&bytes[ends.trailing_zeros() as usize..][..8]);
                ends &= ends.wrapping_sub(1);
            }
        }
        count += found;
    }
    if faults != 0 || awaiting_comma || earlier_digits >> 63 != 0 {
        return None;
    }

    for four in values[..count.next_multiple_of(4)].as_chunks_mut::<4>().0 {
        *four = cast(last_eight_digits(cast(*four)));
    }
    for (index, end) in long {
        let mut scale = 100_000_000_u64;
        for digit in padded[..end - 8].iter().rev().take_while(|byte| byte.is_ascii_digit()) {
            values[index] =
                values[index].checked_add(scale.checked_mul(u64::from(digit - b'0'))?)?;
            scale = scale.checked_mul(10)?;
        }
    }
    Some(count)
}

/// Masks of the digits, commas and blanks in 64 bytes.
#[target_feature(enable = "avx2")]
fn classify(bytes: &[u8]) -> [u64; 3] {
    // Indexed by a byte's low half, this gives the byte back only if it is a blank.
    const BLANKS: [u8; 32] = *b" \0\0\0\0\0\0\0\0\t\n\0\0\r\0\0 \0\0\0\0\0\0\0\0\t\n\0\0\r\0\0";
    let mut masks = [0; 3];
    for half in 0..2 {
        let bytes: __m256i = pod_read_unaligned(&bytes[half * 32..][..32]);
        let value = _mm256_sub_epi8(bytes, _mm256_set1_epi8(b'0' as i8));
        let tests = [
            _mm256_cmpeq_epi8(_mm256_min_epu8(value, _mm256_set1_epi8(9)), value),
            _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(b',' as i8)),
            _mm256_cmpeq_epi8(bytes, _mm256_shuffle_epi8(cast(BLANKS), bytes)),
        ];
        for (mask, test) in masks.iter_mut().zip(tests) {
            *mask |= u64::from(_mm256_movemask_epi8(test) as u32) << (half * 32);
        }
    }
    masks
}

/// In each lane, the value of the digits at its end.
#[target_feature(enable = "avx2")]
fn last_eight_digits(text: __m256i) -> __m256i {
    let mut earlier = _mm256_cmpgt_epi8(_mm256_set1_epi8(b'0' as i8), text);
    earlier = _mm256_or_si256(earlier, _mm256_srli_epi64::<8>(earlier));
    earlier = _mm256_or_si256(earlier, _mm256_srli_epi64::<16>(earlier));
    earlier = _mm256_or_si256(earlier, _mm256_srli_epi64::<32>(earlier));
    let digits = _mm256_andnot_si256(earlier, _mm256_and_si256(text, _mm256_set1_epi8(0x0f)));
    let pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
    let fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
    _mm256_add_epi64(
        _mm256_mul_epu32(fours, _mm256_set1_epi64x(10_000)),
        _mm256_srli_epi64::<32>(fours),
    )
}
