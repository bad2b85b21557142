//! Lua's hot, small functions that compilers leave as calls. Inlining them pays for part of the hooks.

use crate::edits::{Edit, edit};

const fn inline(definition: &'static str) -> Edit {
    edit(definition, definition, "inline __attribute__((always_inline)) $")
}

/// For one that Lua declares inline already.
const fn insist(definition: &'static str) -> Edit {
    edit(definition, definition, "__attribute__((always_inline)) $")
}

pub const ALL: &[(&str, &[Edit])] = &[
    ("lapi.c", &[inline("static TValue *index2value (")]),
    (
        "ldo.c",
        &[
            insist("l_sinline void moveresults ("),
            inline("void luaD_poscall ("),
            insist("l_sinline CallInfo *prepCallInfo ("),
            insist("l_sinline int precallC ("),
            inline("int luaD_pretailcall ("),
            inline("CallInfo *luaD_precall ("),
            insist("l_sinline void ccall ("),
        ],
    ),
    (
        "lmem.c",
        &[
            inline("void luaM_free_ ("),
            inline("void *luaM_realloc_ ("),
            inline("void *luaM_malloc_ ("),
        ],
    ),
    (
        "lstrlib.c",
        &[
            inline("static const char *classend ("),
            inline("static int matchbracketclass ("),
            inline("static int singlematch ("),
        ],
    ),
    (
        "ltable.c",
        &[
            inline("static Node *mainpositionTV ("),
            inline("static int equalkey ("),
            inline("static const TValue *getgeneric ("),
            inline("const TValue *luaH_getint ("),
            inline("const TValue *luaH_getshortstr ("),
            inline("const TValue *luaH_getstr ("),
            inline("const TValue *luaH_get ("),
            inline("void luaH_finishset ("),
            inline("lua_Unsigned luaH_getn ("),
        ],
    ),
];
