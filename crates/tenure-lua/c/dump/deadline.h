/* When a dump must give up, because the program has waited as long as it may. */

#ifndef TENURE_DEADLINE_H
#define TENURE_DEADLINE_H

#include "internal.h"

typedef struct {
  double began;
  /* Nobody asked for it, and the program will run on after it. */
  bool is_bounded;
  bool marking, passed;
  unsigned steps;
} TenureDeadline;

TenureDeadline tenure_deadline(bool is_bounded);
/* Once true, it stays so. */
bool tenure_deadline_passed(TenureDeadline *deadline);

/* The same for a loop, which cannot afford the clock at every step. */
static inline bool tenure_out_of_time(TenureDeadline *deadline) {
  return deadline->passed || (++deadline->steps % 1024 == 0 && tenure_deadline_passed(deadline));
}

#endif
