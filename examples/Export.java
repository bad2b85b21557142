import java.util.ArrayList;
import java.util.List;

/** Reads a whole table before it writes any of it, and so runs out of memory. */
public class Export {
  record Row(long id, String customer, byte[] invoice) {}

  static List<Row> readAll(String table) {
    List<Row> rows = new ArrayList<>();
    for (long id = 0; id < 1_000_000; id++) {
      rows.add(new Row(id, table + "-" + id % 100, new byte[2000]));
    }
    return rows;
  }

  public static void main(String[] arguments) {
    new Thread(() -> System.out.println(readAll("invoices").size()), "nightly-export").start();
  }
}
