import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Plants the lines of secrets.txt as values, keys and boxes, and leaks sessions and the entries
 * under a secret key. Usage: Planted [DUMP]
 */
public class Planted {
    static final Registry registry = new Registry();
    static final Map<String, List<long[]>> byUser = new HashMap<>();
    static final List<Object> planted = new ArrayList<>();

    static final class Registry {
        final Map<String, Session> sessions = new HashMap<>();
    }

    static final class Session {
        final String token;
        final long[] history = new long[40];

        Session(String token) {
            this.token = token;
        }
    }

    /** Each list is a table of values, and then those that spell the first secret. */
    static final class Spelt {
        final Object[] characters, bytes, shorts, integers, longs;
        final List<Boolean> flags = new ArrayList<>();
        final Set<Character> buckets = new HashSet<>(256);

        Spelt(String word) {
            String text = "abcdefghijklmnopqrstuvwxyz" + word;
            characters = text.chars().mapToObj(letter -> (char) letter).toArray();
            bytes = text.chars().mapToObj(letter -> (byte) letter).toArray();
            shorts = text.chars().mapToObj(letter -> (short) letter).toArray();
            integers = text.chars().boxed().toArray();
            longs = text.chars().asLongStream().boxed().toArray();
            ("az" + word).chars().forEach(letter -> flags.add(letter > 'm'));
            word.chars().forEach(letter -> buckets.add((char) letter));
        }
    }

    public static void main(String[] args) throws Exception {
        List<String> secrets = Files.readAllLines(Paths.get("secrets.txt"));
        planted.add(new Spelt(secrets.get(0)));
        for (String secret : secrets) {
            planted.add(new Object[] {
                secret.intern(), secret.toCharArray(), new StringBuilder(secret), new Thread(secret), new Error(secret),
            });
        }
        for (int id = 0; id < 5000; id++) {
            String token = secrets.get(id % secrets.size()) + "-" + id;
            registry.sessions.put(token, new Session(token));
            byUser.computeIfAbsent(secrets.get(1), user -> new ArrayList<>()).add(new long[20]);
        }
        if (args.length > 0) {
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[0], true);
        }
    }
}
