//! Internal to Tenure, with no stable interface: a heap at one moment, and what can be worked out
//! from it.
//!
//! A reader puts what its runtime knows into a graph as data, so no analysis here asks which
//! runtime it is looking at. Nothing recurses on the heap's depth, and whatever grows with the
//! heap lives in a column, which moves to a temporary file when memory is short.
#![allow(missing_docs)]

mod accumulation;
mod census;
mod collection_waste;
mod diff;
mod dominators;
mod error;
mod expression;
mod graph;
mod leaks;
mod linked;
mod owners;
mod paths;
mod reach;
mod storage;
mod strings;

#[doc(hidden)]
pub use {
    census::{Census, ClassTotal},
    collection_waste::CollectionWaste,
    diff::{ClassChange, Comparison, Matching, Population},
    dominators::{DominatorTree, Retention, RowIndex, TreeRow},
    error::{Error, Result},
    expression::NameError,
    graph::{
        About, Agreement, AllCode, Bytes, Class, Collection, CollectionKind, Contents, Details,
        Edge, EdgeKind, Edges, Entry, EntryVisitor, Evidence, Graph, Hold, IdStyle, Identity, Keys,
        Label, Link, LoadedClass, MAX_EDGES, MAX_NODES, NameKind, Node, ObjectReader, Occupancy,
        Package, Pattern, Provenance, ReferencePattern, RuntimeRules, RuntimeState, Site, Sizes,
        StackFrame, StoredText, StringVisitor, Suspect, Thread, Value, Vocabulary, WhichThreads,
        is_index, may_tell_text, quoted, without_line,
    },
    leaks::{Accumulation, Accumulations, Field, Holder, LeakSearch},
    linked::links,
    owners::{Ownership, owners},
    paths::{AnnotatedPath, Hop, MergedPaths, PathGroup, PathTree, Role, fold},
    reach::{Reach, Reachability, garbage_note},
    storage::{Bits, Column, List, Progress, Texts, Workspace, prefetch, split},
    strings::{Copies, MASK, Strings},
};
