// A server that logs every tenth request, and so keeps its body for ever.
//
//     vm FOLDER [allocations|exact|trace]
#include "vm.h"

#include <stdio.h>
#include <string.h>

enum { LOG, LATEST };

static Class settings = {.name = "Settings", .field_names = {"default_body"}};
static Class request = {.name = "Request", .field_names = {"body", "settings"}};
static Class body = {.name = "Body", .payload = 200};
static Class entry = {.name = "Entry", .field_names = {"previous", "request"}};

// Stands for loading a snapshot. Returns the one member of the object store.
static Object *boot(Vm *vm) {
  vm_define(vm, &settings);
  vm_define(vm, &body);
  Object *defaults = vm_keep(vm, vm_new(vm, &settings));
  vm_store(vm, defaults, 0, vm_new(vm, &body));
  vm->booted = true;
  return defaults;
}

static void log_request(Vm *vm, Object *served) {
  TenureStack caller = vm_enter(vm, __func__, __LINE__);
  Object *line = vm_new(vm, &entry);
  vm_store(vm, line, 0, vm->globals[LOG]);
  vm_store(vm, line, 1, served);
  vm_set_global(vm, LOG, line);
  vm->stack = caller;
}

static void serve(Vm *vm, Object *defaults, bool logged) {
  TenureStack caller = vm_enter(vm, __func__, __LINE__);
  Zone zone;
  vm_open_zone(vm, &zone);
  Object *content = vm_zone_handle(vm, vm_new(vm, &body));
  Object *served = vm_scoped_handle(vm, vm_new(vm, &request));
  vm_store(vm, served, 0, content);
  vm_store(vm, served, 1, defaults);
  if (logged) log_request(vm, served);
  vm_set_global(vm, LATEST, served);
  vm_close_zone(vm, &zone);
  vm->stack = caller;
}

static TenureRecorder *start_recording(const char *folder, uint32_t level) {
  TenureOptions *options = tenure_options_new("Tiny VM", "server", level);
  tenure_options_folder(options, folder);
  TenureRecorder *recorder = tenure_start(options, "server");
  if (!recorder) fprintf(stderr, "not recording: %s\n", tenure_error());
  tenure_options_free(options);
  return recorder;
}

int main(int argc, char **argv) {
  const char *level = argc == 3 ? argv[2] : "exact";
  bool trace = !strcmp(level, "trace"), exact = !strcmp(level, "exact");
  if (argc < 2 || argc > 3 || !(trace || exact || !strcmp(level, "allocations"))) {
    fprintf(stderr, "usage: vm FOLDER [allocations|exact|trace]\n");
    return 2;
  }
  uint32_t most = exact ? TENURE_LEVEL_EXACT : TENURE_LEVEL_ALLOCATIONS;
  Vm vm;
  vm_init(&vm, start_recording(argv[1], trace ? TENURE_LEVEL_TRACE : most));
  Object *defaults = boot(&vm);
  vm_dump(&vm, TENURE_DUMP_START);

  vm_define(&vm, &request);
  vm_define(&vm, &entry);
  for (int i = 1; i <= 10000; i++) serve(&vm, defaults, i % 10 == 0);

  vm_collect(&vm);
  vm_dump(&vm, TENURE_DUMP_EXIT);
  uint64_t misuses = 0;
  bool whole = tenure_finish(&vm.recorder, &misuses);
  vm_destroy(&vm);
  return whole && misuses == 0 ? 0 : 1;
}
