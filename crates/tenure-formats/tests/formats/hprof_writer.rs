pub const REFERENCE: u8 = 2;
pub const CHAR: u8 = 5;
pub const BYTE: u8 = 8;
pub const INT: u8 = 10;
pub const LONG: u8 = 11;

/// Writes HPROF. Sub-records gather until `flush` puts them in a record.
pub struct Writer {
    pub bytes: Vec<u8>,
    pub heap: Vec<u8>,
    width: usize,
    strings: u64,
}

#[derive(Default)]
pub struct Class<'a> {
    pub id: u64,
    pub name: &'a str,
    pub parent: u64,
    pub loader: u64,
    pub stated_size: u32,
    pub statics: &'a [(&'a str, u64)],
    pub fields: &'a [(&'a str, u8)],
}

impl Writer {
    pub fn new(version: &str, width: usize) -> Self {
        let header = [b"JAVA PROFILE ", version.as_bytes(), &[0, 0, 0, 0, width as u8], &[0; 8]];
        Self { bytes: header.concat(), heap: Vec::new(), width, strings: 0 }
    }

    pub fn id(&self, id: u64) -> Vec<u8> {
        id.to_be_bytes()[8 - self.width..].to_vec()
    }

    pub fn record(&mut self, tag: u8, body: &[u8]) {
        self.bytes
            .extend([&[tag, 0, 0, 0, 0][..], &(body.len() as u32).to_be_bytes(), body].concat());
    }

    pub fn string(&mut self, text: &str) -> Vec<u8> {
        self.strings += 1;
        let id = self.id(self.strings);
        self.record(0x01, &[&id, text.as_bytes()].concat());
        id
    }

    /// The class's serial number is the low half of its id.
    pub fn class(&mut self, class: Class) {
        let (name, serial) = (self.string(class.name), (class.id as u32).to_be_bytes());
        self.record(0x02, &[&serial[..], &self.id(class.id), &[0; 4], &name].concat());
        let mut body =
            [self.id(class.parent), self.id(class.loader), vec![0; 4 * self.width]].concat();
        body.extend(
            [&class.stated_size.to_be_bytes()[..], &[0, 0, 0, class.statics.len() as u8]].concat(),
        );
        for &(name, value) in class.statics {
            body.extend([self.string(name), vec![REFERENCE], self.id(value)].concat());
        }
        body.extend([0, class.fields.len() as u8]);
        for &(name, kind) in class.fields {
            body.extend([self.string(name), vec![kind]].concat());
        }
        self.object(0x20, class.id, &body);
    }

    pub fn object(&mut self, tag: u8, id: u64, body: &[u8]) {
        self.heap.extend([&[tag][..], &self.id(id), &[0; 4], body].concat());
    }

    /// The values are some references, then any other bytes.
    pub fn instance(&mut self, id: u64, class: u64, references: &[u64], rest: &[u8]) {
        let values: Vec<_> =
            references.iter().flat_map(|&id| self.id(id)).chain(rest.to_vec()).collect();
        self.object(
            0x21,
            id,
            &[&self.id(class), &(values.len() as u32).to_be_bytes()[..], &values].concat(),
        );
    }

    pub fn array(&mut self, id: u64, class: u64, elements: &[u64]) {
        let ids: Vec<_> = [class].iter().chain(elements).flat_map(|&id| self.id(id)).collect();
        self.object(0x22, id, &[&(elements.len() as u32).to_be_bytes()[..], &ids].concat());
    }

    pub fn primitives(&mut self, id: u64, kind: u8, len: u32, values: &[u8]) {
        self.object(0x23, id, &[&len.to_be_bytes()[..], &[kind], values].concat());
    }

    pub fn root(&mut self, tag: u8, id: u64, numbers: &[u32]) {
        let numbers = numbers.iter().flat_map(|number| number.to_be_bytes());
        self.heap.extend([tag].into_iter().chain(self.id(id)).chain(numbers));
    }

    pub fn flush(&mut self, tag: u8) {
        let heap = std::mem::take(&mut self.heap);
        self.record(tag, &heap);
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.flush(0x1c);
        self.record(0x2c, &[]);
        self.bytes
    }
}
