/* An object's strong references. An ephemeron's value is not one, since it depends on its key. */

#ifndef TENURE_EDGES_H
#define TENURE_EDGES_H

#include "internal.h"

typedef void (*EdgeVisitor)(GCObject *target, void *context);

/* Inlined with their visitor: these run for every object that dies. */
#define edge_function static inline __attribute__((always_inline)) void

edge_function visit_object(const void *target, EdgeVisitor visit, void *context) {
  if (target != NULL) visit((GCObject *)target, context);
}

edge_function visit_value(const TValue *value, bool weak, EdgeVisitor visit, void *context) {
  if (weak ? ttisstring(value) : iscollectable(value)) visit(gcvalue(value), context);
}

static inline bool is_ephemeron(const Table *t, const Node *node) {
  TValue key = key_of(node);
  return tenure_head(t)->weak == TENURE_WEAK_KEYS && !isempty(gval(node)) && is_clearable(&key);
}

edge_function table_edges(Table *t, EdgeVisitor visit, void *context) {
  int weak = tenure_head(t)->weak;
  visit_object(t->metatable, visit, context);
  for (unsigned i = 0, size = luaH_realasize(t); i < size; i++)
    visit_value(&t->array[i], weak & TENURE_WEAK_VALUES, visit, context);
  each_node(node, t) {
    if (isempty(gval(node)) || is_ephemeron(t, node)) continue;
    TValue key = key_of(node);
    visit_value(&key, weak & TENURE_WEAK_KEYS, visit, context);
    visit_value(gval(node), weak & TENURE_WEAK_VALUES, visit, context);
  }
}

edge_function prototype_edges(const Proto *p, EdgeVisitor visit, void *context) {
  visit_object(p->source, visit, context);
  for (int i = 0; i < p->sizek; i++) visit_value(&p->k[i], false, visit, context);
  for (int i = 0; i < p->sizep; i++) visit_object(p->p[i], visit, context);
  for (int i = 0; i < p->sizeupvalues; i++) visit_object(p->upvalues[i].name, visit, context);
  for (int i = 0; i < p->sizelocvars; i++) visit_object(p->locvars[i].varname, visit, context);
}

edge_function thread_edges(const lua_State *L, EdgeVisitor visit, void *context) {
  if (L->stack.p == NULL) return;
  for (StkId slot = L->stack.p; slot < L->top.p; slot++)
    visit_value(s2v(slot), false, visit, context);
  for (UpVal *upvalue = L->openupval; upvalue; upvalue = upvalue->u.open.next)
    visit_object(upvalue, visit, context);
}

edge_function each_edge(GCObject *o, EdgeVisitor visit, void *context) {
  switch (o->tt) {
  case LUA_VTABLE: table_edges(gco2t(o), visit, context); break;
  case LUA_VPROTO: prototype_edges(gco2p(o), visit, context); break;
  case LUA_VTHREAD: thread_edges(gco2th(o), visit, context); break;
  case LUA_VUPVAL: visit_value(gco2upv(o)->v.p, false, visit, context); break;
  case LUA_VLCL:
    visit_object(gco2lcl(o)->p, visit, context);
    for (int i = 0; i < gco2lcl(o)->nupvalues; i++)
      visit_object(gco2lcl(o)->upvals[i], visit, context);
    break;
  case LUA_VCCL:
    for (int i = 0; i < gco2ccl(o)->nupvalues; i++)
      visit_value(&gco2ccl(o)->upvalue[i], false, visit, context);
    break;
  case LUA_VUSERDATA:
    visit_object(gco2u(o)->metatable, visit, context);
    for (int i = 0; i < gco2u(o)->nuvalue; i++)
      visit_value(&gco2u(o)->uv[i].uv, false, visit, context);
    break;
  }
}

#endif
