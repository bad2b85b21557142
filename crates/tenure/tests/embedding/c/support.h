// What the test programs share. Each runs in an empty folder, and records into "out".
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tenure.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

static inline _Noreturn void fail(int line, const char *condition) {
  fprintf(stderr, "line %d: %s (last error: %s)\n", line, condition, tenure_error());
  exit(1);
}

static inline TenureOptions *options_at(uint32_t level) {
  TenureOptions *options = tenure_options_new("Test", "test", level);
  CHECK(tenure_options_folder(options, "out"));
  return options;
}

static inline TenureRecorder *start(TenureOptions *options, const char *name) {
  TenureRecorder *recorder = tenure_start(options, name);
  CHECK(recorder);
  tenure_options_free(options);
  return recorder;
}

// Returns the count of misuses.
static inline uint64_t finish(TenureRecorder *recorder) {
  uint64_t misuses = UINT64_MAX;
  CHECK(tenure_finish(&recorder, &misuses) && !recorder);
  return misuses;
}

static inline TenureHandle birth(TenureRecorder *recorder, const char *class_name, uint64_t bytes) {
  TenureClass class_id = tenure_class(recorder, class_name, NULL, false);
  return tenure_birth(recorder, class_id, bytes, TENURE_EMPTY_STACK);
}

// Makes objects, and frees all but one in a hundred.
static inline void churn(TenureRecorder *recorder, const char *class_name, int objects) {
  for (int i = 0; i < objects; i++) {
    TenureHandle object = birth(recorder, class_name, 16);
    if (i % 100 != 0) tenure_free(recorder, object);
  }
}

// A heap of the one object that `context` points to.
static inline void walk_one(void *context, TenureWalk *walk) {
  tenure_walk_root(walk, "only", *(TenureHandle *)context);
  tenure_walk_object(walk, *(TenureHandle *)context);
}
