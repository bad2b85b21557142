/*
** The class that a metatable gives its users: its `__name`, else the name under which it is kept,
** else that of its `__index` table, else the place where it was made.
*/

#include <ctype.h>

#include "names/names.h"

/* A site that makes a metatable per object gains nothing from a thorough search, so gets few. */
#define EAGER_SEARCHES 8
#define MAX_INDEX_HOPS 4

typedef struct {
  const char *name;
  int score;
} Candidate;

/* These say that something is a metatable, but not of what. */
static bool says_nothing(const char *name) {
  static const char *const idle[] = {"mt",    "MT",    "meta",  "metatable", "self",  "cls",
                                     "class", "Class", "klass", "proto",     "super", "base"};
  for (size_t i = 0; i < sizeof idle / sizeof *idle; i++)
    if (strcmp(name, idle[i]) == 0) return true;
  return strlen(name) < 2 || name[0] == '(' || name[0] == '_';
}

/* As in `Point.mt`, or the `__instanceDict` of a class: the table with this field is the class. */
static bool is_for_instances(const char *field) {
  return strcmp(field, "mt") == 0 || strcmp(field, "_mt") == 0 || strcmp(field, "__mt") == 0 ||
         strstr(field, "meta") || strstr(field, "proto") || strstr(field, "instance");
}

static void consider(const char *module, const char *name, TenureHolderKind place, void *context) {
  Candidate *best = context;
  if (module != NULL && is_for_instances(name)) name = module;
  int score = (int)place + (isupper((unsigned char)name[0]) ? TENURE_GLOBAL : 0);
  if (!says_nothing(name) && score > best->score) *best = (Candidate){name, score};
}

static uint32_t class_called(lua_State *L, const Table *metatable, const char *name) {
  uint32_t made = tenure_head(metatable)->as.table.made;
  return tracker_metatable_class(tenure_heap(L)->tracker, made, name);
}

static const char *search(lua_State *L, Table *metatable, bool thorough) {
  TValue value = {.value_.gc = obj2gco(metatable), .tt_ = ctb(LUA_VTABLE)};
  Candidate best = {NULL, 0};
  tenure_each_frame_holder(L, &value, thorough, consider, &best);
  if (thorough) tenure_each_module_holder(L, &value, consider, &best);
  return best.name;
}

static TenureSearches *searches_for(lua_State *L, const Table *metatable) {
  TenureNames *names = tenure_heap(L)->names;
  size_t made = tenure_head(metatable)->as.table.made;
  reserve(names->searches, names->search_room, made + 1);
  return &names->searches[made];
}

static const char *kept_name(lua_State *L, Table *metatable) {
  TenureSearches *site = searches_for(L, metatable);
  const char *near = search(L, metatable, false);
  uint32_t fruitless = site->fruitless++;
  if (fruitless >= EAGER_SEARCHES && (fruitless & (fruitless - 1)) != 0) return near;
  const char *found = search(L, metatable, true);
  if (found != near) site->fruitless = 0;
  return found;
}

static void name(lua_State *L, Table *t, int hops) {
  TenureHead *head = tenure_head(t);
  const TValue *given = tenure_field(L, t, "__name");
  const char *found = ttisstring(given) ? getstr(tsvalue(given)) : kept_name(L, t);
  uint32_t class_id = found ? class_called(L, t, found) : 0;

  const TValue *index = luaH_getshortstr(t, G(L)->tmname[TM_INDEX]);
  if (class_id == 0 && ttistable(index) && hvalue(index) != t && hops < MAX_INDEX_HOPS) {
    const TenureHead *methods = tenure_head(hvalue(index));
    if (methods->as.table.confers == 0) name(L, hvalue(index), hops + 1);
    if (methods->well_named) class_id = methods->as.table.confers;
  }

  head->well_named = class_id != 0;
  if (class_id == 0) {
    TenureSearches *site = searches_for(L, t);
    if (site->unnamed == 0) site->unnamed = class_called(L, t, NULL);
    class_id = site->unnamed;
  }
  head->as.table.confers = class_id;
}

void tenure_name_metatable(lua_State *L, Table *metatable) { name(L, metatable, 0); }

void tenure_rename_metatable(lua_State *L, Table *metatable, const char *given) {
  const char *found = given ? given : search(L, metatable, true);
  if (found == NULL) return;
  tenure_head(metatable)->as.table.confers = class_called(L, metatable, found);
  tenure_head(metatable)->well_named = true;
}
