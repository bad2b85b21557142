//! Where each hook of `c/hooks/hooks.h` goes in Lua's sources.
//!
//! Lua's own write barriers are of no use here: they run after the store, when the old value is
//! gone, and only if the new value is collectable.

use crate::edits::{Edit, edit};

pub const ALL: &[(&str, &[Edit])] = &[
    ("lapi.c", API),
    ("lauxlib.c", AUXILIARY_LIBRARY),
    ("ldebug.c", DEBUG),
    ("ldo.c", CALLS),
    ("ldo.h", STACK_CHECKS),
    ("lfunc.c", FUNCTIONS),
    ("lgc.c", COLLECTOR),
    ("lgc.h", BARRIER),
    ("lmem.c", BLOCKS),
    ("loslib.c", OS_LIBRARY),
    ("lstate.c", THREADS),
    ("lstate.h", INCLUDE),
    ("lstring.c", STRINGS),
    ("ltable.c", TABLES),
    ("ltm.c", METAMETHODS),
    ("ltm.h", FAST_METAMETHODS),
    ("lvm.c", INTERPRETER),
    ("lvm.h", FAST_STORES),
];

#[rustfmt::skip]
const INCLUDE: &[Edit] = &[
    edit("int luaE_resetthread", ";\n\n", ";\n#include \"hooks/hooks.h\"\n"),
];

#[rustfmt::skip]
const COLLECTOR: &[Edit] = &[
    edit("GCObject *luaC_newobjdt (", "luaM_newobject(L, novariant(tt), sz)", "tenure_allocate(L, tt, sz)"),
    edit("GCObject *luaC_newobjdt (", "o->next = g->allgc;", "tenure_born(L, o, sz); $"),
    edit("static void freeupval (", "luaM_free(L, uv)", "tenure_release(L, LUA_VUPVAL, uv, sizeof(*uv))"),
    edit("static void freeobj (", "switch", "tenure_freeing(L, o); $"),
    edit("luaM_freemem(L, cl, sizeL", "luaM_freemem(L,", "tenure_release(L, LUA_VLCL,"),
    edit("luaM_freemem(L, cl, sizeC", "luaM_freemem(L,", "tenure_release(L, LUA_VCCL,"),
    edit("luaM_freemem(L, o, sizeudata", "luaM_freemem(L,", "tenure_release(L, LUA_VUSERDATA,"),
    edit("luaM_freemem(L, ts, sizelstring(ts->shr", "luaM_freemem(L,", "tenure_release(L, LUA_VSHRSTR,"),
    edit("luaM_freemem(L, ts, sizelstring(ts->u.", "luaM_freemem(L,", "tenure_release(L, LUA_VLNGSTR,"),
    edit("static void restartcollection (", "markmt(g);", "$ tenure_marking_began(g);"),
    edit("static void incstep (", "if (g->gcstate == GCSpause)", "tenure_step_ended(L); $"),
    edit("static lu_mem atomic (lua_State *L) {", "clearbyvalues(", "tenure_marking_ended(L); $"),
    edit("static void finishgencycle (", "checkSizes(L, g);", "$ tenure_swept(L);"),
    edit("case GCSswpend:", "checkSizes(L, g);", "$ tenure_swept(L);"),
    edit("static void clearbykeys (", "setempty(gval(n));", "{ tenure_trace_cleared(g, h, n); $ }"),
    edit("static void clearbyvalues (", "setempty(gval(n));", "{ tenure_trace_cleared(g, h, n); $ }"),
    edit("static void GCTM (", "tm = luaT_gettmbyobj", "tenure_finalizing(L, gcvalue(&v)); $"),
];

#[rustfmt::skip]
const BLOCKS: &[Edit] = &[
    edit("#define callfrealloc(", "(*g->frealloc)(g->ud,", "tenure_reallocate(g,"),
];

#[rustfmt::skip]
const BARRIER: &[Edit] = &[
    edit("#define luaC_objbarrier(L,p,o)", " (  \\", " (tenure_linked(L, p, o), \\"),
];

#[rustfmt::skip]
const THREADS: &[Edit] = &[
    edit("lua_State *lua_newstate (", "(*f)(ud, NULL, LUA_TTHREAD, sizeof(LG))", "tenure_allocate_state(f, ud, sizeof(LG))"),
    edit("lua_State *lua_newstate (", "if (luaD_rawrunprotected", "tenure_opened(L, sizeof(LG)); $"),
    edit("static void close_state (", "(*g->frealloc)(g->ud, fromstate(L), sizeof(LG), 0)", "tenure_release_state(L, fromstate(L), sizeof(LG))"),
    edit("void luaE_freethread (", "luaM_free(L, l)", "tenure_release(L, LUA_VTHREAD, l, sizeof(*l))"),
    edit("static void stack_init (", "L1->ci = ci;", "$ tenure_stack_moved(L1);"),
    edit("CallInfo *luaE_extendCI (", "L->nci++;", "$ tenure_frames_changed(L, 1);"),
    edit("void luaE_shrinkCI (", "L->nci--;", "$ tenure_frames_changed(L, -1);"),
];

