//! Tenure's recorder for C. The doc comments on the functions become `include/tenure.h`.
//!
//! Pointers arrive as `Option<&T>`, which has the layout of a C pointer, so most functions need no
//! `unsafe` code. Choices arrive as plain numbers, since C can put any value in an enum.

// The functions are exported by name, and the header's opening states what callers owe.
#![allow(unsafe_code, clippy::missing_safety_doc)]

mod addresses;
mod arguments;
mod code;
mod collections;
mod dumps;
mod errors;
mod guard;
mod objects;
mod options;
mod session;
mod sink;
mod trace;
