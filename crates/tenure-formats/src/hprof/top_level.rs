//! The top-level records: a u1 tag, a u4 time, a u4 length and a body.

use rustc_hash::FxHashMap;
use tenure_heap::{Site, Texts, Workspace};

use super::types::{id_at, number, source_name, u32_at};
use super::walker::Span;
use crate::error::unless_cut;
use crate::input::Window;
use crate::{Error, Input, Result};

pub const STRING: u8 = 0x01;
pub const LOAD_CLASS: u8 = 0x02;
pub const FRAME: u8 = 0x04;
pub const TRACE: u8 = 0x05;
pub const WHOLE_HEAP: u8 = 0x0c;
pub const SEGMENT: u8 = 0x1c;
pub const HEAP_END: u8 = 0x2c;
pub const RECORD_HEADER: u64 = 9;
/// The id of the string in which our own recorder lists the fields that are no data, one to a line.
pub const CODE_NAMES: u64 = 1 << 62;
/// Adjacent segments are joined up to this length, since Android's are tiny.
const SPAN: u64 = 1 << 19;
/// In place of a line.
const NATIVE_METHOD: i32 = -3;

/// Everything but the heap itself.
pub struct TopLevel {
    pub id_width: usize,
    /// When it was written, since 1970.
    pub time_ms: u64,
    /// The chosen heap, in parts that threads can take.
    pub spans: Vec<Span>,
    /// Which of the file's heaps that is.
    pub heap: usize,
    pub heap_count: usize,
    pub is_cut: bool,
    /// The last heap that was met has not ended.
    in_heap: bool,
    strings: Texts,
    string_index: FxHashMap<u64, u32>,
    /// The id of each class's name, by the class's id and by its serial number.
    class_names: FxHashMap<u64, u64>,
    serial_names: FxHashMap<u32, u64>,
    frames: FxHashMap<u64, Frame>,
    /// Frame ids by the trace's serial number.
    traces: FxHashMap<u32, Vec<u64>>,
}

struct Frame {
    /// The ids of the method's name, its signature and its file's name.
    names: [u64; 3],
    class_serial: u32,
    line: i32,
}

impl TopLevel {
    pub fn read(workspace: &Workspace, input: &Input, heap: usize) -> Result<Self> {
        let mut window = Window::new(input, 31);
        let header = window.get(0, 31)?;
        if !(b'1'..=b'3').contains(&header[17]) {
            bail_at!(17, "this HPROF version is not one of 1.0.1 to 1.0.3");
        }
        let id_width = u32_at(header, 19) as usize;
        if id_width != 4 && id_width != 8 {
            bail_at!(19, "ids are said to take {id_width} bytes, not 4 or 8");
        }
        let mut top_level = Self {
            id_width,
            time_ms: number(&header[23..31]),
            spans: Vec::new(),
            heap,
            heap_count: 0,
            is_cut: false,
            in_heap: false,
            strings: Texts::new(workspace)?,
            string_index: FxHashMap::default(),
            class_names: FxHashMap::default(),
            serial_names: FxHashMap::default(),
            frames: FxHashMap::default(),
            traces: FxHashMap::default(),
        };
        let whole = unless_cut(top_level.read_records(workspace, input, heap))?;
        // Whatever became of a later heap does not matter to this one.
        let is_finished = top_level.heap_count - usize::from(top_level.in_heap) > heap;
        top_level.is_cut = !is_finished && (top_level.in_heap || whole.is_none());
        if heap > 0 && heap >= top_level.heap_count {
            return Err(Error::NoSuchHeap { wanted: heap + 1, count: top_level.heap_count });
        }
        Ok(top_level)
    }

    fn read_records(&mut self, workspace: &Workspace, input: &Input, heap: usize) -> Result<()> {
        let (mut window, mut at) = (Window::new(input, 1 << 12), 31);
        while at < input.len() {
            let header = window.get(at, RECORD_HEADER as usize)?;
            let (tag, len, start) = (header[0], u32_at(header, 5), at + RECORD_HEADER);
            let mut end = start + u64::from(len);
            match tag {
                WHOLE_HEAP | SEGMENT => {
                    self.heap_count += usize::from(!self.in_heap);
                    self.in_heap = true;
                    // Old JVMs go back to fill in the length, unless they die first.
                    if len == 0 && !matches!(window.get(start, 1)?[0], SEGMENT | HEAP_END) {
                        end = u64::MAX;
                    }
                    if self.heap_count == heap + 1 {
                        self.add_segment(start, end);
                    }
                    self.in_heap = tag == SEGMENT || end > input.len();
                }
                HEAP_END => self.in_heap = false,
                STRING | LOAD_CLASS | FRAME | TRACE => {
                    self.add_record(workspace, tag, at, window.get(start, len as usize)?)?;
                }
                // A file system can leave zeros where a dying process's last writes should be.
                0 if self.in_heap && len == 0 => return Ok(()),
                0x03..=0x0e => {}
                // A record that we do not know can be skipped, but not to beyond the file.
                _ if tag != 0 && end <= input.len() => {}
                _ => bail_at!(at, "{tag:#04x} is not the tag of an HPROF record"),
            }
            at = end;
        }
        if at > input.len() { Err(Error::CutOff { offset: input.len() }) } else { Ok(()) }
    }

