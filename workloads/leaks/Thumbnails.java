import java.util.LinkedHashMap;
import java.util.Map;

/** Serves ever new pictures through a bounded cache, which is full after half of the run. */
public class Thumbnails {
    static final Map<Integer, byte[]> RECENT = new LinkedHashMap<>(16, 0.75f, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Integer, byte[]> eldest) {
            return size() > 10_000;
        }
    };

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 100; round++) {
            for (int i = 0; i < 250; i++) RECENT.put(round * 250 + i, new byte[2000]);
            Thread.sleep(25);
        }
    }
}
