import java.util.LinkedList;
import java.util.List;

/**
 * Fills the heap to the last byte from a variable, and dies of it or recovers.
 * Usage: java -Xmx32m Hog die|recover
 */
public class Hog {
    static final class Meal {
        long a, b, c, d, e, f, g, h;
    }

    static void recover() {
        try {
            List<Meal> meals = new LinkedList<>();
            while (true) meals.add(new Meal());
        } catch (OutOfMemoryError e) {
            // The list goes with this frame.
        }
    }

    public static void main(String[] args) {
        System.out.println("hungry");
        if (args[0].equals("recover")) {
            recover();
            System.out.println("recovered");
            return;
        }
        List<Meal> meals = new LinkedList<>();
        while (true) meals.add(new Meal());
    }
}
