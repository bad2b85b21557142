// What a program can do: allocate, store, and change roots.
#include "vm.h"

#include <assert.h>
#include <stdlib.h>

void vm_init(Vm *vm, TenureRecorder *recorder) {
  *vm = (Vm){.recorder = recorder, .next_collection = 4096, .class_class = {.name = "Class"}};
  vm->class_class.id = tenure_class(recorder, "Class", NULL, true);
}

TenureStack vm_enter(Vm *vm, const char *function, uint32_t line) {
  TenureStack caller = vm->stack;
  TenureFrame frame = tenure_frame(vm->recorder, function, "main.c", 0, line, TENURE_ORIGIN_USER);
  vm->stack = tenure_push(vm->recorder, caller, frame);
  return caller;
}

Object *vm_new(Vm *vm, const Class *class) {
  if (vm->bytes + size_of(class) > vm->next_collection) vm_collect(vm);
  vm_dump(vm, tenure_dump_due(vm->recorder));

  Object *object = calloc(1, size_of(class));
  if (!object) abort();
  *object = (Object){.class = class, .next = vm->objects};
  vm->objects = object;
  vm->bytes += size_of(class);

  object->handle = tenure_birth(vm->recorder, class->id, size_of(class), vm->stack);
  if (!vm->booted) tenure_preexisting(vm->recorder, object->handle);
  tenure_placed(vm->recorder, object->handle, (uintptr_t)object, TENURE_SPACE_OLD);
  return object;
}

void vm_store(Vm *vm, Object *object, int field, Object *value) {
  size_t offset = offsetof(Object, fields) + field * sizeof(Object *);
  tenure_dropped(vm->recorder, handle_of(object->fields[field]));
  tenure_store(vm->recorder, object->handle, offset, handle_of(value));
  object->fields[field] = value;
}

void vm_set_global(Vm *vm, int index, Object *value) {
  tenure_dropped(vm->recorder, handle_of(vm->globals[index]));
  tenure_root(vm->recorder, index, handle_of(value));
  vm->globals[index] = value;
}

static Object *make_permanent(Vm *vm, Object *object, uint32_t reason) {
  assert(vm->permanent_count < PERMANENTS);
  tenure_permanent(vm->recorder, object->handle, reason);
  return vm->permanents[vm->permanent_count++] = object;
}

Object *vm_keep(Vm *vm, Object *object) {
  return make_permanent(vm, object, TENURE_PERMANENT_OBJECT_STORE);
}

void vm_define(Vm *vm, Class *class) {
  class->id = tenure_class(vm->recorder, class->name, NULL, false);
  make_permanent(vm, vm_new(vm, &vm->class_class), TENURE_PERMANENT_CLASS);
}

void vm_open_zone(Vm *vm, Zone *zone) {
  zone->first_handle = vm->handle_count;
  tenure_zone_opened(vm->recorder, (uintptr_t)zone);
}

static Object **add_handle(Vm *vm, Object *object) {
  assert(vm->handle_count < HANDLES);
  vm->handles[vm->handle_count] = object;
  return &vm->handles[vm->handle_count++];
}

Object *vm_scoped_handle(Vm *vm, Object *object) {
  tenure_scoped_handle(vm->recorder, object->handle);
  return *add_handle(vm, object);
}

Object *vm_zone_handle(Vm *vm, Object *object) {
  tenure_zone_handle(vm->recorder, (uintptr_t)add_handle(vm, object), object->handle);
  return object;
}

void vm_close_zone(Vm *vm, const Zone *zone) {
  while (vm->handle_count > zone->first_handle) {
    tenure_dropped(vm->recorder, vm->handles[--vm->handle_count]->handle);
  }
  tenure_zone_closed(vm->recorder);
}
