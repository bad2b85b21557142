// Leaves threads in each state, a class in three loaders and a finalizer queue that is stuck. Then
// it prints `ready`, and after a line of input runs one request out of memory.
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

public class ThreadStates {
  static final Object LOCK = new Object();
  static final CountDownLatch FINALIZING = new CountDownLatch(1);
  static final List<Object> PLUGINS = new ArrayList<>();

  public static class Plugin {
    static final byte[] CACHE = new byte[300_000];
    static final Plugin INSTANCE = new Plugin();
  }

  static class Stuck {
    final byte[] held = new byte[1000];

    @Override
    @SuppressWarnings({"deprecation", "removal"})
    protected void finalize() {
      FINALIZING.countDown();
      while (true) LockSupport.park();
    }
  }

  static void hold(int depth, byte[] mine) {
    if (depth > 0) hold(depth - 1, new byte[1000 * depth]);
    while (mine.length > 0) LockSupport.park();
  }

  static void sleep() {
    synchronized (LOCK) {
      while (true) LockSupport.parkNanos(Long.MAX_VALUE);
    }
  }

  static void export(String url, String sql) {
    List<long[]> rows = new ArrayList<>();
    while (url.length() + sql.length() > 0) rows.add(new long[10_000]);
  }

  static void start(Thread thread, String name, Thread.State state) {
    thread.setName(name);
    thread.setDaemon(true);
    thread.start();
    while (thread.getState() != state) Thread.yield();
  }

  /** By reflection, since it is compiled for JDK 17. */
  static Thread virtual(Runnable task) throws Exception {
    Method unstarted = Class.forName("java.lang.Thread$Builder").getMethod("unstarted", Runnable.class);
    return (Thread) unstarted.invoke(Thread.class.getMethod("ofVirtual").invoke(null), task);
  }

  public static void main(String[] args) throws Exception {
    start(new Thread(() -> hold(3, new byte[500_000])), "holder", Thread.State.WAITING);
    start(new Thread(ThreadStates::sleep), "sleeper", Thread.State.TIMED_WAITING);
    start(new Thread(ThreadStates::sleep), "blocked", Thread.State.BLOCKED);
    if (Runtime.version().feature() >= 21) {
      start(virtual(() -> hold(2, new byte[7000])), "light", Thread.State.WAITING);
    }

    URL[] path = {ThreadStates.class.getProtectionDomain().getCodeSource().getLocation()};
    for (int n = 0; n < 3; n++) {
      PLUGINS.add(Class.forName("ThreadStates$Plugin", true, new URLClassLoader("plugin" + n, path, null)));
    }
    for (int n = 0; n < 50; n++) new Stuck();
    System.gc();
    FINALIZING.await();
    // References are queued in the order of their collections, so after this all of those are.
    ReferenceQueue<Object> cleared = new ReferenceQueue<>();
    PLUGINS.add(new WeakReference<>(new Object(), cleared));
    System.gc();
    cleared.remove();

    System.out.println("ready");
    System.in.read();
    Thread request = new Thread(() -> export("/export?since=0", "SELECT * FROM orders"), "request of ada");
    request.start();
    request.join();
  }
}
