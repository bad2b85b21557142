//! The types of node and edge that some rule cares about, whatever numbers a file gives them.

pub mod node {
    pub const OTHER: u8 = 0;
    pub const HIDDEN: u8 = 1;
    pub const ARRAY: u8 = 2;
    pub const STRING: u8 = 3;
    pub const CONCATENATED: u8 = 4;
    pub const SLICED: u8 = 5;
    pub const OBJECT: u8 = 6;
    pub const CLOSURE: u8 = 7;
    pub const NATIVE: u8 = 8;
    pub const SYNTHETIC: u8 = 9;
    pub const CODE: u8 = 10;
    pub const NUMBER: u8 = 11;
    pub const SHAPE: u8 = 12;
    pub const WASM: u8 = 13;
    /// Python's, which are named by their values, or after their code.
    pub const LITERAL: u8 = 14;
    pub const TITLED: u8 = 15;

    pub fn named(name: &str) -> u8 {
        match name {
            "hidden" => HIDDEN,
            "array" => ARRAY,
            "string" => STRING,
            "concatenated string" => CONCATENATED,
            "sliced string" => SLICED,
            "object" => OBJECT,
            "closure" => CLOSURE,
            "native" => NATIVE,
            "synthetic" => SYNTHETIC,
            "code" => CODE,
            "number" => NUMBER,
            "object shape" => SHAPE,
            "wasm object" => WASM,
            "int" | "float" | "bool" | "NoneType" | "bytes" => LITERAL,
            "module" | "type" | "bytecode" | "frame" => TITLED,
            "generator" | "coroutine" | "async_generator" => TITLED,
            _ => OTHER,
        }
    }
}

pub mod edge {
    pub const ELEMENT: u8 = 0;
    pub const HIDDEN: u8 = 1;
    pub const CONTEXT: u8 = 2;
    pub const PROPERTY: u8 = 3;
    pub const INTERNAL: u8 = 4;
    pub const SHORTCUT: u8 = 5;
    pub const WEAK: u8 = 6;
    pub const OTHER: u8 = 7;

    pub fn named(name: &str) -> u8 {
        match name {
            "element" => ELEMENT,
            "hidden" => HIDDEN,
            "context" => CONTEXT,
            "property" => PROPERTY,
            "internal" => INTERNAL,
            "shortcut" => SHORTCUT,
            "weak" => WEAK,
            _ => OTHER,
        }
    }

    /// Whether its name is a number, not a string's index.
    pub fn is_numbered(kind: u8) -> bool {
        kind <= HIDDEN
    }
}
