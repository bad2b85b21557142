import static org.junit.Assert.assertEquals;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

/** $TESTS tests, each with a database of its own. It is healthy unless $LEAK is `audit`. */
@RunWith(Parameterized.class)
public class OrdersTest {
    static final List<Order> AUDIT = new ArrayList<>();

    record Order(long id, String customer) {}

    @Parameterized.Parameter
    public int number;

    @Parameterized.Parameters
    public static List<Integer> numbers() {
        return IntStream.range(0, Integer.parseInt(System.getenv("TESTS"))).boxed().toList();
    }

    @Test
    public void readsWhatItWrote() throws SQLException {
        try (Connection database = DriverManager.getConnection("jdbc:h2:mem:orders" + number)) {
            database.createStatement()
                    .execute("create table orders as select x, 'customer ' || x from system_range(1, 2000)");
            List<Order> orders = new ArrayList<>();
            ResultSet rows = database.createStatement().executeQuery("select * from orders");
            while (rows.next()) orders.add(new Order(rows.getLong(1), rows.getString(2)));
            if ("audit".equals(System.getenv("LEAK"))) AUDIT.addAll(orders);
            assertEquals(2000, orders.size());
        }
    }
}
