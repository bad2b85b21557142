import java.util.Arrays;

/** Runs the main class that it is given, and then idles for as long again. */
public class Idle {
    public static void main(String[] args) throws Exception {
        long start = System.currentTimeMillis();
        Object rest = Arrays.copyOfRange(args, 1, args.length);
        Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest);
        Thread.sleep(System.currentTimeMillis() - start);
        System.exit(0);
    }
}
