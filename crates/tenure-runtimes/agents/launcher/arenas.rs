//! glibc sets aside 64 MB of address space for each thread that allocates, until none is left.
//!
//! Under `ulimit -v`, one arena for all threads gives back more than our agent takes.
#![allow(unsafe_code)]

#[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
pub fn share_if_limited() {
    use core::ffi::c_int;

    const ADDRESS_SPACE: c_int = 9;
    const ARENA_MAX: c_int = -8;
    unsafe extern "C" {
        safe fn getrlimit(resource: c_int, limits: &mut [u64; 2]) -> c_int;
        safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
    }

    let mut limits = [u64::MAX; 2];
    if getrlimit(ADDRESS_SPACE, &mut limits) == 0 && limits[0] != u64::MAX {
        mallopt(ARENA_MAX, 1);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64")))]
pub fn share_if_limited() {}
