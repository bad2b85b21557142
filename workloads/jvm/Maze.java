import java.util.ArrayList;
import java.util.List;

/**
 * A main with every kind of jump and frame, which calls itself, and keeps 500 crumbs in a variable.
 * Usage: java Maze [DEPTH]
 */
public class Maze {
    static final class Crumb {}

    public static void main(String[] args) {
        int depth = args.length == 0 ? 12 : Integer.parseInt(args[0]);
        List<Crumb> crumbs = new ArrayList<>();
        if (depth > 0) main(new String[] {Integer.toString(depth - 1)});
        long sum = 1L << 40;
        switch (depth) {
            case 0: return;
            case 1: sum += 1; break;
            case 2: System.out.println("two"); return;
            case 3: sum *= 0.5 > depth ? 2 : 3; break;
            default: depth += 1000;
        }
        switch (depth) {
            case 1004: return;
            case 1: System.out.println(new StringBuilder(sum > 5 ? "big" : "small")); return;
            case 1_000_000: sum = 0; break;
            default: sum -= depth;
        }
        synchronized (crumbs) {
            if (depth == 1005) return;
        }
        try {
            if (depth == 1006) return;
            if (depth == 1007) throw new IllegalStateException();
            if (depth == 1008) System.out.println((new String[1])[0].length());
        } catch (RuntimeException e) {
            System.out.println(e + " at " + e.getStackTrace()[0]);
            return;
        } finally {
            System.out.println(depth + " " + sum);
        }
        Runnable drop = () -> crumbs.add(new Crumb());
        for (int i = 0; i < (depth == 1012 ? 500 : 1); i++) drop.run();
    }
}