#[rustfmt::skip]
const CALLS: &[Edit] = &[
    edit("l_noret luaD_throw (", "if (L->errorJmp)", "tenure_throwing(L, errcode, L->errorJmp && L->errorJmp->previous && !L->errorJmp->previous->previous); $"),
    edit("int luaD_reallocstack (", "L->stack_last.p = L->stack.p + newsize;", "$ tenure_stack_moved(L);"),
    edit("int luaD_pretailcall (", "ci->callstatus |= CIST_TAIL;", "$ tenure_frame_replaced(ci);"),
    edit("int lua_resume (", "luai_userstateresume(L, nargs);", "$ lua_State *resumer = tenure_heap(L)->running; tenure_heap(L)->running = L;"),
    edit("int lua_resume (", "status = precover(L, status);", "$ tenure_heap(L)->running = resumer;"),
    edit("int luaD_protectedparser (", "status = luaD_pcall", "size_t first = tenure_loading(L); $"),
    edit("int luaD_protectedparser (", "decnny(L);", "$ tenure_loaded(L, first);"),
];

#[rustfmt::skip]
const STACK_CHECKS: &[Edit] = &[
    edit("#define luaD_checkstackaux(", "if (l_unlikely(", "$tenure_reserve(L, n) && "),
];

#[rustfmt::skip]
const FUNCTIONS: &[Edit] = &[
    edit("static UpVal *newupval (", "*prev = uv;", "$ tenure_upvalue_opened(L, uv);"),
    edit("void luaF_closeupval (", "luaF_unlinkupval(uv);", "$ tenure_upvalue_closed(L, uv);"),
    edit("void luaF_freeproto (", "luaM_free(L, f)", "tenure_release(L, LUA_VPROTO, f, sizeof(*f))"),
];

#[rustfmt::skip]
const STRINGS: &[Edit] = &[
    edit("static TString *internshrstr (", "return ts;", "return tenure_found(L, ts);"),
    edit("TString *luaS_new (", "return p[j];", "return tenure_found(L, p[j]);"),
];

#[rustfmt::skip]
const TABLES: &[Edit] = &[
    edit("void luaH_resize (", "reinsert(L, &newt, t);", "tenure_heap(L)->rehashing = true; $ tenure_heap(L)->rehashing = false; tenure_table_resized(L, t);"),
    edit("void luaH_resize (", "luaH_setint(L, t, i + 1, &t->array[i]);", "{ tenure_heap(L)->rehashing = true; $ tenure_heap(L)->rehashing = false; }"),
    edit("  setnodekey(L, mp, key);", "setobj2t(", "tenure_fill(L, t, gval(mp), value); $"),
    edit("void luaH_finishset (", "setobj2t(L, cast(TValue *, slot), value);", "{ tenure_fill(L, t, slot, value); $ }"),
    edit("void luaH_setint (", "setobj2t(L, cast(TValue *, p), value);", "{ tenure_fill(L, t, p, value); $ }"),
    edit("void luaH_free (", "luaM_free(L, t)", "tenure_release(L, LUA_VTABLE, t, sizeof(*t))"),
    edit("void luaH_finishset (", "if (isabstkey(slot))", "tenure_set(L, t, key, slot, value); $"),
    edit("void luaH_setint (", "if (isabstkey(p))", "{ if (!isempty(p)) tenure_overwrite(L, t, p, value); } $"),
];

#[rustfmt::skip]
const METAMETHODS: &[Edit] = &[
    edit("const TValue *luaT_gettmbyobj (", "luaH_getshortstr(mt, G(L)->tmname[event])", "tenure_read(L, mt, $)"),
];

#[rustfmt::skip]
const FAST_METAMETHODS: &[Edit] = &[
    edit("#define fasttm(", "gfasttm(G(l), et, e)", "tenure_metamethod(l, et, $)"),
];

#[rustfmt::skip]
const FAST_STORES: &[Edit] = &[
    edit("#define luaV_finishfastset(", "setobj2t(", "tenure_overwrite(L, hvalue(t), slot, v); $"),
];

const READ: &str = "setobj2s(L, ra, slot);";
const READ_FROM_RB: &str = "tenure_read(L, hvalue(rb), slot); $";

