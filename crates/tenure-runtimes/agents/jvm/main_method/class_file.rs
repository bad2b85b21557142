//! Finds `main` in a class file (chapter 4 of the JVM specification), and copies all the rest.
//!
//! Whatever is not understood gives `None`, and the class is then left as it is.

use super::code;

const STATIC: u16 = 0x8;
const SYNTHETIC: u16 = 0x1000;

#[derive(Clone, Copy)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn u16(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes(self.bytes(2)?.try_into().ok()?))
    }

    pub fn u32(&mut self) -> Option<u32> {
        Some(u32::from_be_bytes(self.bytes(4)?.try_into().ok()?))
    }

    /// Each one's name, as a constant, and content.
    pub fn attributes(&mut self) -> Option<Vec<(u16, &'a [u8])>> {
        let attribute = |reader: &mut Self| {
            let (name, length) = (reader.u16()?, reader.u32()?);
            Some((name, reader.bytes(length as usize)?))
        };
        (0..self.u16()?).map(|_| attribute(self)).collect()
    }
}

pub fn put(out: &mut Vec<u8>, numbers: &[u16]) {
    out.extend(numbers.iter().flat_map(|number| number.to_be_bytes()));
}

pub fn put_attribute(out: &mut Vec<u8>, name: u16, content: &[u8]) {
    put(out, &[name]);
    out.extend((content.len() as u32).to_be_bytes());
    out.extend(content);
}

/// The class's texts, and the numbers of the constants that we add.
pub struct Constants<'a> {
    texts: Vec<&'a [u8]>,
    pub enter: u16,
    pub leave: u16,
    pub fail: u16,
    pub throwable: u16,
    pub stack_map: u16,
}

impl Constants<'_> {
    pub fn text(&self, number: u16) -> &[u8] {
        self.texts.get(usize::from(number)).copied().unwrap_or_default()
    }
}

/// The class with calls to `hook`'s `enter`, `leave` and `fail` in its `main`, if it has one.
pub fn with_hooks(file: &[u8], hook: &[u8]) -> Option<Vec<u8>> {
    let mut reader = Reader(file);
    let mut out = reader.bytes(8)?.to_vec();
    let constants = copy_constants(&mut reader, &mut out, hook)?;

    let start = reader.0;
    reader.bytes(6)?;
    let interfaces = reader.u16()?;
    reader.bytes(2 * usize::from(interfaces))?;
    for _field in 0..reader.u16()? {
        reader.bytes(6)?;
        reader.attributes()?;
    }
    let (methods, mut found) = (reader.u16()?, false);
    out.extend(start.get(..start.len() - reader.0.len())?);

    for _ in 0..methods {
        let (flags, name, kind) = (reader.u16()?, reader.u16()?, reader.u16()?);
        let attributes = reader.attributes()?;
        put(&mut out, &[flags, name, kind, attributes.len() as u16]);
        let arguments = match (constants.text(name), constants.text(kind)) {
            // Kotlin makes one of these to call the `main` that was written.
            _ if flags & SYNTHETIC != 0 => None,
            (b"main", b"([Ljava/lang/String;)V") => Some(1),
            (b"main", b"()V") => Some(0),
            _ => None,
        };
        for (name, content) in attributes {
            match arguments.filter(|_| constants.text(name) == b"Code") {
                Some(arguments) => {
                    let arguments = arguments + u16::from(flags & STATIC == 0);
                    let code = code::with_hooks(content, arguments, &constants)?;
                    put_attribute(&mut out, name, &code);
                    found = true;
                }
                None => put_attribute(&mut out, name, content),
            }
        }
    }
    out.extend(reader.0);
    found.then_some(out)
}

fn copy_constants<'a>(
    reader: &mut Reader<'a>,
    out: &mut Vec<u8>,
    hook: &[u8],
) -> Option<Constants<'a>> {
    let (count, start) = (reader.u16()?, reader.0);
    let mut texts: Vec<&[u8]> = vec![&[]];
    while texts.len() < usize::from(count) {
        let tag = reader.u8()?;
        let length = match tag {
            1 => reader.u16()?.into(),
            7 | 8 | 16 | 19 | 20 => 2,
            15 => 3,
            3 | 4 | 9..=12 | 17 | 18 => 4,
            5 | 6 => 8,
            _ => return None,
        };
        let content = reader.bytes(length)?;
        texts.push(if tag == 1 { content } else { &[] });
        // A long or a double takes two numbers.
        texts.extend(matches!(tag, 5 | 6).then_some(&[][..]));
    }

    let added: [&[u8]; 7] =
        [hook, b"enter", b"leave", b"()V", b"java/lang/Throwable", b"StackMapTable", b"fail"];
    put(out, &[count.checked_add(15)?]);
    out.extend(start.get(..start.len() - reader.0.len())?);
    for text in added {
        out.push(1);
        put(out, &[text.len() as u16]);
        out.extend(text);
    }
    let classes: [(u8, &[u16]); 2] = [(7, &[0]), (7, &[4])];
    let names_with_types: [(u8, &[u16]); 3] = [(12, &[1, 3]), (12, &[2, 3]), (12, &[6, 3])];
    let methods: [(u8, &[u16]); 3] = [(10, &[7, 9]), (10, &[7, 10]), (10, &[7, 11])];
    for (tag, parts) in classes.into_iter().chain(names_with_types).chain(methods) {
        out.push(tag);
        parts.iter().for_each(|part| put(out, &[count + part]));
    }
    let [stack_map, throwable, enter, leave, fail] =
        [5, 8, 12, 13, 14].map(|number| count + number);
    Some(Constants { texts, enter, leave, fail, throwable, stack_map })
}
