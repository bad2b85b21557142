import java.util.concurrent.CountDownLatch;

/** Parks virtual threads at many depths, prints "ready", and waits for its input to end. */
public class Parked {
  static final int THREADS = 300;
  static final CountDownLatch NEVER = new CountDownLatch(1);

  static void descend(int depth) {
    if (depth > 0) {
      descend(depth - 1);
      return;
    }
    try {
      NEVER.await();
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  public static void main(String[] args) throws Exception {
    // By reflection, so that Java 17 compiles this too.
    var start = Thread.class.getMethod("startVirtualThread", Runnable.class);
    for (int number = 0; number < THREADS; number++) {
      // Half are alike and shallow, so that their frames could pass for hidden fields.
      int depth = number % 2 * 5 * number;
      var thread = (Thread) start.invoke(null, (Runnable) () -> descend(depth));
      while (thread.getState() != Thread.State.WAITING) {
        Thread.sleep(0, 1);
      }
    }
    System.out.println("ready");
    System.in.read();
  }
}
