import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * A shop for Flight Recorder to record: `Flight KIND ROUNDS [collect]`. KIND says where orders are kept for good: in a `map`, a
 * `list`, a thread's `local` storage, a `stack` variable, or `none`. With `collect`, each round ends with a full collection.
 */
public class Flight {
    record Order(int number, byte[] receipt) {}

    static class Store {
        final Map<Integer, Order> orders = new HashMap<>();
    }

    static final Store STORE = new Store();
    static final List<Order> BACKLOG = new LinkedList<>();
    static final ThreadLocal<List<Order>> TRAIL = ThreadLocal.withInitial(ArrayList::new);
    static final List<long[]> CATALOGUE = new ArrayList<>();
    static final Map<Integer, char[]> RECENT = new LinkedHashMap<>() {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Integer, char[]> eldest) {
            return size() > 400;
        }
    };
    /** With sizes that repeat, the JVM would sample the same line again and again. */
    static final Random SIZES = new Random(1);
    static volatile Object sink;

    static Order take(int number) {
        return new Order(number, new byte[2000]);
    }

    static void render(int number) {
        sink = new int[SIZES.nextInt(4000)];
        sink = ("page " + number).repeat(200);
        RECENT.put(number, new char[1000]);
    }

    static void serve(String kind, int rounds, boolean collects) throws InterruptedException {
        List<Order> mine = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            for (int number = round * 400; number < (round + 1) * 400; number++) {
                render(number);
                Order order = take(number);
                switch (kind) {
                    case "map" -> STORE.orders.put(number, order);
                    case "list" -> BACKLOG.add(order);
                    case "local" -> TRAIL.get().add(order);
                    case "stack" -> mine.add(order);
                    default -> sink = order;
                }
            }
            if (collects) System.gc();
            Thread.sleep(20);
        }
        // The recording is written as the JVM exits, and so while this thread still has its orders.
        System.exit(mine.isEmpty() ? 0 : mine.get(0).number());
    }

    public static void main(String[] args) throws Exception {
        for (int item = 0; item < 4000; item++) CATALOGUE.add(new long[250]);
        Thread.currentThread().setName(System.getProperty("customer", "main"));
        serve(args[0], Integer.parseInt(args[1]), args.length > 2);
    }
}
