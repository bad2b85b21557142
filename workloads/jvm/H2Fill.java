import java.sql.*;

/**
 * Fills an in-memory H2 database, prints "ready", then waits for its input to end.
 * Usage: java -cp h2.jar H2Fill.java ROWS [CUSTOMERS]
 */
public class H2Fill {
    record Customer(String region, int orders) {}

    static final java.util.Map<Integer, Customer> CUSTOMERS = new java.util.HashMap<>();

    public static void main(String[] args) throws Exception {
        int rows = Integer.parseInt(args[0]);
        try (Connection c = DriverManager.getConnection("jdbc:h2:mem:shop")) {
            c.createStatement().execute("CREATE TABLE orders(id BIGINT PRIMARY KEY, customer VARCHAR(40),"
                    + " item VARCHAR(40), qty INT, price DECIMAL(10,2), placed TIMESTAMP)");
            c.setAutoCommit(false);
            PreparedStatement p = c.prepareStatement("INSERT INTO orders VALUES(?,?,?,?,?,?)");
            java.util.Random r = new java.util.Random(1);
            for (int i = 0; i < rows; i++) {
                p.setLong(1, i);
                p.setString(2, "customer-" + r.nextInt(1_000_000));
                p.setString(3, "item-" + r.nextInt(1_000_000));
                p.setInt(4, r.nextInt(5000));
                p.setBigDecimal(5, java.math.BigDecimal.valueOf(r.nextInt(10_000_000), 2));
                p.setTimestamp(6, new Timestamp(1_600_000_000_000L + i * 1000L));
                p.executeUpdate();
                if (i % 1000 == 999) c.commit();
            }
            c.commit();
            int customers = args.length > 1 ? Integer.parseInt(args[1]) : 0;
            for (int i = 0; i < customers; i++) {
                CUSTOMERS.put(r.nextInt(2000) * customers + i, new Customer("region-" + i % 20, i % 7));
            }
            System.out.println("ready");
            System.in.readAllBytes();
        }
    }
}
