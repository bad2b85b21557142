import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Each export makes a pool for itself, and never shuts it down. */
public class Threads {
    static int export(int number) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(1, task -> {
            Thread thread = new Thread(task, "export-" + number);
            thread.setDaemon(true);
            return thread;
        });
        return pool.submit(() -> ("row " + number).repeat(2000).length()).get();
    }

    public static void main(String[] args) throws Exception {
        for (int number = 0; number < 1200; number++) {
            export(number);
            Thread.sleep(4);
        }
    }
}
