//! The host functions that `api.lua` needs, for the stores that only the C API can make.

use std::ffi::{c_char, c_int, c_void};

type State = *mut c_void;
type Function = unsafe extern "C" fn(State) -> c_int;

const FIRST_UPVALUE: c_int = -1_001_001;

unsafe extern "C" {
    fn lua_copy(state: State, from: c_int, to: c_int);
    fn lua_newuserdatauv(state: State, size: usize, values: c_int) -> *mut c_void;
    fn lua_pushcclosure(state: State, function: Function, upvalues: c_int);
    fn lua_pushstring(state: State, text: *const c_char) -> *const c_char;
    fn lua_pushvalue(state: State, index: c_int);
    fn lua_rawseti(state: State, index: c_int, key: i64);
    fn lua_setglobal(state: State, name: *const c_char);
    fn lua_tothread(state: State, index: c_int) -> State;
    fn lua_xmove(from: State, to: State, count: c_int);
}

/// Defines C functions with the given bodies and numbers of results.
macro_rules! functions {
    ($($visibility:vis $name:ident($state:ident) -> $results:literal $body:block)*) => {$(
        $visibility unsafe extern "C" fn $name($state: State) -> c_int {
            // SAFETY: Lua passes a valid state, and `api.lua` the arguments that each expects.
            unsafe { $body };
            $results
        }
    )*};
}

functions! {
    newbox(state) -> 1 { lua_newuserdatauv(state, 8, 2); }
    newcell(state) -> 1 { lua_pushcclosure(state, swap, 1) }
    swap(state) -> 1 {
        lua_pushvalue(state, FIRST_UPVALUE);
        lua_copy(state, 1, FIRST_UPVALUE);
    }
    rawset1(state) -> 0 { lua_rawseti(state, 1, 1) }
    literal(state) -> 0 { lua_pushstring(state, c"found in the cache of C strings".as_ptr()); }
    shuttle(state) -> 1 {
        let other = lua_tothread(state, 1);
        lua_xmove(state, other, 1);
        lua_newuserdatauv(state, 8, 0);
        lua_xmove(other, state, 1);
    }
    pub register(state) -> 0 {
        let all: [(_, Function); 5] = [
            (c"newbox", newbox),
            (c"newcell", newcell),
            (c"rawset1", rawset1),
            (c"literal", literal),
            (c"shuttle", shuttle),
        ];
        for (name, function) in all {
            lua_pushcclosure(state, function, 0);
            lua_setglobal(state, name.as_ptr());
        }
    }
}
