//! Python's frames and classes as the user would name them, and which of those names are code.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_formats::rules::python::STANDARD_LIBRARY;
use tenure_recorder::{Class, ClassId, Frame, FrameId, Origin, Recorder};
use tenure_system::{Process, RootFs};

use super::shared::records::{HEADERS, IS_LISTED, IS_NATIVE, unpair};
use super::words::Words;

const PACKAGES: [&str; 2] = ["/site-packages/", "/dist-packages/"];
const MAX_LAUNCHER_BYTES: u64 = 4096;
const MAX_SOURCE_BYTES: u64 = 16 << 20;

pub struct ClassInfo {
    pub id: ClassId,
    pub name: String,
    pub is_code: bool,
    flags: u64,
    /// That of its module.
    file: String,
}

impl ClassInfo {
    /// How far an object is from the start of its block.
    pub fn header_bytes(&self) -> u64 {
        16 * (self.flags & HEADERS)
    }

    /// Whether a walk finds every live object of it.
    pub fn is_listed(&self) -> bool {
        self.flags & IS_LISTED != 0
    }
}

pub struct Names {
    /// Ours, and the program's as it began.
    here: PathBuf,
    directory: PathBuf,
    root: RootFs,
    /// The program itself has no file.
    runs_text: bool,
    /// The first of the user's files to run. `__main__` forgets its file as a script ends.
    script: Option<String>,
    /// By the path that the interpreter has.
    files: FxHashMap<String, (String, Origin)>,
    /// As they are spelt. Code that was compiled from a string may have any file and names.
    pub generated_files: FxHashSet<String>,
    classes: FxHashMap<(u64, [String; 3]), Arc<ClassInfo>>,
    /// By id, the first that has it.
    pub by_id: Vec<Arc<ClassInfo>>,
    /// The file that was searched last. A module's classes mostly come together.
    source: (String, Vec<u8>),
}

impl Names {
    pub fn new(process: &Process, root: RootFs, runs_text: bool) -> Self {
        Self {
            here: std::env::current_dir().unwrap_or_default(),
            directory: process.working_folder(),
            root,
            runs_text,
            script: None,
            files: FxHashMap::default(),
            generated_files: FxHashSet::default(),
            classes: FxHashMap::default(),
            by_id: Vec::new(),
            source: Default::default(),
        }
    }

    /// Reads a frame's record. The interpreter has frames of its own, which no program sees.
    pub fn frame(
        &mut self,
        lines: u64,
        words: &mut Words,
        recorder: &mut Recorder,
    ) -> Option<Option<FrameId>> {
        let ((first_line, line), function, path) = (unpair(lines), words.text()?, words.text()?);
        if function == path {
            return Some(None);
        }
        if !self.files.contains_key(path) {
            let (file, origin) = self.spell(path);
            if !path.starts_with("<frozen ") && !self.root.is_file(&self.directory.join(path)) {
                recorder.not_code(&file);
                self.generated_files.insert(file.clone());
            } else if origin == Origin::User {
                self.script.get_or_insert_with(|| path.into());
            }
            self.files.insert(path.into(), (file, origin));
        }
        let (file, origin) = &self.files[path];
        // What is made before a function's first line, such as its cells, is the function's.
        let line = if line == 0 { first_line } else { line };
        Some(Some(recorder.frame(Frame::new(function, *origin).at(
            file,
            first_line as u32,
            line as u32,
        ))))
    }

    /// A package's file from its package on, and the user's own relative to the current folder.
    fn spell(&self, path: &str) -> (String, Origin) {
        let standard = |file: &str| (format!("{STANDARD_LIBRARY}{file}"), Origin::Runtime);
        if let Some(module) = path.strip_prefix("<frozen ").and_then(|it| it.strip_suffix('>')) {
            return standard(&format!("{}.py", module.replace('.', "/")));
        } else if path.starts_with('<') {
            // What a generated `__init__` allocates is its caller's doing.
            let is_program = self.runs_text
                && (path == "<string>"
                    || path.starts_with("<stdin")
                    || path.starts_with("<python-input"));
            return (path.into(), if is_program { Origin::User } else { Origin::Runtime });
        } else if let Some((_, file)) = PACKAGES.iter().find_map(|it| path.rsplit_once(it)) {
            return (file.into(), Origin::Library);
        }
        let in_library =
            ["/lib/python3.", "/lib64/python3."].iter().find_map(|it| path.rsplit_once(it));
        let in_library = in_library.and_then(|(_, rest)| rest.split_once('/'));
        if let Some((_, file)) = in_library.filter(|(minor, _)| minor.parse::<u32>().is_ok()) {
            return standard(file);
        }
        let whole: PathBuf = self.directory.join(path).components().collect();
        if self.is_launcher(&whole) {
            return (crate::unrecorded::file_name(path).into(), Origin::Library);
        }
        let relative = whole.strip_prefix(&self.here).ok().filter(|_| self.here.parent().is_some());
        (relative.unwrap_or(&whole).to_string_lossy().into(), Origin::User)
    }