#[rustfmt::skip]
const INTERPRETER: &[Edit] = &[
    edit("void luaV_finishget (", "setobj2s(L, val, slot);", "tenure_read(L, hvalue(t), slot); $"),
    edit("void luaV_finishset (", "setobj2t(", "tenure_overwrite(L, hvalue(t), slot, val); $"),
    edit("vmcase(OP_GETTABUP)", READ, "tenure_read(L, hvalue(upval), slot); $"),
    edit("vmcase(OP_GETTABLE)", READ, READ_FROM_RB),
    edit("vmcase(OP_GETI)", READ, READ_FROM_RB),
    edit("vmcase(OP_GETFIELD)", READ, READ_FROM_RB),
    edit("vmcase(OP_SELF)", READ, READ_FROM_RB),
    edit("vmcase(OP_SETUPVAL)", "setobj(", "tenure_set_upvalue(L, uv, s2v(ra)); $"),
    edit("vmcase(OP_SETLIST)", "setobj2t(", "tenure_set_list(L, h, &h->array[last - 1], val); $"),
    edit("static void pushclosure (", "ncl->p = p;", "$ tenure_linked(L, ncl, p);"),
    // Lua saves no position here, so the table would be charged to an earlier line. And both
    // instructions leave dead registers under `top`, where they would count as roots.
    edit("vmcase(OP_NEWTABLE)", "pc++;", "savepc(L); setnilvalue(s2v(ra)); $"),
    edit("vmcase(OP_CLOSURE)", "halfProtect(", "tenure_clear(ra, ci->top.p); $"),
    edit("vmcase(OP_TAILCALL)", "ci->func.p -= delta;", "tenure_returning(L, ci, pc, L->top.p); $"),
    edit("vmcase(OP_RETURN)", "savepc(ci);", "$ tenure_returning(L, ci, pc, ra + n);"),
    edit("vmcase(OP_RETURN0)", "if (", "tenure_returning(L, ci, pc, base); $"),
    edit("vmcase(OP_RETURN1)", "if (", "tenure_returning(L, ci, pc, RA(i) + 1); $"),
];

const PUSH_READ: &str = "tenure_read(L, hvalue(t), slot); $";

#[rustfmt::skip]
const API: &[Edit] = &[
    edit("int lua_checkstack (", "ci = L->ci;", "$ tenure_reserve(L, n);"),
    edit("void lua_xmove (", "lua_lock(to);", "$ tenure_touch(from);"),
    edit("void lua_copy (", "setobj(", "{ if (ispseudo(toidx)) tenure_set_captured(L, isupvalue(toidx) ? gcvalue(s2v(L->ci->func.p)) : NULL, to, fr); } $"),
    edit("void lua_pushcclosure (", "setobj2n(", "tenure_initialize(L, cl, &cl->upvalue[n], s2v(L->top.p + n)); $"),
    edit("int lua_load (", "setobj(", "tenure_initialize(L, f->upvals[0], f->upvals[0]->v.p, gt); $"),
    edit("int auxgetstr (", "setobj2s(", PUSH_READ),
    edit("void auxsetstr (", "if (luaV_fastget(", "{ if (ttislcf(s2v(L->top.p - 1)) || ttisCclosure(s2v(L->top.p - 1))) tenure_registered(L, k); } $"),
    edit("int lua_gettable (", "setobj2s(", PUSH_READ),
    edit("int lua_geti (", "setobj2s(", PUSH_READ),
    edit("int lua_rawget (", "luaH_get(t, s2v(L->top.p - 1))", "tenure_read(L, t, $)"),
    edit("int lua_rawgeti (", "luaH_getint(t, n)", "tenure_read(L, t, $)"),
    edit("int lua_rawgetp (", "luaH_get(t, &k)", "tenure_read(L, t, $)"),
    edit("int lua_next (", "api_incr_top(L);", "$ tenure_iterated(L, t);"),
    edit("int lua_setmetatable (", "switch", "tenure_set_metatable(L, obj, mt); $"),
    edit("int lua_setiuservalue (", "setobj(", "tenure_set_captured(L, gcvalue(o), &uvalue(o)->uv[n - 1].uv, s2v(L->top.p - 1)); $"),
    edit("char *lua_setupvalue (", "setobj(", "tenure_set_captured(L, owner, val, s2v(L->top.p)); $"),
    edit("void lua_upvaluejoin (", "*up1 = *up2;", "tenure_drop(L, *up1); $"),
];

#[rustfmt::skip]
const AUXILIARY_LIBRARY: &[Edit] = &[
    edit("int luaL_newmetatable (", "lua_pushstring(L, tname);", "{ extern void tenure_registered(lua_State *, const char *); tenure_registered(L, tname); } $"),
    edit("status = lua_load(L, getF", "return status;", "{ extern int tenure_program_loaded(lua_State *, int); return tenure_program_loaded(L, status); }"),
    edit("int luaL_loadbufferx (", "LoadS ls;", "extern int tenure_text_loaded(lua_State *, int, const char *, size_t, const char *); $"),
    edit("int luaL_loadbufferx (", "lua_load(L, getS, &ls, name, mode)", "tenure_text_loaded(L, $, buff, size, name)"),
    edit("static void *resizebox (", "void *temp", "{ extern void tenure_make_room(lua_State *, size_t, size_t); tenure_make_room(L, box->bsize, newsize); } $"),
];

#[rustfmt::skip]
const DEBUG: &[Edit] = &[
    edit("char *lua_setlocal (", "setobjs2s(", "tenure_set_slot(L, pos, s2v(L->top.p - 1)); $"),
];

#[rustfmt::skip]
const OS_LIBRARY: &[Edit] = &[
    edit("static int os_exit (", "if (lua_toboolean(L, 2))", "{ extern void tenure_exit(lua_State *, int, int); tenure_exit(L, status, lua_toboolean(L, 2)); } $"),
];
