// The levels and calls that the example VM does not use.
#include "support.h"

static void census(void) {
  TenureRecorder *recorder = start(options_at(TENURE_LEVEL_CENSUS), "census");
  TenureClass cell = tenure_class(recorder, "Cell", "core", false);
  tenure_overhead(recorder, tenure_class(recorder, "Table", NULL, true), 1000);
  for (uint64_t address = 16; address <= 64; address += 16) {
    tenure_census_object(recorder, address, cell, 16);
  }
  tenure_census_ended(recorder);
  tenure_collected(recorder, TENURE_COLLECTION_MAJOR);

  tenure_moved(recorder, 32, 16);
  tenure_moved(recorder, 48, 32);
  tenure_moves_ended(recorder);
  for (uint64_t address = 16; address <= 48; address += 16) {
    tenure_census_object(recorder, address, cell, 16);
  }
  tenure_census_ended(recorder);
  uint64_t ids[] = {2, 3, 5, 0};
  for (int i = 0; i < 4; i++) {
    CHECK(tenure_id(recorder, tenure_find(recorder, 16 + 16 * i)) == ids[i]);
  }
  CHECK(finish(recorder) == 0);
}

static void sampled(void) {
  TenureOptions *options = options_at(TENURE_LEVEL_SAMPLED);
  CHECK(tenure_options_sample_interval(options, 1000));
  TenureRecorder *recorder = start(options, "sampled");
  for (int i = 0; i < 1000000; i++) {
    if (tenure_sample(recorder, 100)) birth(recorder, "Cell", 100);
  }
  CHECK(finish(recorder) == 0);
}

static void walk_every_edge(void *context, TenureWalk *walk) {
  const TenureHandle *objects = context;
  tenure_walk_root(walk, "stack", objects[0]);
  tenure_walk_object(walk, objects[0]);
  tenure_walk_element(walk, 7, objects[1], false);
  tenure_walk_edge(walk, TENURE_EDGE_VARIABLE, "captured", objects[1], false);
  tenure_walk_edge(walk, TENURE_EDGE_INTERNAL, "cache", objects[1], true);
  tenure_walk_string(walk, objects[1], "hello, world", 5);
}

// A table keeps a value under a weak key, which dies at tick 4.
static void ephemeron(void) {
  TenureRecorder *recorder = start(options_at(TENURE_LEVEL_TRACE), "ephemeron");
  TenureHandle objects[5];
  enum { TABLE, KEY, VALUE, TEXT, LAST };
  for (int i = TABLE; i <= LAST; i++) {
    objects[i] = birth(recorder, i == TEXT ? "String" : "Cell", 16);
    tenure_placed(recorder, objects[i], 16 + 16 * i, TENURE_SPACE_OLD);
    if (i != VALUE) tenure_root(recorder, i, objects[i]);
    if (i == VALUE) tenure_store_ephemeron(recorder, objects[TABLE], 8, objects[KEY], objects[i]);
    if (i != TEXT) continue;
    tenure_dropped(recorder, objects[KEY]);
    tenure_root(recorder, KEY, TENURE_NO_HANDLE);
  }
  tenure_marking_started(recorder);
  tenure_dead(recorder, objects[KEY], NULL, 0);
  tenure_dead(recorder, objects[VALUE], NULL, 0);
  tenure_joint(recorder, objects[TABLE], objects[KEY], objects[VALUE]);
  tenure_marking_ended(recorder, TENURE_PRECISION_EXACT);
  tenure_cleared(recorder, objects[TABLE], 8);
  CHECK(tenure_free(recorder, objects[KEY]) == 4 && tenure_free(recorder, objects[VALUE]) == 4);
  tenure_collected(recorder, TENURE_COLLECTION_MAJOR);

  TenureHandle pair[] = {objects[TABLE], objects[TEXT]};
  CHECK(tenure_dump(recorder, TENURE_DUMP_EXIT, walk_every_edge, pair));
  CHECK(finish(recorder) == 0);
}

int main(void) {
  census();
  sampled();
  ephemeron();
}
