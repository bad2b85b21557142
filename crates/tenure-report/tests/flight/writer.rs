//! Small Flight Recorder files, with those of the JDK's types and fields that tests need.

/// Each is a name and its fields. A field is `name:type`, with `*` for a constant and `[]` for an array.
const TYPES: &[(&str, &str)] = &[
    ("long", ""),
    ("java.lang.String", ""),
    ("Symbol", "string:java.lang.String"),
    ("Class", "name:*Symbol"),
    ("Method", "type:*Class name:*Symbol"),
    ("Frame", "method:*Method lineNumber:long"),
    ("Trace", "frames:[]Frame"),
    ("Space", "committedSize:long"),
    ("Field", "name:java.lang.String"),
    ("Array", "index:long"),
    ("Reference", "array:*Array field:*Field object:*Object skip:long"),
    ("Object", "address:long type:*Class description:java.lang.String referrer:*Reference"),
    ("Root", "type:java.lang.String"),
    ("Loop", "inner:Loop"),
    (
        "jdk.JVMInformation",
        "startTime:long jvmVersion:java.lang.String javaArguments:java.lang.String pid:long",
    ),
    (
        "jdk.ObjectAllocationSample",
        "startTime:long stackTrace:*Trace objectClass:*Class weight:long",
    ),
    (
        "jdk.ObjectAllocationInNewTLAB",
        "startTime:long stackTrace:*Trace objectClass:*Class tlabSize:long",
    ),
    (
        "jdk.GarbageCollection",
        "startTime:long duration:long gcId:long name:java.lang.String sumOfPauses:long",
    ),
    (
        "jdk.GCHeapSummary",
        "startTime:long gcId:long when:java.lang.String heapSpace:Space heapUsed:long",
    ),
    (
        "jdk.OldObjectSample",
        "startTime:long stackTrace:*Trace allocationTime:long object:*Object root:*Root",
    ),
];

/// Its clock ticks every millisecond.
#[derive(Default)]
pub struct Chunk {
    records: Vec<u8>,
    keys: u64,
    end_ms: u64,
}

pub fn number(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    [bytes, vec![number as u8]].concat()
}

fn numbers(all: &[u64]) -> Vec<u8> {
    all.iter().copied().flat_map(number).collect()
}

fn text(text: &str) -> Vec<u8> {
    [vec![3], number(text.len() as u64), text.into()].concat()
}

fn id(name: &str) -> u64 {
    2 + TYPES.iter().position(|one| one.0 == name).unwrap() as u64
}

/// The JVM pads a size to four bytes, so that it can fill it in afterwards.
fn record(id: u64, body: &[u8]) -> Vec<u8> {
    let size = 4 + 1 + body.len();
    let padded =
        [0, 7, 14, 21].map(|shift| (size >> shift) as u8 & 0x7f | u8::from(shift < 21) << 7);
    [&padded[..], &number(id), body].concat()
}

fn metadata() -> Vec<u8> {
    let (mut strings, mut tree) = (Vec::<String>::new(), Vec::new());
    let mut element = |name: &str, attributes: &[(&str, &str)], children: usize| {
        let mut string = |text: &str| {
            strings.extend((!strings.iter().any(|it| it == text)).then(|| text.into()));
            strings.iter().position(|it| it == text).unwrap() as u64
        };
        tree.extend([string(name), attributes.len() as u64]);
        tree.extend(attributes.iter().flat_map(|(key, value)| [string(key), string(value)]));
        tree.push(children as u64);
    };
    element("root", &[], 1);
    element("metadata", &[], TYPES.len());
    for (name, fields) in TYPES {
        let fields = Vec::from_iter(fields.split(' ').filter_map(|field| field.split_once(':')));
        element("class", &[("name", name), ("id", &id(name).to_string())], fields.len());
        for (name, kind) in fields {
            let class = id(kind.trim_start_matches(['*', '[', ']'])).to_string();
            let mut attributes = vec![("name", name), ("class", &class)];
            attributes.extend(kind.starts_with('*').then_some(("constantPool", "true")));
            attributes.extend(kind.starts_with('[').then_some(("dimension", "1")));
            element("field", &attributes, 0);
        }
    }
    let table = Vec::from_iter(strings.iter().flat_map(|it| text(it)));
    record(0, &[numbers(&[0, 0, 1, strings.len() as u64]), table, numbers(&tree)].concat())
}

