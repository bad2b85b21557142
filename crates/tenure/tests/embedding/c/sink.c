// A sink of the VM's own, which writes to the current folder and can be made to fail.
#include "support.h"

#include <stdatomic.h>

typedef struct File {
  FILE *stream;
  char name[64];
} File;

static const char *_Atomic failing = "nothing";
static atomic_int open_files;

static void *open_file(void *context, const char *name) {
  CHECK(context == &open_files);
  FILE *stream = fopen(name, "wx");
  if (!stream) return NULL;
  File *file = malloc(sizeof *file);
  CHECK(file);
  file->stream = stream;
  snprintf(file->name, sizeof file->name, "%s", name);
  open_files++;
  return file;
}

static bool write_file(void *opened, const uint8_t *bytes, size_t count) {
  File *file = opened;
  return !strstr(file->name, failing) && fwrite(bytes, 1, count, file->stream) == count;
}

static bool close_file(void *opened, bool keep) {
  File *file = opened;
  bool closed = fclose(file->stream) == 0 && (keep || remove(file->name) == 0);
  free(file);
  open_files--;
  return closed;
}

static bool remove_file(void *context, const char *name) {
  CHECK(context == &open_files);
  return remove(name) == 0;
}

static TenureOptions *with_sink(void) {
  TenureOptions *options = tenure_options_new("Test", "test", TENURE_LEVEL_ALLOCATIONS);
  CHECK(tenure_options_sink(options, &open_files, open_file, write_file, close_file, remove_file));
  CHECK(tenure_options_dump_format(options, "hprof") && tenure_options_dump_on(options, "peak"));
  return options;
}

int main(void) {
  TenureRecorder *recorder = start(with_sink(), "own");
  TenureHandle object = birth(recorder, "Buffer", 8);
  for (uint64_t megabytes = 16; megabytes <= 64; megabytes *= 2) {
    tenure_resize(recorder, object, megabytes << 20);
    tenure_collected(recorder, TENURE_COLLECTION_MAJOR);
    CHECK(tenure_dump(recorder, tenure_dump_due(recorder), walk_one, &object));
  }
  failing = "request";
  CHECK(!tenure_dump(recorder, TENURE_DUMP_REQUEST, walk_one, &object));
  CHECK(strstr(tenure_error(), "write callback failed"));
  churn(recorder, "Cell", 1000);
  CHECK(finish(recorder) == 0);

  TenureOptions *options = with_sink();
  CHECK(!tenure_start(options, "own") && strstr(tenure_error(), "open callback failed"));
  failing = "full";
  CHECK(tenure_options_dump_limit(options, 10));
  recorder = start(options, "full");
  CHECK(!tenure_dump(recorder, TENURE_DUMP_REQUEST, walk_one, &object));
  CHECK(strstr(tenure_error(), "the 10 bytes"));
  churn(recorder, "Cell", 200000);
  CHECK(!tenure_finish(&recorder, NULL) && strstr(tenure_error(), "stopped early"));
  CHECK(open_files == 0);
}