    fn add_segment(&mut self, start: u64, end: u64) {
        match self.spans.last_mut() {
            Some(last) if last.end + RECORD_HEADER == start && end - last.start < SPAN => {
                last.end = end
            }
            _ => self.spans.push(Span { start, segment_end: end, end }),
        }
    }

    fn add_record(&mut self, workspace: &Workspace, tag: u8, at: u64, body: &[u8]) -> Result<()> {
        let width = self.id_width;
        let id = |offset| id_at(body, offset, width);
        match tag {
            STRING if body.len() >= width => {
                self.string_index.insert(id(0), self.strings.count() as u32);
                self.strings.push(workspace, &body[width..])?;
            }
            LOAD_CLASS if body.len() >= 8 + 2 * width => {
                self.class_names.insert(id(4), id(8 + width));
                self.serial_names.insert(u32_at(body, 0), id(8 + width));
            }
            FRAME if body.len() >= 8 + 4 * width => {
                let (class_serial, line) =
                    (u32_at(body, 4 * width), u32_at(body, 4 * width + 4) as i32);
                let names = [id(width), id(2 * width), id(3 * width)];
                self.frames.insert(id(0), Frame { names, class_serial, line });
            }
            TRACE if body.len() >= 12 => {
                let frames = body[12..].chunks_exact(width).map(|frame| id_at(frame, 0, width));
                self.traces.insert(u32_at(body, 0), frames.collect());
            }
            _ => bail_at!(at, "a record with tag {tag:#04x} is too short"),
        }
        Ok(())
    }

    pub fn string(&self, id: u64) -> Option<String> {
        let bytes = self.strings.get(*self.string_index.get(&id)?)?;
        let text = cesu8::from_java_cesu8(bytes);
        Some(text.unwrap_or_else(|_| String::from_utf8_lossy(bytes)).into_owned())
    }

    pub fn code_names(&self) -> Option<Vec<String>> {
        Some(self.string(CODE_NAMES)?.lines().map(str::to_owned).collect())
    }

    /// The ids of the strings that name classes.
    pub fn class_name_ids(&self) -> impl Iterator<Item = u64> {
        self.class_names.values().chain(self.serial_names.values()).copied()
    }

    /// The ids of the strings that frames use.
    pub fn frame_name_ids(&self) -> impl Iterator<Item = u64> {
        self.frames.values().flat_map(|frame| frame.names)
    }

    pub fn class_name_id(&self, class: u64) -> Option<u64> {
        self.class_names.get(&class).copied()
    }

    pub fn class_name(&self, class: u64) -> Option<String> {
        self.string(self.class_name_id(class)?).map(|name| source_name(&name))
    }

    /// Addresses are aligned. Other writers count their strings, anew in each dump.
    pub fn names_are_addresses(&self) -> bool {
        self.string_index.keys().all(|id| id % 4 == 0)
    }

    /// Our own recorder's first string names the run.
    pub fn run(&self) -> Option<u64> {
        str::from_utf8(self.strings.get(0)?).ok()?.strip_prefix("Tenure run ")?.parse().ok()
    }

    /// A frame as a stack trace prints it.
    pub fn frame(&self, trace: u32, depth: u32) -> Option<String> {
        let frame = self.frames.get(self.traces.get(&trace)?.get(depth as usize)?)?;
        let Site { function, file, line } = self.site(frame)?;
        let place = file.zip(line).map(|(file, line)| format!("({file}:{line})"));
        Some(function + &place.unwrap_or_default())
    }

    /// Each frame of a trace, innermost first, and whether it is native.
    pub fn trace(&self, trace: u32) -> impl Iterator<Item = (Site, bool)> {
        self.traces.get(&trace).into_iter().flatten().map(|id| {
            let frame = self.frames.get(id);
            let unknown = || Site { function: "?".to_owned(), file: None, line: None };
            let site = frame.and_then(|frame| self.site(frame)).unwrap_or_else(unknown);
            (site, frame.is_some_and(|frame| frame.line == NATIVE_METHOD))
        })
    }

    /// HotSpot puts the error's constructor on top of the stack of the thread that ran out of memory.
    pub fn marks_oom(&self, trace: u32) -> bool {
        let innermost = self.trace(trace).next();
        innermost.is_some_and(|(site, _)| site.function == "java.lang.OutOfMemoryError.<init>")
    }

    fn site(&self, frame: &Frame) -> Option<Site> {
        let [method, _, file] = frame.names;
        let class = source_name(&self.string(*self.serial_names.get(&frame.class_serial)?)?);
        Some(Site {
            function: format!("{class}.{}", self.string(method)?),
            file: self.string(file),
            line: u32::try_from(frame.line).ok().filter(|&line| line > 0),
        })
    }
}
