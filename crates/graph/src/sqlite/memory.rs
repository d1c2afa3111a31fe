//! A bound on what SQLite allocates for one query. It runs in this process, and its own bound is
//! for the whole process, so that one greedy query would make the store's writes fail.

#![expect(unsafe_code, reason = "SQLite takes an allocator only as functions of C")]

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

use rusqlite::ffi;

/// SQLite's own allocator, which does the work.
struct Usual {
    allocate: unsafe extern "C" fn(c_int) -> *mut c_void,
    resize: unsafe extern "C" fn(*mut c_void, c_int) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void),
    size: unsafe extern "C" fn(*mut c_void) -> c_int,
}

static USUAL: OnceLock<Usual> = OnceLock::new();

thread_local! {
    /// The bytes that this thread may still take, while it runs a caller's query.
    static ROOM: Cell<Option<i64>> = const { Cell::new(None) };
}

/// Says whether there is room. `bytes` is asked only on a thread that has a bound.
fn take(bytes: impl FnOnce() -> c_int) -> bool {
    let Some(left) = ROOM.get().map(|room| room - i64::from(bytes())) else { return true };
    ROOM.set(Some(left).filter(|left| *left >= 0).or(ROOM.get()));
    left >= 0
}

unsafe extern "C" fn allocate(bytes: c_int) -> *mut c_void {
    match USUAL.get() {
        // SAFETY: SQLite's own function gets the argument that SQLite gave.
        Some(usual) if take(|| bytes) => unsafe { (usual.allocate)(bytes) },
        _ => null_mut(),
    }
}

unsafe extern "C" fn resize(block: *mut c_void, bytes: c_int) -> *mut c_void {
    let Some(usual) = USUAL.get() else { return null_mut() };
    // SAFETY: SQLite passes only a live block, which its own functions have made.
    unsafe {
        if take(|| bytes - (usual.size)(block)) { (usual.resize)(block, bytes) } else { null_mut() }
    }
}

unsafe extern "C" fn free(block: *mut c_void) {
    let Some(usual) = USUAL.get() else { return };
    // SAFETY: as above, and the block is measured before it is freed.
    unsafe {
        take(|| -(usual.size)(block));
        (usual.free)(block);
    }
}

/// To be called before the process has a second thread or has used SQLite.
pub fn meter_sqlite() {
    // SAFETY: all zeroes are valid for a struct of optional functions and a pointer, and both
    // options take a pointer to one, which SQLite copies. It refuses them once it is in use.
    unsafe {
        let mut methods: ffi::sqlite3_mem_methods = std::mem::zeroed();
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_GETMALLOC, &raw mut methods);
        let usual = || {
            let ffi::sqlite3_mem_methods { xMalloc, xRealloc, xFree, xSize, .. } = methods;
            Some(Usual { allocate: xMalloc?, resize: xRealloc?, free: xFree?, size: xSize? })
        };
        if usual().is_some_and(|usual| USUAL.set(usual).is_ok()) {
            methods.xMalloc = Some(allocate);
            methods.xRealloc = Some(resize);
            methods.xFree = Some(free);
            ffi::sqlite3_config(ffi::SQLITE_CONFIG_MALLOC, &raw const methods);
        }
    }
}

/// Within `work`, SQLite runs out of memory at `bytes`. `None` if it cannot be made to.
pub fn bounded<T>(bytes: usize, work: impl FnOnce() -> T) -> Option<T> {
    USUAL.get()?;
    ROOM.set(Some(bytes.try_into().unwrap_or(i64::MAX / 2)));
    let outcome = work();
    ROOM.set(None);
    Some(outcome)
}