impl Chunk {
    pub fn of_process(pid: u64) -> Self {
        let mut chunk = Self { records: metadata(), ..Self::default() };
        let version = text("OpenJDK 64-Bit Server VM (21.0.2+13) for linux-amd64 JRE (21.0.2+13)");
        let arguments = text("/home/ann/shop.jar --password hunter2");
        chunk.event("jdk.JVMInformation", 0, &[version, arguments, number(pid)].concat());
        chunk
    }

    fn event(&mut self, name: &str, ms: u64, fields: &[u8]) {
        self.end_ms = self.end_ms.max(ms);
        self.records.extend(record(id(name), &[&number(ms), fields].concat()));
    }

    /// In a checkpoint of its own. Returns its key.
    pub fn constant(&mut self, kind: &str, value: &[u8]) -> u64 {
        self.keys += 1;
        let start = numbers(&[0, 0, 0, 0, 1, id(kind), 1, self.keys]);
        self.records.extend(record(1, &[&start, value].concat()));
        self.keys
    }

    fn class(&mut self, name: &str) -> u64 {
        let symbol = self.constant("Symbol", &text(name));
        self.constant("Class", &number(symbol))
    }

    /// Classes, methods and lines, innermost first.
    pub fn stack(&mut self, frames: &[(&str, &str, u64)]) -> u64 {
        let mut trace = vec![frames.len() as u64];
        for &(class, name, line) in frames {
            let method = [self.class(class), self.constant("Symbol", &text(name))];
            trace.extend([self.constant("Method", &numbers(&method)), line]);
        }
        self.constant("Trace", &numbers(&trace))
    }

    pub fn allocation(&mut self, event: &str, ms: u64, stack: u64, bytes: u64) {
        let class = self.class("[B");
        self.event(event, ms, &numbers(&[stack, class, bytes]));
    }

    /// The program has allocated 50 MB since the one before. The heap's capacity is 200 MB.
    pub fn collection(&mut self, ms: u64, name: &str, pauses: u64, after: u64) {
        self.event(
            "jdk.GarbageCollection",
            ms,
            &[numbers(&[0, ms]), text(name), number(pauses)].concat(),
        );
        for (when, used) in [("Before GC", after + 50_000_000), ("After GC", after)] {
            let fields = [number(ms), text(when), numbers(&[200_000_000, used])];
            self.event("jdk.GCHeapSummary", ms, &fields.concat());
        }
    }

    /// `holder` is an object, and its field or else an index.
    pub fn object(&mut self, class: &str, description: &str, holder: Option<(u64, &str)>) -> u64 {
        let referrer = holder.map_or(0, |(holder, label)| {
            let [array, field] = match label.parse() {
                Ok(index) => [self.constant("Array", &number(index)), 0],
                Err(_) => [0, self.constant("Field", &text(label))],
            };
            self.constant("Reference", &numbers(&[array, field, holder, 0]))
        });
        let description = if description.is_empty() { vec![0] } else { text(description) };
        let fields = [numbers(&[8 * self.keys, self.class(class)]), description, number(referrer)];
        self.constant("Object", &fields.concat())
    }

    /// It is written at the end of what the chunk has so far.
    pub fn old_sample(&mut self, born_ms: u64, stack: u64, object: u64, has_root: bool) {
        let root = if has_root { self.constant("Root", &text("Stack Variable")) } else { 0 };
        self.event("jdk.OldObjectSample", self.end_ms, &numbers(&[stack, born_ms, object, root]));
    }

    pub fn bytes(&self) -> Vec<u8> {
        let size = 68 + self.records.len() as u64;
        let header = [size, 0, 68, 1 << 60, self.end_ms * 1_000_000, 0, 1000].map(u64::to_be_bytes);
        [&b"FLR\0\0\x02\0\x01"[..], &header.concat(), &[0, 0, 0, 1], &self.records].concat()
    }
}
