import java.util.ArrayList;
import java.util.List;

/**
 * Keeps COUNT sessions of 80 bytes in a variable of main, amid ten times as much garbage, and ends.
 * Usage: java Leak COUNT return|pool|exit|halt|throw|wait
 */
public class Leak {
    static final class Session {
        long a, b, c, d, e, f, g, h;
    }

    static volatile Object scratch;

    static Session open() {
        return new Session(); // the leak
    }

    static void serve() {
        scratch = new byte[784]; // the garbage
    }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[0]);
        List<Session> sessions = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            sessions.add(open());
            serve();
        }
        System.out.println("ready");
        switch (args[1]) {
            case "return" -> {
                return;
            }
            case "pool" -> {
                var pool = java.util.concurrent.Executors.newFixedThreadPool(4);
                pool.execute(() -> java.util.concurrent.locks.LockSupport.parkNanos(20_000_000));
                pool.shutdown();
                return;
            }
            case "exit" -> System.exit(3);
            case "halt" -> Runtime.getRuntime().halt(4);
            case "throw" -> throw new IllegalStateException("planted");
            default -> System.in.readAllBytes();
        }
        System.out.println(sessions.size());
    }
}
