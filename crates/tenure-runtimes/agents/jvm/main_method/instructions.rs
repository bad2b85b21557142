//! The instructions of a method, and how they move when ours are put in.
//!
//! Each of our insertions is a multiple of four bytes long, so the padding in a switch stays right.

use super::class_file::Reader;

const RETURN: u8 = 0xb1;
const TABLE_SWITCH: u8 = 0xaa;
const LOOKUP_SWITCH: u8 = 0xab;
const WIDE: u8 = 0xc4;
const INCREMENT: u8 = 0x84;

/// `invokestatic`, and a `nop`.
pub fn call(method: u16) -> [u8; 4] {
    let [high, low] = method.to_be_bytes();
    [0xb8, high, low, 0]
}

pub struct Instructions<'a> {
    /// Each with its offset.
    all: Vec<(usize, &'a [u8])>,
    returns: Vec<usize>,
    prologue: usize,
}

impl<'a> Instructions<'a> {
    /// They will follow `prologue` bytes of ours.
    pub fn of(code: &'a [u8], prologue: usize) -> Option<Self> {
        let (mut all, mut reader) = (Vec::new(), Reader(code));
        while !reader.0.is_empty() {
            let offset = code.len() - reader.0.len();
            all.push((offset, reader.bytes(length(reader, offset)?)?));
        }
        let returns = all.iter().filter(|(_, bytes)| *bytes == [RETURN]).map(|&(offset, _)| offset);
        Some(Self { returns: returns.collect(), all, prologue })
    }

    /// Where an offset ends up. That of a `return` becomes that of the call before it.
    pub fn moved(&self, offset: usize) -> Option<u16> {
        let calls = self.returns.partition_point(|&at| at < offset);
        (self.prologue + offset + 4 * calls).try_into().ok()
    }

    /// Appends them, with a call to `leave` before each `return`.
    pub fn write(&self, out: &mut Vec<u8>, leave: u16) -> Option<()> {
        for &(offset, bytes) in &self.all {
            let jump = |by: i32| {
                let target = self.moved(offset.checked_add_signed(by as isize)?)?;
                Some(i32::from(target) - i32::from(self.moved(offset)?))
            };
            let mut operands = Reader(bytes);
            let opcode = operands.u8()?;
            out.extend((opcode == RETURN).then(|| call(leave)).into_iter().flatten());
            out.push(opcode);
            match opcode {
                0x99..=0xa8 | 0xc6 | 0xc7 => {
                    let by = jump((operands.u16()? as i16).into())?;
                    out.extend(i16::try_from(by).ok()?.to_be_bytes());
                }
                0xc8 | 0xc9 => out.extend(jump(operands.u32()? as i32)?.to_be_bytes()),
                TABLE_SWITCH | LOOKUP_SWITCH => {
                    out.extend(operands.bytes(3 - offset % 4)?);
                    for word in 0..operands.0.len() / 4 {
                        let value = operands.u32()? as i32;
                        let in_table = word >= 3 && (opcode == TABLE_SWITCH || word % 2 == 1);
                        out.extend(
                            if word == 0 || in_table { jump(value)? } else { value }.to_be_bytes(),
                        );
                    }
                }
                _ => out.extend(operands.0),
            }
        }
        Some(())
    }
}

/// Of the instruction that `code` starts with.
fn length(mut code: Reader, offset: usize) -> Option<usize> {
    let padding = 3 - offset % 4;
    Some(match code.u8()? {
        TABLE_SWITCH => {
            code.bytes(padding + 4)?;
            let (low, high) = (code.u32()?, code.u32()?);
            13 + padding + 4 * (usize::from(u16::try_from(high.wrapping_sub(low)).ok()?) + 1)
        }
        LOOKUP_SWITCH => {
            code.bytes(padding + 4)?;
            9 + padding + 8 * usize::from(u16::try_from(code.u32()?).ok()?)
        }
        WIDE if code.u8()? == INCREMENT => 6,
        0x10 | 0x12 | 0x15..=0x19 | 0x36..=0x3a | 0xa9 | 0xbc => 2,
        0x11 | 0x13 | 0x14 | INCREMENT | 0x99..=0xa8 | 0xb2..=0xb8 => 3,
        0xbb | 0xbd | 0xc0 | 0xc1 | 0xc6 | 0xc7 => 3,
        WIDE | 0xc5 => 4,
        0xb9 | 0xba | 0xc8 | 0xc9 => 5,
        0xca.. => return None,
        _ => 1,
    })
}
