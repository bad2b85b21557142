//! What a runtime's users know about its heaps, as data that its reader supplies.

/// A name in which one `*`, and another at the end, stand for any text. Or several such names with
/// `|` between them. The default matches no class or label, since all have names.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pattern(pub &'static str);

impl Pattern {
    /// Whether all of `name` fits one of the choices.
    pub fn matches(self, name: &str) -> bool {
        self.0.split('|').any(|choice| match choice.split_once('*') {
            None => choice == name,
            Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| {
                end.strip_suffix('*').map_or(rest.ends_with(end), |middle| rest.contains(middle))
            }),
        })
    }
}

/// A sort of reference: the class that it leaves, its label, and the class that it leads to.
#[derive(Clone, Copy, Debug)]
pub struct ReferencePattern(pub &'static str, pub &'static str, pub &'static str);

impl ReferencePattern {
    pub fn matches(self, [from, label, to]: [&str; 3]) -> bool {
        Pattern(self.0).matches(from)
            && Pattern(self.1).matches(label)
            && Pattern(self.2).matches(to)
    }
}

/// A well-known way to leak. A later one says more than an earlier one on the same path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suspect {
    SoftReferences,
    WeakKeys,
    Listeners,
    AbortListeners,
    Queue,
    Timers,
    ScheduledTasks,
    PendingPromise,
    PendingFuture,
    Tasks,
    Tracebacks,
    FunctionCache,
    Loggers,
    LogHandlers,
    ExitFunctions,
    ThreadLocal,
    ThreadData,
    ContextVariable,
    ClassLoader,
    Threads,
    Finalizers,
    SlicedString,
    PooledBuffer,
    DetachedDom,
    /// No pattern shows it, but the chain itself.
    Wrappers,
}

