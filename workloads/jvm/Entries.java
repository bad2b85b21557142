// Fills one of each collection, and writes a dump and what their own iterators give.
// Usage: Entries DUMP LISTING
import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.ByteArrayOutputStream;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;

public class Entries {
  /** Its field hides the one in which the library keeps the size. */
  @SuppressWarnings("serial")
  static class Own extends HashMap<Object, Object> {
    int size = -1;
  }

  /** More references than are looked up in one step. */
  static class Wide {
    Object a, b = "b", c, d, e, f, g, h, i, j, k, l, m, n, o, p = "p", q, last = "the last";
  }

  static final Map<String, Object> ALL = new LinkedHashMap<>();
  static final List<String> KEYS = new ArrayList<>();
  static final Wide WIDE = new Wide();
  static final int COUNT = 3;
  static final byte[] BINARY = new byte[1000];
  static final ByteArrayOutputStream BODY = new ByteArrayOutputStream();
  static final String LONG = "é€ ".repeat(1000) + "the end";

  static <M extends Map<Object, Object>> M filled(M map, boolean takesNull) {
    for (int n = 0; n < KEYS.size(); n++) map.put(KEYS.get(n), n % 2 == 0 ? n : "v" + n);
    for (int n = 0; n < KEYS.size(); n += 5) map.remove(KEYS.get(n));
    if (takesNull) map.put("nothing", null);
    if (takesNull && !(map instanceof SortedMap)) map.put(null, "of null");
    return map;
  }

  static <C extends Collection<Object>> C filled(C all, boolean takesNull) {
    all.addAll(KEYS);
    for (int n = 0; n < KEYS.size(); n += 5) all.remove(KEYS.get(n));
    if (takesNull) all.add(null);
    // Around the end of a ring.
    if (all instanceof Queue<Object> queue) for (int n = 0; n < 60; n++) queue.add(queue.poll());
    return all;
  }

  static void add(Object collection) {
    ALL.put(collection.getClass().getSimpleName() + " " + ALL.size(), collection);
  }

  static String spell(Object value) {
    if (value instanceof CharSequence || value instanceof Enum) return "\"" + value + "\"";
    if (value instanceof Character) return "'" + value + "'";
    return String.valueOf(value instanceof Date date ? date.toInstant() : value);
  }

  public static void main(String[] args) throws Exception {
    // `Aa` and `BB` have one hash, so these sixteen turn a bucket into a tree.
    for (int n = 16; n < 32; n++) {
      KEYS.add(Integer.toBinaryString(n).substring(1).replace("0", "Aa").replace("1", "BB"));
    }
    for (int n = 0; n < 60; n++) KEYS.add("ключ" + n);

    LinkedHashMap<Object, Object> recent = filled(new LinkedHashMap<>(16, 0.75f, true), true);
    recent.get(KEYS.get(1));
    add(recent);
    for (Map<Object, Object> map : List.<Map<Object, Object>>of(new HashMap<>(), new Own(),
        new TreeMap<>(), new WeakHashMap<>(), new IdentityHashMap<>())) add(filled(map, true));
    for (Map<Object, Object> map : List.<Map<Object, Object>>of(new Hashtable<>(), new Properties(),
        new ConcurrentHashMap<>(), new ConcurrentSkipListMap<>())) add(filled(map, false));
    for (Collection<Object> all : List.<Collection<Object>>of(new ArrayList<>(), new LinkedList<>(),
        new Stack<>(), new CopyOnWriteArrayList<>(), new HashSet<>(), new LinkedHashSet<>(),
        new CopyOnWriteArraySet<>(), Collections.newSetFromMap(new IdentityHashMap<>()))) {
      add(filled(all, true));
    }
    for (Collection<Object> all : List.<Collection<Object>>of(new ArrayDeque<>(), new TreeSet<>(),
        new PriorityQueue<>(), new ArrayBlockingQueue<>(80), new LinkedBlockingQueue<>(),
        new LinkedBlockingDeque<>(), new PriorityBlockingQueue<>(), new ConcurrentLinkedQueue<>(),
        new ConcurrentLinkedDeque<>(), ConcurrentHashMap.newKeySet(), new ConcurrentSkipListSet<>())) {
      add(filled(all, false));
    }
    ConcurrentLinkedDeque<String> prepended = new ConcurrentLinkedDeque<>();
    for (String key : KEYS.subList(0, 7)) prepended.addFirst(key);
    EnumMap<TimeUnit, Object> units = new EnumMap<>(Map.of(TimeUnit.DAYS, 1));
    units.put(TimeUnit.SECONDS, null);
    for (Object other : List.of(prepended, units, EnumSet.of(TimeUnit.HOURS, TimeUnit.SECONDS),
        new HashMap<>(), new ArrayList<>(), new TreeMap<>(), new LinkedHashMap<>(),
        new ConcurrentHashMap<>(), new ConcurrentSkipListMap<>(), new LinkedBlockingQueue<>(),
        List.of(), List.of(1), List.of(1, 2), List.of(1, 2, 3), Set.of(1), Set.of(1, 2, 3),
        Map.of(1, 2), Map.of(1, 2, 3, 4), Collections.emptyMap(), Collections.singleton(null),
        Collections.singletonMap("k", null), Collections.unmodifiableList(KEYS),
        Collections.synchronizedMap(recent), Collections.unmodifiableSet(new TreeSet<>(KEYS)),
        new Object[] {null, "a", null, 2, null})) add(other);
    add(Arrays.asList(true, 'c', (byte) -1, (short) 2, Long.MIN_VALUE, 0.1f, 2.5, new AtomicLong(7),
        new StringBuilder("built").append(1), new StringBuffer("wide €"), TimeUnit.DAYS,
        new Date(-1_000), Instant.ofEpochSecond(1_700_000_000, 123_000_000), LocalDate.of(2024, 2, 29),
        LocalDateTime.of(2024, 2, 29, 1, 2, 3), new BigDecimal("-0.05"), new UUID(-2, 3)));
    for (int n = 0; n < BINARY.length; n++) BINARY[n] = (byte) n;
    BODY.write("GET /export?since=0 HTTP/1.1\r\n".getBytes(StandardCharsets.UTF_8));

    List<String> lines = new ArrayList<>();
    ALL.forEach((name, value) -> {
      lines.add("= " + name);
      if (value instanceof Map<?, ?> map) {
        for (var entry : map.entrySet()) lines.add(spell(entry.getKey()) + "\t" + spell(entry.getValue()));
      } else {
        int index = 0;
        for (Object element : value instanceof Object[] array ? Arrays.asList(array) : (Iterable<?>) value) {
          lines.add(index++ + "\t" + spell(element));
        }
      }
    });
    Files.write(Path.of(args[1]), lines);
    ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[0], true);
  }
}
