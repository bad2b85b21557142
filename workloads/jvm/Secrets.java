import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Plants "hunter2" wherever a program can put data, and leaks sessions. Usage: Secrets DUMP */
public class Secrets {
    /** Its bytes spell the secret. */
    static long number = 0x68756e7465723200L;

    static final Map<String, Session> sessions = new HashMap<>();
    static Object[] planted;

    static final class Session {
        final String role = new String("administrator of everything".toCharArray());
        final long pin = number;
        final Map<String, String> tags = new HashMap<>();
        final List<Session> recent = new ArrayList<>(100);

        Session() {
            recent.add(this);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int id = 0; id < 10_000; id++) {
            sessions.put("hunter2id" + id, new Session());
        }
        String large = "hunter2long".repeat(40_000);
        planted = new Object[] {
            "hunter2é", "hunter2€", large, large.substring(5, 900), "hunter2chars".toCharArray(),
            new StringBuilder("hunter2builder"), new long[] {number}, Long.valueOf(number),
            Double.longBitsToDouble(number), new Thread("hunter2thread"), new Error("hunter2message"),
        };
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[0], true);
    }
}
