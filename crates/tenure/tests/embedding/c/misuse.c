// Each mistake gets a recorder of its own, so that each is seen to count.
#include "support.h"

enum { STRANGER = 999 };

// In a heap of `a` at the address 16 and `b` at 32.
#define COUNTS(misuses, calls) \
  do { \
    TenureRecorder *r = two_objects(__LINE__, &a, &b); \
    calls; \
    CHECK(finish(r) == (misuses)); \
  } while (0)

static TenureRecorder *two_objects(int line, TenureHandle *a, TenureHandle *b) {
  char name[16];
  snprintf(name, sizeof name, "line-%d", line);
  TenureRecorder *recorder = start(options_at(TENURE_LEVEL_TRACE), name);
  for (uint64_t address = 16; address <= 32; address += 16) {
    *a = *b;
    *b = birth(recorder, "Cell", 16);
    tenure_track(recorder, address, *b);
    tenure_placed(recorder, *b, address, TENURE_SPACE_OLD);
  }
  return recorder;
}

static uint64_t walks;

static void reenter(void *context, TenureWalk *walk) {
  walks++;
  TenureRecorder **recorder = context;
  CHECK(tenure_birth(*recorder, 0, 8, TENURE_EMPTY_STACK) == TENURE_NO_HANDLE);
  CHECK(!tenure_finish(recorder, NULL) && *recorder);
  tenure_walk_root(walk, NULL, 0);
  tenure_walk_object(NULL, 0);
}

static void with_a_recorder(void) {
  TenureHandle a = 0, b = 0;
  COUNTS(0, CHECK(tenure_find(r, 32) == b && tenure_free(r, a) == 1));
  COUNTS(1, CHECK(tenure_find(r, 48) == TENURE_NO_HANDLE));
  COUNTS(1, tenure_free(r, a); CHECK(tenure_free(r, a) == 0));
  COUNTS(1, tenure_free_at(r, 16); tenure_free_at(r, 16));
  COUNTS(1, tenure_moved(r, 16, 48); tenure_moved(r, 32, 48); tenure_moves_ended(r));
  COUNTS(1, tenure_moved(r, 16, 32); tenure_moves_ended(r));
  COUNTS(1, tenure_moved(r, 48, 64); tenure_moves_ended(r));
  COUNTS(1, tenure_moved(r, 16, 48));
  COUNTS(1, tenure_track(r, 48, STRANGER));
  COUNTS(1, tenure_free(r, a); tenure_resize(r, a, 8));
  COUNTS(1, tenure_free(r, a); tenure_store(r, b, 8, a));
  COUNTS(1, tenure_free(r, a); tenure_dropped(r, a));
  COUNTS(1, tenure_free(r, TENURE_NO_HANDLE));
  COUNTS(1, tenure_reclass(r, a, STRANGER));
  COUNTS(1, tenure_birth(r, STRANGER, 8, STRANGER));
  COUNTS(1, tenure_class(r, NULL, NULL, false));
  COUNTS(1, tenure_frame(r, NULL, NULL, 0, 0, TENURE_ORIGIN_USER));
  COUNTS(1, tenure_frame(r, "f", NULL, 0, 0, STRANGER));
  COUNTS(1, tenure_push(r, STRANGER, STRANGER));
  COUNTS(1, tenure_dead(r, a, NULL, 2));
  COUNTS(1, tenure_dead(r, STRANGER, &a, 1); tenure_marking_ended(r, TENURE_PRECISION_EXACT));
  COUNTS(1, tenure_dead(r, a, &b, 1); tenure_free(r, a); tenure_marking_ended(r, 0));
  COUNTS(1, tenure_marking_ended(r, STRANGER));
  COUNTS(1, tenure_collected(r, STRANGER));
  COUNTS(1, tenure_placed(r, a, 48, STRANGER));
  COUNTS(1, tenure_permanent(r, a, STRANGER));
  COUNTS(1, CHECK(!tenure_dump(r, STRANGER, walk_one, &a)));
  COUNTS(1, CHECK(!tenure_dump(r, TENURE_DUMP_REQUEST, NULL, NULL)));

  TenureRecorder *recorder = two_objects(0, &a, &b);
  CHECK(tenure_dump(recorder, TENURE_DUMP_REQUEST, reenter, &recorder));
  CHECK(walks > 0 && finish(recorder) == 3 * walks);
}

static void without_one(void) {
  CHECK(!tenure_options_new(NULL, "test", 0) && strstr(tenure_error(), "runtime is null"));
  CHECK(!tenure_options_new("Test", "test", STRANGER) && strstr(tenure_error(), "not a level"));
  TenureOptions *options = tenure_options_new("Test", "test", TENURE_LEVEL_EXACT);
  CHECK(!tenure_start(options, "none") && strstr(tenure_error(), "no folder"));
  CHECK(!tenure_options_dump_on(options, "often") && strstr(tenure_error(), "'often'"));
  CHECK(!tenure_options_dump_format(options, "xml") && strstr(tenure_error(), "'xml'"));
  CHECK(!tenure_options_sample_interval(options, 1) && !tenure_options_folder(options, NULL));
  CHECK(!tenure_options_sink(options, NULL, NULL, NULL, NULL, NULL));
  CHECK(tenure_options_folder(options, "out") && !tenure_start(options, "line-0"));
  CHECK(strstr(tenure_error(), "exists"));
  tenure_options_free(options);
  tenure_options_free(NULL);

  TenureRecorder *recorder = tenure_start(NULL, "none");
  churn(recorder, "Cell", 10);
  CHECK(!tenure_sample(recorder, 8) && tenure_dump_due(recorder) == TENURE_DUMP_NONE);
  CHECK(!tenure_finish(&recorder, NULL) && !tenure_finish(NULL, NULL));
}

int main(void) {
  with_a_recorder();
  without_one();

  TenureRecorder *recorder = start(options_at(TENURE_LEVEL_EXACT), "three");
  for (int i = 0; i < 3; i++) tenure_free(recorder, STRANGER);
  CHECK(finish(recorder) == 3);
}
