// Four heaps record at once, each with a class and a count of its own.
#include "support.h"

#include <pthread.h>

enum { HEAPS = 4 };
static pthread_barrier_t all_started;

static void *run(void *argument) {
  const char *name = argument;
  TenureRecorder *recorder = start(options_at(TENURE_LEVEL_EXACT), name);
  for (int round = 0; round < 10; round++) {
    pthread_barrier_wait(&all_started);
    churn(recorder, name, 10000 * atoi(name));
  }
  CHECK(finish(recorder) == 0);
  return NULL;
}

int main(void) {
  char *names[HEAPS] = {"1", "2", "3", "4"};
  pthread_t threads[HEAPS];
  pthread_barrier_init(&all_started, NULL, HEAPS);
  for (int i = 0; i < HEAPS; i++) CHECK(pthread_create(&threads[i], NULL, run, names[i]) == 0);
  for (int i = 0; i < HEAPS; i++) pthread_join(threads[i], NULL);
}
