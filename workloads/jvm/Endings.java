import java.util.ArrayList;
import java.util.List;

/**
 * Echoes a line, fills a cache that a shutdown hook empties, and ends as told.
 * Usage: java Endings return|thread|exit|halt|throw|sleep|spin
 */
public class Endings {
    static final class Entry {}

    static final List<Entry> CACHE = new ArrayList<>();

    static void fill(int count) {
        for (int i = 0; i < count; i++) CACHE.add(new Entry());
    }

    static void pause(long milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            CACHE.clear();
            System.out.println("hook in " + Thread.currentThread().getName());
        }));
        System.err.println("threads: " + Thread.activeCount());
        fill(args[0].equals("thread") ? 1 : 1000);
        System.out.println("ready " + new java.util.Scanner(System.in).nextLine());
        switch (args[0]) {
            case "thread" -> {
                Thread main = Thread.currentThread();
                new Thread(() -> {
                    while (main.isAlive()) pause(10);
                    fill(999);
                }).start();
            }
            case "exit" -> System.exit(3);
            case "halt" -> Runtime.getRuntime().halt(4);
            case "throw" -> throw new IllegalStateException("planted");
            case "sleep" -> pause(600_000);
            case "spin" -> {
                while (args.length == 1) Thread.onSpinWait();
            }
            default -> {}
        }
    }
}