/// Where a map keeps the key that belongs to a value.
#[derive(Clone, Copy, Debug)]
pub enum Keys {
    Unknown,
    /// In this field of the entry that refers to the value.
    Field(&'static str),
    /// For maps of these classes, in the slot before the value's. If the second is set, values
    /// are in the odd slots.
    SlotBefore(Pattern, bool),
}

/// The rules for one runtime. With none, every object and reference is taken at face value.
#[derive(Clone, Copy, Debug)]
pub struct RuntimeRules {
    /// References to the inner parts of collections and closures, which programs never name.
    pub parts: &'static [ReferencePattern],
    /// More of those, in rules that extend another runtime's.
    pub extra_parts: &'static [ReferencePattern],
    /// Fields by which the runtime's library does its job, and which a program cannot clear.
    pub private: &'static [ReferencePattern],
    /// Those of the private ones that a program can clear after all, if they are what grows.
    pub clearable: &'static [ReferencePattern],
    /// A name begins after such a reference, or at an object with such a field. What leads to a
    /// module's exports depends on how the program was built and launched.
    pub exports: (&'static [ReferencePattern], &'static str),
    /// The runtime's own variables for what programs know by other names.
    pub aliases: &'static [(&'static str, &'static str)],
    /// Inner parts that may stand in for an object, so that a field which leads to one is the program's.
    pub proxies: Pattern,
    /// Fields that a compiler makes for captured variables: those that only have a number, and how the
    /// others' names begin.
    pub captures: (Pattern, Option<&'static str>),
    /// Classes whose one object is a global of the same name, behind a getter that no path shows.
    pub globals: Pattern,
    /// Classes whose objects keep a whole world of others, and are what leaked if those do.
    pub realms: Pattern,
    /// References that are the runtime's own, and what its users call the places that they lead to.
    pub places: &'static [(ReferencePattern, &'static str)],
    /// Under such a place: the reference to a function of the program's, and what that is called.
    pub callbacks: &'static [(ReferencePattern, &'static str)],
    /// The label of the roots that lead to threads.
    pub threads: Pattern,
    /// The class of the blocks from which small buffers are cut, and their sizes.
    pub slabs: (Pattern, &'static [u64]),
    /// Classes whose objects may each wrap the one before, and so keep whatever that does.
    pub chained: Pattern,
    /// References to memory that is the runtime's own, and never the program's leak.
    pub runtime_owned: &'static [ReferencePattern],
    /// What gives each usual suspect away.
    pub suspects: &'static [(Suspect, ReferencePattern)],
    /// The suspects that own a pool of memory outside the heap, and its name in recordings.
    pub pool_owners: &'static [(Suspect, &'static str)],
    /// Classes for the reader to mark as [`catch_all`](super::Class::catch_all).
    pub catch_all: Pattern,
    /// Classes that stand for a group of the collector's roots.
    pub roots: Pattern,
    /// Classes whose objects stand for other classes, and so have their statics as fields.
    pub statics: Pattern,
    /// Classes whose objects have a name for a summary, and not a value.
    pub named: Pattern,
    /// Classes whose objects hold a suspended function's locals, and their reference to that function.
    pub frames: (Pattern, &'static str),
    /// Entries that the program reaches by their key, a static, and the references that lead to that
    /// key. One that an object lacks is passed over.
    pub known_by_key: (Pattern, &'static [&'static str]),
    /// Classes whose fields may be data, as a dictionary's keys are.
    pub dictionaries: Pattern,
    /// Classes that say less about a leak than what they hold does.
    pub wrappers: Pattern,
    /// Classes whose blocks a free list passes on, so that a sample of one may have another's site.
    pub recycled: Pattern,
    /// Classes that stand for memory outside the heap, and the value that gives its bytes.
    pub outside: (Pattern, &'static str),
    /// Classes whose objects own native memory until they are closed, of a size that no dump gives.
    pub closable: Pattern,
    /// How to name an entry of a map.
    pub keys: Keys,
    /// Classes for which the reader can tell how full an object is.
    pub collections: Pattern,
    /// What the format leaves out of strings, as a sentence.
    pub string_limits: Option<&'static str>,
    /// Classes that are named after their objects' keys, and the one name that they all share.
    pub shapes: (Pattern, &'static str),
    /// The classes of strings, which move from one to another, and the name that they all share.
    pub strings: (Pattern, &'static str),
    /// What begins the part of a generated class's name that differs from run to run.
    pub generated: &'static [&'static str],
    /// What a dump puts around the names of built-in types, and a recording does not.
    pub brackets: &'static [char],
}

impl Default for RuntimeRules {
    fn default() -> Self {
        Self::NONE
    }
}

impl RuntimeRules {
    pub const NONE: Self = Self {
        parts: &[],
        extra_parts: &[],
        private: &[],
        clearable: &[],
        exports: (&[], ""),
        aliases: &[],
        proxies: Pattern(""),
        captures: (Pattern(""), None),
        globals: Pattern(""),
        realms: Pattern(""),
        places: &[],
        callbacks: &[],
        threads: Pattern(""),
        slabs: (Pattern(""), &[]),
        chained: Pattern(""),
        runtime_owned: &[],
        suspects: &[],
        pool_owners: &[],
        catch_all: Pattern(""),
        roots: Pattern(""),
        statics: Pattern(""),
        named: Pattern(""),
        frames: (Pattern(""), ""),
        known_by_key: (Pattern(""), &[]),
        dictionaries: Pattern(""),
        wrappers: Pattern(""),
        recycled: Pattern(""),
        outside: (Pattern(""), ""),
        closable: Pattern(""),
        keys: Keys::Unknown,
        collections: Pattern(""),
        string_limits: None,
        shapes: (Pattern(""), ""),
        strings: (Pattern(""), ""),
        generated: &[],
        brackets: &[],
    };

    /// Whether a reference, given as to [`ReferencePattern::matches`], leads to an inner part.
    pub fn is_part(&self, reference: [&str; 3]) -> bool {
        self.parts.iter().chain(self.extra_parts).any(|part| part.matches(reference))
    }

    /// Whether it is among the `private` ones.
    pub fn is_private(&self, reference: [&str; 3]) -> bool {
        self.private.iter().any(|field| field.matches(reference))
    }

    /// The name of the place that it leads to, if it is among the `places`.
    pub fn place(&self, reference: [&str; 3]) -> Option<&'static str> {
        self.places.iter().find(|place| place.0.matches(reference)).map(|place| place.1)
    }

    /// What the function that it leads to is called, if it is among the `callbacks`.
    pub fn callback(&self, reference: [&str; 3]) -> Option<&'static str> {
        self.callbacks.iter().find(|it| it.0.matches(reference)).map(|it| it.1)
    }

    /// Whether it leads to memory that is the runtime's own.
    pub fn is_runtime_owned(&self, reference: [&str; 3]) -> bool {
        self.runtime_owned.iter().any(|owned| owned.matches(reference))
    }

    /// Whether objects of this class are inner parts, whoever refers to them.
    pub fn is_always_part(&self, class: &str) -> bool {
        self.is_part(["", "", class])
    }

    /// The name by which a class is known in both a dump and a recording. Which shapes get a name
    /// differs from dump to dump.
    pub fn common_name<'a>(&self, class: &'a str) -> &'a str {
        if self.shapes.0.matches(class) { self.shapes.1 } else { class.trim_matches(self.brackets) }
    }

    /// A class's name without what differs between runs or edits: the properties that happen to define
    /// a shape, a line, and the serial numbers of classes that were generated.
    pub fn stable_name<'a>(&self, class: &'a str) -> &'a str {
        let class = if self.shapes.0.matches(class) { self.shapes.1 } else { class };
        let class = if self.strings.0.matches(class) { self.strings.1 } else { class };
        let end = self.generated.iter().filter_map(|mark| class.find(mark)).min();
        without_line(&class[..end.unwrap_or(class.len())])
    }
}

/// The file of a `file:line`.
pub fn without_line(place: &str) -> &str {
    let parts = place.rsplit_once(':').filter(|(_, line)| line.parse::<u32>().is_ok());
    parts.map_or(place, |(file, _)| file)
}
