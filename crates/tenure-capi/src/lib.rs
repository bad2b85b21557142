//! Tenure's recorder for C. The doc comments on the functions become `include/tenure.h`.
//!
//! Pointers arrive as `Option<&T>`, which has the layout of a C pointer, so most functions need no
//! `unsafe` code. Choices arrive as plain numbers, since C can put any value in an enum.

// The functions are exported by name, and the header's opening states what callers owe.
#![allow(unsafe_code, clippy::missing_safety_doc)]

// The header follows this order, which the blank lines keep.
mod arguments;
mod errors;
mod guard;
mod options;
mod session;
mod sink;

mod code;
mod objects;

mod addresses;
mod collections;
mod trace;

mod dumps;
