// SENT leaks, and so do each account's events. The other letters are steady: some are made at the same line,
// and some take about as much room. Half of the drafts are replaced, which adds nothing.
import java.util.*;

public class Mailer {
    record Letter(int number, byte[] body) {}
    record Account(List<byte[]> documents, List<String> events) {}

    static final Map<Integer, Account> ACCOUNTS = new HashMap<>();
    static final List<Letter> TEMPLATES = new ArrayList<>();
    static final List<Letter> SENT = new LinkedList<>();
    static final Letter[] RECENT = new Letter[30_000];
    static final Letter[] DRAFTS = new Letter[20_000];
    static final Map<Integer, Letter> TRANSLATIONS = new HashMap<>();

    static Letter write(int number) {
        return new Letter(number, new byte[480]); // the letters
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 40_000; i++) TEMPLATES.add(new Letter(i, new byte[480]));
        for (int i = 0; i < 40_000; i++) {
            ACCOUNTS.computeIfAbsent(i % 200, id -> new Account(new ArrayList<>(), new ArrayList<>())).documents.add(new byte[600]);
        }
        Arrays.setAll(DRAFTS, i -> new Letter(i, new byte[480]));
        for (int number = 0; number < 400_000; number++) {
            if (number % 40 == 0) DRAFTS[number / 40] = new Letter(number, new byte[480]);
            RECENT[number % RECENT.length] = write(number);
            if (number % 10 == 0) SENT.add(write(number));
            if (number % 41 == 0) ACCOUNTS.get(number % 200).events.add("sent ".repeat(160) + number);
            for (int i = 0; number == 180_000 && i < 40_000; i++) TRANSLATIONS.put(i, new Letter(i, new byte[480]));
            if (number % 1000 == 0) Thread.sleep(10);
        }
    }
}
