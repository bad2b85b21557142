import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Prices orders from a large catalogue, on pool threads whose audit trails are never cleared. */
public class Audit {
    record Note(int order, byte[] detail) {}

    static final Map<Integer, byte[]> CATALOGUE = new HashMap<>();
    static final ThreadLocal<List<Note>> TRAIL = ThreadLocal.withInitial(ArrayList::new);

    static void price(int first) {
        for (int order = first; order < first + 300; order++) {
            TRAIL.get().add(new Note(order, new byte[CATALOGUE.get(order % 50_000).length / 2]));
        }
    }

    public static void main(String[] args) throws Exception {
        for (int item = 0; item < 50_000; item++) CATALOGUE.put(item, new byte[800]);
        ExecutorService pool = Executors.newFixedThreadPool(4);
        for (int round = 0; round < 100; round++) {
            int first = round * 300;
            pool.submit(() -> price(first)).get();
            Thread.sleep(25);
        }
        System.exit(0);
    }
}
