import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** java Two.java list|map SECOND [TICKS [DUMP]]: the same as two.cjs. */
public class Two {
  static final class Known {
    final long[] rows = new long[100];
  }

  static final class Fresh {
    final long[] rows = new long[100];
  }

  static final List<Object> STEADY = new ArrayList<>();
  static final List<Object> LIST = new ArrayList<>();
  static final Map<String, Object> MAP = new HashMap<>();
  static final List<Object> FRESH = new ArrayList<>();

  static void keep(String collection, Object object) {
    if (collection.equals("map")) MAP.put("key-of-entry-" + MAP.size(), object);
    else LIST.add(object);
  }

  public static void main(String[] args) throws Exception {
    String second = args[1];
    int ticks = args.length > 2 ? Integer.parseInt(args[2]) : 300;
    while (STEADY.size() < 2000) STEADY.add(new Known());
    for (int tick = 1; tick <= ticks; tick++) {
      for (int count = 0; count < 100; count++) keep(args[0], new Known());
      for (int count = 0; count < 8 && !second.equals("none"); count++) {
        if (second.equals("entry")) keep(args[0], new Fresh());
        else FRESH.add(second.equals("same") ? new Known() : new Fresh());
      }
      if (args.length > 3 && tick % (ticks / 2) == 0) {
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
            .dumpHeap(args[3] + "-" + tick / (ticks / 2) + ".hprof", true);
      }
      Thread.sleep(10);
    }
  }
}
