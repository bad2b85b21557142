// A preload: once the program has done its work, it idles for as long again.
const { exit } = process;
const idle = () => void setTimeout(exit, performance.now(), 0);
if (require('node:worker_threads').isMainThread) {
  process.exit = idle;
  process.once('beforeExit', idle);
}
