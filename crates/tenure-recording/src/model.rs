//! What a VM says about its classes, code and collections.
#![warn(missing_docs)]

macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $name(#[doc(hidden)] pub u32);

        impl $name {
            #[doc(hidden)]
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

index_type! {
    /// A class that the recorder has been told about.
    ClassId
}
index_type! {
    /// A position in the program that the recorder has been told about.
    FrameId
}
index_type! {
    /// A call stack: a shorter stack and one more frame.
    StackId
}

impl StackId {
    /// The stack with no frames, from which all others grow.
    pub const EMPTY: Self = Self(0);
}

/// A kind of object, as the program's author would name it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Class {
    /// The name. Classes from different libraries may share one.
    pub name: String,
    /// The library or file that defines it.
    pub library: Option<String>,
    /// Whether it is part of the VM's machinery, which programs never see.
    pub internal: bool,
}

impl Class {
    /// A class that the program can see, from no particular library.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), library: None, internal: false }
    }

    /// A class of the VM's own.
    pub fn internal(name: impl Into<String>) -> Self {
        Self { internal: true, ..Self::new(name) }
    }

    /// Says which library or file defines the class.
    #[must_use]
    pub fn in_library(self, library: impl Into<String>) -> Self {
        Self { library: Some(library.into()), ..self }
    }
}

/// Whose code a frame runs. It decides which frame of a stack counts as the allocation site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// The user's own code.
    #[default]
    User,
    /// An installed package.
    Library,
    /// The runtime's own library, which is never a site.
    Runtime,
}

/// A line of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Frame {
    /// The function's name.
    pub function: String,
    /// The script that holds it.
    pub file: Option<String>,
    /// Where the function starts, which tells apart functions that share a name.
    pub function_line: Option<u32>,
    /// The line being run, counted from 1.
    pub line: Option<u32>,
    /// Whose code it is.
    pub origin: Origin,
}

impl Frame {
    /// A frame with no known position.
    pub fn new(function: impl Into<String>, origin: Origin) -> Self {
        Self { function: function.into(), origin, ..Self::default() }
    }

    /// Gives the frame its script, its function's first line and its own line. 0 means unknown.
    #[must_use]
    pub fn at(self, file: impl Into<String>, function_line: u32, line: u32) -> Self {
        let known = |line| (line != 0).then_some(line);
        Self {
            file: Some(file.into()),
            function_line: known(function_line),
            line: known(line),
            ..self
        }
    }
}

/// How much of the heap a collection covered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Collection {
    /// Young objects only.
    Minor,
    /// The whole heap.
    Major,
}

/// The generation that an address belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space {
    /// A nursery, or any space whose survivors are copied out.
    Young,
    /// Anywhere else. A heap without generations is all old.
    Old,
}

/// What is left of the objects born in one time interval. The figures are absolute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IntervalUpdate {
    /// The interval, counted from 0.
    pub interval: u64,
    /// How many of its objects have not been freed.
    pub count: u64,
    /// Their total size.
    pub bytes: u64,
}

impl IntervalUpdate {
    #[doc(hidden)]
    pub fn new(interval: u64, count: u64, bytes: u64) -> Self {
        Self { interval, count, bytes }
    }
}
