import java.util.ArrayList;
import java.util.List;

/** 64 threads each keep 2,000 tickets, and make garbage. Eight more do that until the JVM ends. */
public class Crowd {
    static final class Ticket {
        long a, b, c, d, e, f, g, h;
    }

    static final List<List<Ticket>> KEPT = new ArrayList<>();
    static volatile Object scratch;

    static void work(List<Ticket> tickets) {
        for (int i = 0; i < 2000; i++) {
            tickets.add(new Ticket());
            scratch = new byte[1000];
        }
    }

    static void churn() {
        while (true) {
            scratch = new long[1000];
            java.util.concurrent.locks.LockSupport.parkNanos(100_000);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 8; i++) {
            Thread daemon = new Thread(Crowd::churn);
            daemon.setDaemon(true);
            daemon.start();
        }
        for (int i = 0; i < 64; i++) {
            List<Ticket> tickets = new ArrayList<>();
            KEPT.add(tickets);
            new Thread(() -> work(tickets)).start();
        }
        System.out.println("started");
    }
}