    /// An installer writes one for each of a package's commands. All of them take `.exe` off its name.
    fn is_launcher(&self, path: &Path) -> bool {
        let read = || self.root.read(path, MAX_LAUNCHER_BYTES);
        let text = path.extension().is_none().then(read).flatten().unwrap_or_default();
        ["sys.argv[0] = ", ".exe"]
            .iter()
            .all(|it| memchr::memmem::find(&text, it.as_bytes()).is_some())
    }

    /// Reads a class's record. Also gives its number and its address.
    pub fn class(
        &mut self,
        value: u64,
        words: &mut Words,
        recorder: &mut Recorder,
    ) -> Option<(usize, u64, Arc<ClassInfo>)> {
        let ((number, flags), address) = (unpair(value), words.word()?);
        let [module, name, file] = [words.text()?, words.text()?, words.text()?];
        let script = self.script.as_deref().filter(|_| module == "__main__" && file.is_empty());
        let key = (flags, [module, name, script.unwrap_or(file)].map(String::from));
        let class = self.classes.get(&key).cloned().unwrap_or_else(|| {
            let [module, name, file] = &key.1;
            let name = name.rsplit("<locals>.").next().unwrap_or(name);
            let is_plain = matches!(&**module, "" | "builtins" | "__main__" | "__mp_main__");
            let is_code = flags & IS_NATIVE != 0
                || (is_plain || is_named_after(module, file))
                    && name.split('.').all(|word| self.is_written_in(word, file));
            let name = if is_plain { name.into() } else { format!("{module}.{name}") };
            let class = self.add_class(name, is_code, flags, file.clone(), recorder);
            self.classes.insert(key.clone(), Arc::clone(&class));
            class
        });
        Some((number as usize, address, class))
    }

    pub fn add_class(
        &mut self,
        name: String,
        is_code: bool,
        flags: u64,
        file: String,
        recorder: &mut Recorder,
    ) -> Arc<ClassInfo> {
        if !is_code {
            recorder.not_code(&name);
        }
        let id = recorder.class(Class::new(&name));
        let class = Arc::new(ClassInfo { id, name, is_code, flags, file });
        self.by_id.resize(self.by_id.len().max(id.index() + 1), Arc::clone(&class));
        class
    }

    /// Whether an attribute of this name is the interpreter's, or is written where the class is.
    pub fn is_attribute_of(&mut self, label: &str, class: &ClassInfo) -> bool {
        const OWN: [&str; 8] =
            ["[*]", "(in C)", "key", "cell_contents", "tb_frame", "tb_next", "f_back", "args"];
        let is_special =
            label.starts_with("__") && label.ends_with("__") && class.flags & IS_NATIVE != 0;
        OWN.contains(&label) || is_special || self.is_written_in(label, &class.file)
    }

    fn is_written_in(&mut self, word: &str, file: &str) -> bool {
        if self.source.0 != file {
            let text = self.root.read(&self.directory.join(file), MAX_SOURCE_BYTES);
            self.source = (file.into(), text.unwrap_or_default());
        }
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
        let source = &self.source.1;
        let is_whole = |at: usize| {
            !source[..at].last().is_some_and(is_part)
                && !source.get(at + word.len()).is_some_and(is_part)
        };
        word.bytes().all(|byte| is_part(&byte))
            && memchr::memmem::find_iter(source, word).any(is_whole)
    }
}

fn is_named_after(module: &str, file: &str) -> bool {
    let path = Path::new(file);
    let path = if path.ends_with("__init__.py") { path.parent().unwrap_or(path) } else { path };
    // An extension has more than one dot in its name.
    let stem = path.file_name().and_then(|name| name.to_str()?.split('.').next());
    path.with_file_name(stem.unwrap_or_default()).ends_with(module.replace('.', "/"))
}
