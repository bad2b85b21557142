import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;

/**
 * Leaks through a field of Class, which no dump has, beside garbage that must not be taken for it.
 *
 * <p>Usage: ClassHeld [PREFIX]. With a prefix it writes PREFIX-1.hprof and PREFIX-2.hprof after full
 * collections, and PREFIX-all.hprof without one.
 */
public class ClassHeld {
    static final ClassValue<List<Session>> BY_CLASS =
            new ClassValue<List<Session>>() {
                @Override
                protected List<Session> computeValue(Class<?> type) {
                    return new ArrayList<>();
                }
            };

    static Object dropped;

    static final class Session {
        final byte[] data = new byte[2000];
    }

    /** Loaded a second time, by a loader that is then let go. */
    public static final class Plugin {
        static final long[] TABLE = new long[4_000_000];
    }

    static void leak() throws InterruptedException {
        for (int i = 0; i < 3000; i++) {
            BY_CLASS.get(String.class).add(new Session());
            if (i % 10 == 0) {
                Thread.sleep(2);
            }
        }
    }

    static void loadPlugin() throws Exception {
        URL[] path = {ClassHeld.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            dropped = Class.forName("ClassHeld$Plugin", true, loader).getDeclaredFields();
        }
    }

    public static void main(String[] args) throws Exception {
        HotSpotDiagnosticMXBean jvm =
                ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (int round = 1; round <= 2; round++) {
            leak();
            if (args.length > 0) {
                jvm.dumpHeap(args[0] + "-" + round + ".hprof", true);
            }
        }
        if (args.length > 0) {
            loadPlugin();
            dropped = null;
            jvm.dumpHeap(args[0] + "-all.hprof", false);
        }
    }
}
