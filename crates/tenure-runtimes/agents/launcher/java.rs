//! Puts the agent on the command line of any `java` that can run with it.
//!
//! The usual way, `JAVA_TOOL_OPTIONS`, makes each JVM print a line, which changes the program's
//! output and breaks scripts that read `java -version`. In any other program nothing here runs.
//!
//! Tenure decides. It is sent the process's id, and then texts that each end in a zero: the release,
//! the working folder, `JAVA_TOOL_OPTIONS`, `_JAVA_OPTIONS`, and the words. By now those include
//! `JDK_JAVA_OPTIONS` and any files of arguments. It answers with one byte, which is 1 for yes.

use core::ffi::{CStr, c_char, c_int, c_long, c_void};

type Word = *const c_char;
type Words = *const Word;

const AF_UNIX: u16 = 1;
const SOCK_STREAM: c_int = 1;
const SOL_SOCKET: c_int = 1;
/// `SO_RCVTIMEO` and `SO_SNDTIMEO`.
const TIMEOUTS: [c_int; 2] = [20, 21];
const TIMEOUT: [c_long; 2] = [10, 0];
const MSG_NOSIGNAL: c_int = 0x4000;
const SHUT_WR: c_int = 1;

#[repr(C)]
struct Address {
    family: u16,
    path: [u8; 108],
}

#[link(name = "c")]
unsafe extern "C" {
    fn getenv(name: Word) -> Word;
    fn getcwd(buffer: *mut c_char, size: usize) -> Word;
    fn getpid() -> c_int;
    fn strcmp(one: Word, other: Word) -> c_int;
    fn calloc(count: usize, size: usize) -> *mut Word;
    fn socket(domain: c_int, kind: c_int, protocol: c_int) -> c_int;
    fn setsockopt(fd: c_int, level: c_int, name: c_int, value: *const c_void, size: u32) -> c_int;
    fn connect(fd: c_int, address: *const c_void, size: u32) -> c_int;
    fn send(fd: c_int, bytes: *const c_void, size: usize, flags: c_int) -> isize;
    fn recv(fd: c_int, bytes: *mut c_void, size: usize, flags: c_int) -> isize;
    fn shutdown(fd: c_int, how: c_int) -> c_int;
    fn close(fd: c_int) -> c_int;
}

/// Takes the parameters that are only passed on, so that they are spelt once.
macro_rules! launch {
    ($($name:ident: $ty:ty),*; $is_tool:ident, $release:ident) => {
        type Launch = unsafe extern "C" fn(c_int, Words, $($ty),*) -> c_int;

        /// Stands in front of the function that is all of `java`'s `main`.
        ///
        /// # Safety
        /// The arguments are those of the JDK's function.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn JLI_Launch(count: c_int, words: Words, $($name: $ty),*) -> c_int {
            // SAFETY: Only a program that is linked with the real one calls it, with C's arguments.
            unsafe {
                let launch = crate::sys::next_symbol(c"JLI_Launch");
                let Some(launch) = core::mem::transmute::<*mut c_void, Option<Launch>>(launch) else {
                    return 1;
                };
                // Tools such as `javac` are left alone.
                let given = core::slice::from_raw_parts(words, count as usize);
                let amended = if $is_tool == 0 { amend(given, $release) } else { None };
                let (count, words) = amended.unwrap_or((count, words));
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
    is_tool, full_version
);

/// The words with the agent's option once, or without it if Tenure says no.
unsafe fn amend(words: &[Word], release: Word) -> Option<(c_int, Words)> {
    // SAFETY: The words end in zeros, and `amended` has room for one more and the null at the end.
    unsafe {
        let option = getenv(c"TENURE_JVM_OPTION".as_ptr());
        // Alone, `java` prints its usage.
        let (first, rest) = words.split_first().filter(|_| words.len() > 1 && !option.is_null())?;
        let ours = may_load_agent(words, release)?.then_some(&option);
        // It is there already if `java` is the command itself, or has started itself again.
        let theirs = rest.iter().filter(|&&word| strcmp(word, option) != 0);
        let (amended, mut count) = (calloc(words.len() + 2, size_of::<Word>()), 0);
        if amended.is_null() {
            return None;
        }
        for &word in [first].into_iter().chain(ours).chain(theirs) {
            *amended.add(count) = word;
            count += 1;
        }
        Some((count as c_int, amended))
    }
}

/// `None` if Tenure does not answer, in which case its agent may be gone too.
unsafe fn may_load_agent(words: &[Word], release: Word) -> Option<bool> {
    // SAFETY: Each text is null or ends in a zero, and each buffer has the size that is passed.
    unsafe {
        let text = |word: Word| if word.is_null() { c"" } else { CStr::from_ptr(word) };
        let variable = |name: &CStr| getenv(name.as_ptr());
        let mut address = Address { family: AF_UNIX, path: [0; 108] };
        let path = text(variable(c"TENURE_JVM_SOCKET")).to_bytes_with_nul();
        address.path.iter_mut().zip(path).for_each(|(to, from)| *to = *from);
        let mut folder = [0; 4096];
        let folder = getcwd(folder.as_mut_ptr(), folder.len());
        let about = [release, folder, variable(c"JAVA_TOOL_OPTIONS"), variable(c"_JAVA_OPTIONS")];

        let (fd, mut answer) = (socket(AF_UNIX.into(), SOCK_STREAM, 0), 0_u8);
        for name in TIMEOUTS {
            setsockopt(fd, SOL_SOCKET, name, TIMEOUT.as_ptr().cast(), size_of_val(&TIMEOUT) as u32);
        }
        let say = |bytes: &[u8]| {
            send(fd, bytes.as_ptr().cast(), bytes.len(), MSG_NOSIGNAL) == bytes.len() as isize
        };
        let answered = connect(fd, (&raw const address).cast(), size_of::<Address>() as u32) == 0
            && say(&getpid().to_ne_bytes())
            && about.iter().chain(words).all(|&word| say(text(word).to_bytes_with_nul()))
            && shutdown(fd, SHUT_WR) == 0
            && recv(fd, (&raw mut answer).cast(), 1, 0) == 1;
        close(fd);
        answered.then_some(answer == 1)
    }
}
