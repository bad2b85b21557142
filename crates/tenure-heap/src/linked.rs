//! Recognises linked structures: lists, trees and chains of any kind of object.
//!
//! No runtime marks them. One shows itself on a walk, along a path or down the dominator tree, as a
//! step that keeps coming back. The caller supplies the walk, says which steps are alike, and decides
//! how many links convince it, since a wrong guess costs each report something different.

use std::ops::Range;

/// The most objects that one link is made of, as a promise and its reaction are two.
pub const MAX_LINK_LENGTH: usize = 6;

/// The steps of `walk` for which `is_link` holds, until `link_length` in a row pass without one.
pub fn links<T>(
    mut walk: impl Iterator<Item = T>,
    link_length: usize,
    is_link: impl Fn(&T) -> bool,
) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || walk.by_ref().take(link_length).find(&is_link)).fuse()
}

/// The run of steps around `at` that each come back exactly one link later. It is empty if that one
/// does not. This is stricter than [`links`], for a caller that takes one link to stand for all.
pub fn repeating<T: PartialEq>(steps: &[T], at: usize, link_length: usize) -> Range<usize> {
    let repeats = |&at: &usize| steps.get(at + link_length).is_some_and(|next| *next == steps[at]);
    match (0..=at).rev().take_while(repeats).last() {
        Some(first) => first..at + (at..).take_while(repeats).count(),
        None => at..at,
    }
}
