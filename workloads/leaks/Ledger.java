import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;

/** Loads its accounts once, and then makes statements that it throws away. */
public class Ledger {
    static final TreeMap<String, long[]> ACCOUNTS = new TreeMap<>();

    public static void main(String[] args) throws Exception {
        for (int number = 0; number < 100_000; number++) ACCOUNTS.put("account " + number, new long[20]);
        long lines = 0;
        for (int round = 0; round < 100; round++) {
            List<String> statement = new ArrayList<>();
            for (int i = 0; i < 3000; i++) statement.add(ACCOUNTS.ceilingKey("account " + i) + ": " + round);
            lines += statement.size();
            Thread.sleep(25);
        }
        System.out.println(lines);
    }
}
