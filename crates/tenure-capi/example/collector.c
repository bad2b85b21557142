// The two walks of the heap: to collect it, and to dump it.
#include "vm.h"

#include <stdio.h>
#include <stdlib.h>

// Loops along the first field, so that a long list does not overflow the C stack.
static void mark(Object *object) {
  for (; object && !object->marked; object = object->fields[0]) {
    object->marked = true;
    for (int i = 1; i < FIELDS; i++) mark(object->fields[i]);
  }
}

static void sweep(Vm *vm) {
  for (Object **link = &vm->objects, *object; (object = *link);) {
    if (object->marked) {
      object->marked = false;
      link = &object->next;
    } else {
      *link = object->next;
      vm->bytes -= size_of(object->class);
      tenure_free(vm->recorder, object->handle);
      free(object);
    }
  }
}

void vm_collect(Vm *vm) {
  for (int i = 0; i < GLOBALS; i++) mark(vm->globals[i]);
  for (int i = 0; i < vm->permanent_count; i++) mark(vm->permanents[i]);
  for (int i = 0; i < vm->handle_count; i++) mark(vm->handles[i]);

  for (Object *object = vm->objects; object; object = object->next) {
    if (object->marked) continue;
    TenureHandle targets[FIELDS];
    for (int i = 0; i < FIELDS; i++) targets[i] = handle_of(object->fields[i]);
    tenure_dead(vm->recorder, object->handle, targets, FIELDS);
  }
  tenure_marking_ended(vm->recorder, TENURE_PRECISION_EXACT);
  sweep(vm);
  tenure_collected(vm->recorder, TENURE_COLLECTION_MAJOR);
  vm->next_collection = 2 * vm->bytes + 4096;
}

static void walk_heap(void *context, TenureWalk *walk) {
  const Vm *vm = context;
  for (int i = 0; i < GLOBALS; i++) tenure_walk_root(walk, "global", handle_of(vm->globals[i]));
  for (int i = 0; i < vm->permanent_count; i++) {
    tenure_walk_root(walk, "permanent", vm->permanents[i]->handle);
  }
  for (int i = 0; i < vm->handle_count; i++) {
    tenure_walk_root(walk, "handle", vm->handles[i]->handle);
  }
  for (const Object *object = vm->objects; object; object = object->next) {
    tenure_walk_object(walk, object->handle);
    for (int i = 0; i < FIELDS; i++) {
      const char *name = object->class->field_names[i];
      tenure_walk_edge(walk, TENURE_EDGE_FIELD, name, handle_of(object->fields[i]), false);
    }
  }
}

void vm_dump(Vm *vm, uint32_t event) {
  if (!tenure_dump(vm->recorder, event, walk_heap, vm)) {
    fprintf(stderr, "no heap dump: %s\n", tenure_error());
  }
}

void vm_destroy(Vm *vm) { sweep(vm); }
