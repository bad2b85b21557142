// A tiny VM with a mark-sweep collector, which reports to Tenure's recorder at any level from
// "allocations" to "trace". Calls that the level does not need cost next to nothing.
#ifndef VM_H
#define VM_H

#include <tenure.h>

enum { FIELDS = 2, GLOBALS = 2, HANDLES = 16, PERMANENTS = 8 };

typedef struct Class {
  const char *name;
  const char *field_names[FIELDS];
  size_t payload;
  TenureClass id;
} Class;

typedef struct Object {
  TenureHandle handle;
  bool marked;
  const Class *class;
  struct Object *next;
  struct Object *fields[FIELDS];
} Object;

typedef struct Vm {
  TenureRecorder *recorder;
  TenureStack stack;
  bool booted;
  Object *objects;
  size_t bytes, next_collection;
  Class class_class;

  // The roots. Permanents are the object store and the class table.
  Object *globals[GLOBALS], *permanents[PERMANENTS], *handles[HANDLES];
  int permanent_count, handle_count;
} Vm;

// C code keeps objects alive through handles, which last until their zone closes.
typedef struct Zone {
  int first_handle;
} Zone;

void vm_init(Vm *vm, TenureRecorder *recorder);
void vm_destroy(Vm *vm);
void vm_define(Vm *vm, Class *class);
// Returns the caller's stack, to be put back in `vm->stack`.
TenureStack vm_enter(Vm *vm, const char *function, uint32_t line);

// May collect, which frees whatever no root leads to.
Object *vm_new(Vm *vm, const Class *class);
void vm_store(Vm *vm, Object *object, int field, Object *value);
void vm_set_global(Vm *vm, int index, Object *value);
Object *vm_keep(Vm *vm, Object *object);

void vm_open_zone(Vm *vm, Zone *zone);
Object *vm_scoped_handle(Vm *vm, Object *object);
Object *vm_zone_handle(Vm *vm, Object *object);
void vm_close_zone(Vm *vm, const Zone *zone);

void vm_collect(Vm *vm);
void vm_dump(Vm *vm, uint32_t event);

static inline TenureHandle handle_of(const Object *object) {
  return object ? object->handle : TENURE_NO_HANDLE;
}

static inline size_t size_of(const Class *class) { return sizeof(Object) + class->payload; }

#endif
