//! Rewrites a method's `Code` attribute: it calls `enter` first, and `leave` or `fail` last.

use super::class_file::{Constants, Reader, put, put_attribute};
use super::instructions::{Instructions, call};

const NULL: u8 = 0x01;
const STORE_REFERENCE: u8 = 0x3a;
const THROW: u8 = 0xbf;

pub fn with_hooks(attribute: &[u8], arguments: u16, constants: &Constants) -> Option<Vec<u8>> {
    let mut reader = Reader(attribute);
    let (stack, locals, length) = (reader.u16()?, reader.u16()?, reader.u32()? as usize);

    let mut code = call(constants.enter).to_vec();
    // In our handler, the collector would ignore a variable that is unset on any path to it.
    for local in (arguments..locals).filter_map(|local| u8::try_from(local).ok()) {
        code.extend([NULL, STORE_REFERENCE, local, 0]);
    }
    let instructions = Instructions::of(reader.bytes(length)?, code.len())?;
    instructions.write(&mut code, constants.leave)?;
    code.extend(call(constants.fail).into_iter().chain([THROW]));
    let (start, handler) = (instructions.moved(0)?, instructions.moved(length)?);
    let moved = |offset: u16| instructions.moved(offset.into());

    let mut out = Vec::new();
    put(&mut out, &[stack.max(1), locals, 0, code.len().try_into().ok()?]);
    out.extend(code);
    let handlers = reader.u16()?;
    put(&mut out, &[handlers.checked_add(1)?]);
    for _ in 0..handlers {
        let offsets = [moved(reader.u16()?)?, moved(reader.u16()?)?, moved(reader.u16()?)?];
        put(&mut out, &offsets);
        put(&mut out, &[reader.u16()?]);
    }
    put(&mut out, &[start, handler, handler, 0]);

    let (mut frames, mut tables) = (Reader(&[0, 0]), Vec::new());
    for (name, content) in reader.attributes()? {
        match constants.text(name) {
            b"StackMapTable" => frames = Reader(content),
            b"LineNumberTable" => tables.push((name, lines(Reader(content), moved)?)),
            b"LocalVariableTable" | b"LocalVariableTypeTable" => {
                tables.push((name, variables(Reader(content), moved)?));
            }
            // Annotations on types in code, which nothing reads at run time.
            _ => {}
        }
    }
    tables.push((constants.stack_map, stack_map(frames, moved, handler, constants.throwable)?));
    put(&mut out, &[tables.len() as u16]);
    tables.iter().for_each(|(name, table)| put_attribute(&mut out, *name, table));
    Some(out)
}

fn lines(mut table: Reader, moved: impl Fn(u16) -> Option<u16>) -> Option<Vec<u8>> {
    let mut out = table.bytes(2)?.to_vec();
    while let Some(start) = table.u16() {
        put(&mut out, &[if start == 0 { 0 } else { moved(start)? }, table.u16()?]);
    }
    Some(out)
}

fn variables(mut table: Reader, moved: impl Fn(u16) -> Option<u16>) -> Option<Vec<u8>> {
    let mut out = table.bytes(2)?.to_vec();
    while let Some(start) = table.u16() {
        let end = moved(start.checked_add(table.u16()?)?)?;
        let start = if start == 0 { 0 } else { moved(start)? };
        put(&mut out, &[start, end - start]);
        out.extend(table.bytes(6)?);
    }
    Some(out)
}

/// The verifier's frames, and one more for our handler. Each gives its distance from the last.
fn stack_map(
    mut table: Reader,
    moved: impl Fn(u16) -> Option<u16>,
    handler: u16,
    throwable: u16,
) -> Option<Vec<u8>> {
    let (count, mut out) = (table.u16()?, Vec::new());
    put(&mut out, &[count.checked_add(1)?]);
    let copy_types = |table: &mut Reader, out: &mut Vec<u8>, count: u16| {
        (0..count).try_for_each(|_| {
            let tag = table.u8()?;
            out.push(tag);
            match tag {
                7 => put(out, &[table.u16()?]),
                // An object that the `new` at this offset has made.
                8 => put(out, &[moved(table.u16()?)?]),
                _ => {}
            }
            Some(())
        })
    };
    let (mut old_next, mut new_next) = (0u16, 0u16);
    for _ in 0..count {
        // The two short forms become long ones, since the distance may grow.
        let (kind, distance) = match table.u8()? {
            kind @ 0..64 => (251, kind.into()),
            kind @ 64..128 => (247, (kind - 64).into()),
            kind @ 247.. => (kind, table.u16()?),
            _ => return None,
        };
        let old = old_next.checked_add(distance)?;
        let new = moved(old)?;
        out.push(kind);
        put(&mut out, &[new.checked_sub(new_next)?]);
        (old_next, new_next) = (old.checked_add(1)?, new.checked_add(1)?);
        match kind {
            247 => copy_types(&mut table, &mut out, 1)?,
            252..255 => copy_types(&mut table, &mut out, (kind - 251).into())?,
            255 => {
                for _variables_then_stack in 0..2 {
                    let count = table.u16()?;
                    put(&mut out, &[count]);
                    copy_types(&mut table, &mut out, count)?;
                }
            }
            _ => {}
        }
    }
    // No variables, and the exception on the stack.
    out.push(255);
    put(&mut out, &[handler.checked_sub(new_next)?, 0, 1]);
    out.push(7);
    put(&mut out, &[throwable]);
    Some(out)
}
