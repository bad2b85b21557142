import java.util.HashMap;
import java.util.Map;

/** Leaks carts for each line that it reads. */
public class Carts {
    static final Map<Integer, Cart> carts = new HashMap<>();

    static class Cart {
        final long[] items = new long[50];
    }

    static void fill() {
        for (int i = 0; i < 10_000; i++) carts.put(carts.size(), new Cart());
        System.out.println("filled");
    }

    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        while (System.in.read() != -1) fill();
    }
}
