/*
** Which strings are the program's own, and so may name a class, a function or a key in what people
** share: the constants and variables of chunks that came from files or the command line, and the
** names that C libraries register. The tracker keeps them after their chunks have been collected.
*/

#include <errno.h>
#include <sys/stat.h>

#include "names/names.h"

#include "lctype.h"

bool tenure_is_identifier(const char *text) {
  if (!lislalpha((unsigned char)*text)) return false;
  while (lislalnum((unsigned char)*text) || *text == '.') text++;
  return *text == '\0';
}

static void declare_name(Tracker *tracker, const TString *name) {
  if (name != NULL) tracker_code_name(tracker, getstr(name));
}

/* A lone letter is a name only where the code uses it as one, or a trie would spell its words. */
static void declare_constant(Tracker *tracker, const TString *string) {
  const char *text = getstr(string);
  if (tsslen(string) > 1 && tenure_is_identifier(text))
    tracker_code_name(tracker, text);
  else if (string->tt == LUA_VSHRSTR)
    tracker_literal(tracker, text);
}

/* The constant that an instruction uses as a field's name, or -1. */
static int field_of(Instruction i) {
  switch (GET_OPCODE(i)) {
  case OP_GETTABUP:
  case OP_GETFIELD: return GETARG_C(i);
  case OP_SELF: return GETARG_k(i) ? GETARG_C(i) : -1;
  case OP_SETTABUP:
  case OP_SETFIELD: return GETARG_B(i);
  default: return -1;
  }
}

/* The compiler limits how deeply functions nest. */
static void declare_function(Tracker *tracker, const Proto *p) {
  tenure_head(p)->in_program = true;
  for (int i = 0; i < p->sizek; i++)
    if (ttisstring(&p->k[i])) declare_constant(tracker, tsvalue(&p->k[i]));
  for (int pc = 0; pc < p->sizecode; pc++) {
    int field = field_of(p->code[pc]);
    if (field < 0 || field >= p->sizek || !ttisstring(&p->k[field])) continue;
    const TString *name = tsvalue(&p->k[field]);
    if (tsslen(name) == 1 && tenure_is_identifier(getstr(name))) declare_name(tracker, name);
  }
  for (int i = 0; i < p->sizelocvars; i++) declare_name(tracker, p->locvars[i].varname);
  for (int i = 0; i < p->sizeupvalues; i++) declare_name(tracker, p->upvalues[i].name);
  for (int i = 0; i < p->sizep; i++) declare_function(tracker, p->p[i]);
}

int tenure_program_loaded(lua_State *L, int status) {
  Tracker *tracker = tenure_heap(L)->tracker;
  if (tracker != NULL && status == LUA_OK) declare_function(tracker, getproto(s2v(L->top.p - 1)));
  return status;
}

static bool file_holds(const char *path, const char *text, size_t size) {
  struct stat about;
  if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || (size_t)about.st_size != size)
    return false;
  FILE *file = fopen(path, "rb");
  if (file == NULL) return false;
  size_t same = 0;
  while (same < size && getc(file) == (unsigned char)text[same]) same++;
  fclose(file);
  return same == size;
}

/* A module loader of the program's own reads a file, and gives `load` its text and its name. */
int tenure_text_loaded(lua_State *L, int status, const char *text, size_t size, const char *name) {
  if (tenure_heap(L)->tracker == NULL || name == NULL || name[0] != '@') return status;
  int error = errno;
  if (file_holds(name + 1, text, size)) tenure_program_loaded(L, status);
  errno = error;
  return status;
}

void tenure_registered(lua_State *L, const char *name) {
  if (tenure_heap(L)->tracker != NULL) tracker_code_name(tenure_heap(L)->tracker, name);
}

static void declare_string(GCObject *o, void *tracker) {
  if (o->tt == LUA_VSHRSTR) declare_constant(tracker, gco2ts(o));
}

void tenure_libraries_opened(lua_State *L) {
  if (tenure_heap(L)->tracker) tenure_each_object(G(L), declare_string, tenure_heap(L)->tracker);
}
