/*
** Reads ahead in the bytecode to see where a new table or function is put.
**
**     local cache = {}              cache
**     function Queue:push() end     Queue.push
**     list[i] = { id = 1, at = 2 }  {id, at}
*/

#include "names/names.h"

/* Far enough for any constructor but a large literal, which keeps the names of its first fields. */
#define MAX_INSTRUCTIONS 2000
#define MAX_FIELDS 3

static const char *constant(const Proto *p, int index) {
  if (index >= p->sizek || !ttisstring(&p->k[index])) return NULL;
  const char *text = getstr(tsvalue(&p->k[index]));
  return tenure_is_identifier(text) ? text : NULL;
}

static const char *upvalue(const Proto *p, int index) {
  return index < p->sizeupvalues && p->upvalues[index].name ? getstr(p->upvalues[index].name)
                                                            : NULL;
}

/* The name of the table in `reg`, into which the function made at `pc` goes. */
static const char *owner(const Proto *p, int pc, int reg) {
  const char *local = luaF_getlocalname(p, reg + 1, pc);
  if (local != NULL || pc == 0 || GETARG_A(p->code[pc - 1]) != reg) return local;
  Instruction load = p->code[pc - 1];
  switch (GET_OPCODE(load)) {
  case OP_GETUPVAL: return upvalue(p, GETARG_B(load));
  case OP_GETTABUP:
  case OP_GETFIELD: return constant(p, GETARG_C(load));
  default: return NULL;
  }
}

static bool stores(Instruction i, int reg) {
  switch (GET_OPCODE(i)) {
  case OP_SETFIELD:
  case OP_SETTABUP:
  case OP_SETTABLE:
  case OP_SETI: return !GETARG_k(i) && GETARG_C(i) == reg;
  case OP_SETUPVAL: return GETARG_A(i) == reg;
  case OP_MOVE: return GETARG_B(i) == reg && GETARG_A(i) < reg;
  default: return false;
  }
}

static const char *destination(const Proto *p, int pc) {
  Instruction i = p->code[pc];
  switch (GET_OPCODE(i)) {
  case OP_SETFIELD:
  case OP_SETTABUP: return constant(p, GETARG_B(i));
  case OP_SETUPVAL: return upvalue(p, GETARG_B(i));
  case OP_MOVE: return luaF_getlocalname(p, GETARG_A(i) + 1, pc);
  default: return NULL;
  }
}

/* Whether the value in `reg` has been passed on, or its register reused. */
static bool ends(Instruction i, int reg) {
  OpCode op = GET_OPCODE(i);
  if (op == OP_SETLIST) return GETARG_A(i) < reg;
  return op == OP_RETURN || op == OP_RETURN0 || op == OP_RETURN1 ||
         (testAMode(op) && GETARG_A(i) <= reg);
}

static void append(char *label, const char *before, const char *text) {
  size_t used = strlen(label);
  snprintf(label + used, TENURE_LABEL_BYTES - used, "%s%s", before, text);
}

void tenure_label(const Proto *p, int made_at, char label[TENURE_LABEL_BYTES]) {
  OpCode making = GET_OPCODE(p->code[made_at]);
  int reg = GETARG_A(p->code[made_at]), fields = 0;
  const char *name = NULL, *prefix = NULL;
  label[0] = '\0';
  if (making != OP_NEWTABLE && making != OP_CLOSURE) return;

  for (int pc = made_at + 1; pc < p->sizecode && pc < made_at + MAX_INSTRUCTIONS; pc++) {
    Instruction i = p->code[pc];
    if ((name = luaF_getlocalname(p, reg + 1, pc)) != NULL || ends(i, reg)) {
      if (name == NULL && stores(i, reg)) name = destination(p, pc);
      break;
    }
    if (stores(i, reg)) {
      name = destination(p, pc);
      if (making == OP_CLOSURE && GET_OPCODE(i) == OP_SETFIELD)
        prefix = owner(p, made_at, GETARG_A(i));
      break;
    }
    bool own_field = GET_OPCODE(i) == OP_SETFIELD && GETARG_A(i) == reg;
    if (own_field && constant(p, GETARG_B(i)) && fields++ <= MAX_FIELDS)
      append(label, fields > 1 ? ", " : "{", fields > MAX_FIELDS ? "…" : constant(p, GETARG_B(i)));
  }

  /* The loop variables of `for` are named in parentheses. */
  if (name != NULL && name[0] != '(')
    snprintf(label, TENURE_LABEL_BYTES, "%s%s%s", prefix ? prefix : "", prefix ? "." : "", name);
  else if (fields > 0)
    append(label, "", "}");
}
