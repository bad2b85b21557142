/**
 * Keeps MILLIONS of small objects, collects, prints its process id, and waits for its input to end.
 * Usage: java Bulk MILLIONS
 */
public class Bulk {
    static final class Item {}

    static Item[][] kept;

    public static void main(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        kept = new Item[Integer.parseInt(args[0]) * 1000][1000];
        for (Item[] row : kept) java.util.Arrays.setAll(row, i -> new Item());
        System.gc();
        System.out.println(ProcessHandle.current().pid());
        System.in.readAllBytes();
    }
}
