import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Never trims its quotes, which add a sixth to the heap in ten seconds. */
public class SlowLeak {
    static final byte[][] BASE = new byte[1100][10_000];
    static final Map<Integer, byte[]> QUOTES = new ConcurrentHashMap<>();
    static volatile Object sink;

    public static void main(String[] args) throws Exception {
        for (int number = 0; number < 2000; number++) {
            QUOTES.put(number, new byte[1000]);
            sink = new byte[30_000];
            Thread.sleep(5);
        }
    }
}
