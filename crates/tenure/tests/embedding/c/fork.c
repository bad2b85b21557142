// Children that go on using their parent's recorder while its thread is writing.
#include "support.h"

#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void child(TenureRecorder *recorder, int round) {
  // More than the recorder can queue, with no thread to take it.
  churn(recorder, "Child", 100000);
  TenureHandle object = birth(recorder, "Child", 8);
  CHECK(tenure_dump(recorder, TENURE_DUMP_EXIT, walk_one, &object));
  if (round % 2 == 0) {
    CHECK(!tenure_finish(&recorder, NULL) && strstr(tenure_error(), "parent process"));
  }
  if (round == 0) {
    recorder = start(options_at(TENURE_LEVEL_EXACT), "child");
    churn(recorder, "Child", 500);
    CHECK(finish(recorder) == 0);
  }
  exit(0);
}

int main(void) {
  TenureRecorder *recorder = start(options_at(TENURE_LEVEL_EXACT), "parent");
  for (int round = 0; round < 20; round++) {
    churn(recorder, "Parent", 10000);
    pid_t pid = fork();
    if (pid == 0) child(recorder, round);
    churn(recorder, "Parent", 10000);
    int status = -1;
    CHECK(waitpid(pid, &status, 0) == pid && status == 0);
  }
  CHECK(finish(recorder) == 0);
}
