use std::sync::{Mutex, MutexGuard, PoisonError};

/// One thread's panic must not keep the others from letting their programs go.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
