#include "dump/deadline.h"

#include <math.h>
#include <time.h>

/* A pause may take 250 ms, which includes clearing up. */
#define MAX_PAUSE 0.22
/* The last census needs the rest of the time that termination.c allows. */
#define MAX_AFTER_TERMINATION 2.0
/* Writing takes several times as long as marking, so a slow mark shows early that it is hopeless.
 */
#define SHARE_FOR_MARKING 0.25

double tenure_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

TenureDeadline tenure_deadline(bool is_bounded) {
  return (TenureDeadline){.began = tenure_seconds(), .is_bounded = is_bounded, .marking = true};
}

bool tenure_deadline_passed(TenureDeadline *deadline) {
  double allowed = fmin(deadline->is_bounded ? MAX_PAUSE : INFINITY,
                        tenure_terminated_at() + MAX_AFTER_TERMINATION - deadline->began);
  if (deadline->marking) allowed *= SHARE_FOR_MARKING;
  if (tenure_seconds() - deadline->began > allowed) deadline->passed = true;
  return deadline->passed;
}
