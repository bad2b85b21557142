//! Gets our preload into a `node` that was started with options of its own.
//!
//! It runs as the library is loaded, before Node's `main`. In any other program it does nothing.

use alloc::vec::Vec;

use crate::node_options::{self, Route};
use crate::sys;

#[used]
#[cfg_attr(panic = "abort", unsafe(link_section = ".init_array"))]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    let mut buffer = [0; 1024];
    if let Some(executable) = sys::executable(&mut buffer).filter(|path| is_node(path)) {
        crate::arenas::share_if_limited();
        amend(executable);
    }
}

fn is_node(path: &[u8]) -> bool {
    let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    let version = name.strip_prefix(b"nodejs").or(name.strip_prefix(b"node"));
    version.is_some_and(|version| version.iter().all(|byte| b"0123456789.-".contains(byte)))
}

#[inline(never)]
fn amend(executable: &[u8]) -> Option<()> {
    // Ours as the preload knows to take them out again, and as they are inherited.
    let added = sys::variable(c"TENURE_NODE_ADDED")?;
    let ours = [added, sys::variable(c"TENURE_NODE_OPTIONS").unwrap_or(added)];
    let preload = added.split(|&byte| byte == b' ').nth(1)?;
    let options = sys::variable(c"NODE_OPTIONS");
    let theirs = options.and_then(|all| node_options::without(all, &ours)).map(|own| own.concat());
    // Only glibc would pass them to `on_load`.
    let line = sys::read(b"/proc/self/cmdline")?;
    let words: Vec<_> = line.strip_suffix(&[0])?.split(|&byte| byte == 0).collect();

    let has_preload = |text: &[u8]| text.windows(preload.len()).any(|part| part == preload);
    let read = |path: &[u8]| sys::is_regular(path).then(|| sys::read(path))?;
    match node_options::route(&words, theirs.as_deref(), read) {
        Route::Closed => sys::set_variable(c"NODE_OPTIONS", theirs.as_deref()),
        Route::CommandLine => {
            sys::set_variable(c"NODE_OPTIONS", None);
            if !has_preload(&line) {
                let (name, arguments) = line.split_at_checked(words.first()?.len() + 1)?;
                let added: Vec<_> = node_options::unquoted(added).collect();
                sys::execute(executable, &[name, &added, arguments].concat());
            }
        }
        Route::Variable if options.is_some_and(has_preload) => {}
        Route::Variable => {
            let both = theirs.map(|theirs| [added, b" ", &theirs].concat());
            sys::set_variable(c"NODE_OPTIONS", Some(both.as_deref().unwrap_or(added)));
        }
    }
    Some(())
}
