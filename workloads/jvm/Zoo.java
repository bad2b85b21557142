import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Exchanger;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A heap with known contents. Prints "ready", and opens 500 more sessions for each line read. */
public class Zoo {
    static class Empty {}
    static class OneByte { byte a; }
    static class TwoBytes extends OneByte { byte b; }
    static class ThreeBytes extends TwoBytes { byte c; }
    static class OneLong { long a; }
    static class LongThenInt extends OneLong { int b; Object c; }

    static class Values {
        boolean yes = true;
        char letter = 'é';
        short small = -2;
        long big = -5_000_000_000L;
        double half = 0.5;
        Object nothing;
        String narrow = new String("café".toCharArray());
        String wide = new String("żółw 🐢".toCharArray());
        int[] numbers = {7, -8};
    }

    static class Worker extends Thread { byte state; }
    static class SubWorker extends Worker { long done; Object task; }
    static class IdleWorker extends SubWorker {}
    static class Loader extends ClassLoader { int loaded; }

    static class OwnSession { byte[] buffer = new byte[1000]; OwnShared shared; }
    static class OwnShared { long[] table = new long[500]; }
    static class OwnRegistry { Map<Integer, OwnSession> sessions = new HashMap<>(); }
    static class OwnLink { OwnLink next; }
    static class OwnRing { OwnRing next, previous; int[] load = new int[30]; }

    static class Blob { byte[] data; Blob(int size) { data = new byte[size]; } }
    static class SoftHolder { Object reference = new SoftReference<>(new Blob(300_000)); }
    static class StrongHolder { Blob blob = new Blob(200_000); }
    static class OnStack {}
    static class OnStackAndStatic {}

    static final List<Object> kept = new ArrayList<>();
    static final OwnRegistry registry = new OwnRegistry();
    static OwnLink list;
    static Object[] farAway;

    static void openSessions() {
        OwnShared shared = new OwnShared();
        for (int i = 0; i < 500; i++) {
            OwnSession session = new OwnSession();
            session.shared = shared;
            registry.sessions.put(1000 + registry.sessions.size(), session);
        }
    }

    static void build() throws Exception {
        for (int i = 0; i < 300; i++) {
            kept.addAll(List.of(new Empty(), new OneByte(), new TwoBytes(), new ThreeBytes()));
            kept.addAll(List.of(new OneLong(), new LongThenInt(), new Empty[i], new short[i], new Empty[i % 3][]));
            OwnLink link = new OwnLink();
            link.next = list;
            list = link;
        }
        OwnRing first = new OwnRing(), last = first;
        for (int i = 0; i < 50; i++) {
            last.next = new OwnRing();
            last.next.previous = last;
            last = last.next;
        }
        last.next = first;
        first.previous = last;
        StrongHolder holder = new StrongHolder();
        kept.addAll(List.of(first, new Values(), new SoftHolder(), holder, new WeakReference<>(holder.blob)));

        // Classes to which the JVM adds fields or padding of its own.
        kept.addAll(List.of(new Worker(), new SubWorker(), new IdleWorker(), new Loader(), new InternalError()));
        kept.add(new MutableCallSite(MethodHandles.constant(int.class, 1)));
        kept.add(StackWalker.getInstance().walk(frames -> frames.toList()));
        ForkJoinPool pool = new ForkJoinPool(1);
        pool.submit(() -> {}).get();
        Exchanger<Object> exchanger = new Exchanger<>();
        try {
            exchanger.exchange(pool, 1, TimeUnit.MILLISECONDS);
        } catch (TimeoutException expected) {
            kept.addAll(List.of(pool, exchanger));
        }
    }

    public static void main(String[] args) throws Exception {
        build();
        OnStack local = new OnStack();
        OnStackAndStatic both = new OnStackAndStatic();
        farAway = new Object[] {new Object[] {new Object[] {both}}};
        do {
            openSessions();
            System.out.println("ready");
        } while (System.in.read() == '\n');
        System.out.println(List.of(local, both).size());
    }
}
