//! Puts the agent on the command line of any `java`.
//!
//! The usual way, `JAVA_TOOL_OPTIONS`, makes each JVM print a line, which changes the program's
//! output and breaks scripts that read `java -version`. In any other program nothing here runs.

use core::ffi::{c_char, c_int, c_void};

type Word = *const c_char;
type Words = *const Word;

/// `RTLD_NEXT`.
const NEXT_LIBRARY: *const c_void = usize::MAX as _;
const READABLE: c_int = 4;

#[link(name = "c")]
unsafe extern "C" {
    fn dlsym(library: *const c_void, name: Word) -> Option<Launch>;
    fn getenv(name: Word) -> Word;
    fn access(path: Word, mode: c_int) -> c_int;
    fn strcmp(one: Word, other: Word) -> c_int;
    fn calloc(count: usize, size: usize) -> *mut Word;
}

/// Takes the parameters that are only passed on, so that they are spelt once.
macro_rules! launch {
    ($($name:ident: $ty:ty),*; $is_tool:ident) => {
        type Launch = unsafe extern "C" fn(c_int, Words, $($ty),*) -> c_int;

        /// Stands in front of the function that is all of `java`'s `main`.
        ///
        /// # Safety
        /// The arguments are those of the JDK's function.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn JLI_Launch(count: c_int, words: Words, $($name: $ty),*) -> c_int {
            // SAFETY: Only a program that is linked with the real one calls it, with C's arguments.
            unsafe {
                let Some(launch) = dlsym(NEXT_LIBRARY, c"JLI_Launch".as_ptr()) else { return 1 };
                // Tools such as `javac` are left alone.
                let longer = if $is_tool == 0 { with_agent(count as usize, words) } else { None };
                let (count, words) = longer.map_or((count, words), |longer| (count + 1, longer));
                launch(count, words, $($name),*)
            }
        }
    };
}

// They are the same from Java 7 to 25.
launch!(
    built_in_count: c_int, built_in: Words, path_count: c_int, path: Words,
    full_version: Word, version: Word, program: Word, launcher: Word,
    is_tool: u8, wildcards: u8, windowed: u8, ergonomics: c_int;
    is_tool
);

unsafe fn with_agent(count: usize, words: Words) -> Option<Words> {
    // SAFETY: There are `count` words, and `longer` has room for one more and the null at the end.
    unsafe {
        let agent = getenv(c"TENURE_JVM_AGENT".as_ptr());
        let option = getenv(c"TENURE_JVM_OPTION".as_ptr());
        // A JVM does not start if its agent is missing.
        if count == 0 || agent.is_null() || option.is_null() || access(agent, READABLE) != 0 {
            return None;
        }
        // Alone, `java` prints its usage. It may also start itself again, with what we gave it.
        if count == 1 || (1..count).any(|word| strcmp(*words.add(word), option) == 0) {
            return None;
        }
        let longer = calloc(count + 2, size_of::<Word>());
        if longer.is_null() {
            return None;
        }
        (*longer, *longer.add(1)) = (*words, option);
        longer.add(2).copy_from_nonoverlapping(words.add(1), count - 1);
        Some(longer)
    }
}
