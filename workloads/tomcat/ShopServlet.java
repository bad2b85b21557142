import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import java.io.IOException;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * A shop with a database, a bounded cache and a cart for each session. It is healthy unless $LEAK is
 * `cache`, or is `local` or `thread` and the application is redeployed. `/export` runs out of memory.
 */
@SuppressWarnings("serial")
public class ShopServlet extends HttpServlet {
    static final String LEAK = System.getenv().getOrDefault("LEAK", "");
    static final ThreadLocal<RequestContext> CONTEXT = new ThreadLocal<>();
    static final Map<String, Quote> QUOTES = new ConcurrentHashMap<>();
    static final Map<Integer, String> NAMES = Collections.synchronizedMap(new LinkedHashMap<>(16, .75f, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Integer, String> eldest) {
            return size() > 500;
        }
    });

    record RequestContext(String uri) {}

    record Quote(String name, long at, String body) {}

    record Cart(String token, List<String> items) {}

    Driver driver;
    Connection database;

    @Override
    public void init() throws ServletException {
        driver = ServiceLoader.load(Driver.class).findFirst().orElseThrow();
        try {
            database = connect();
            database.createStatement().execute("create table product as select x id, 'Product ' || x || "
                    + "repeat('.', 100) name from system_range(1, 5000); create index on product(id)");
        } catch (SQLException error) {
            throw new ServletException(error);
        }
        if (LEAK.equals("thread")) {
            Thread metrics = new Thread(ShopServlet::report, "shop-metrics");
            metrics.setDaemon(true);
            metrics.start();
        }
    }

    static void report() {
        while (true) LockSupport.parkNanos(1_000_000_000);
    }

    Connection connect() throws SQLException {
        return driver.connect("jdbc:h2:mem:shop;DB_CLOSE_ON_EXIT=FALSE", new Properties());
    }

    @Override
    public void destroy() {
        try {
            database.createStatement().execute("shutdown");
            for (Driver registered : Collections.list(DriverManager.getDrivers())) {
                DriverManager.deregisterDriver(registered);
            }
        } catch (SQLException error) {
            log("The database did not shut down", error);
        }
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        if (request.getServletPath().equals("/export")) {
            response.getWriter().append(export(Integer.parseInt(request.getParameter("since"))));
            return;
        }
        if (LEAK.equals("local")) CONTEXT.set(new RequestContext(request.getRequestURI()));
        int id = Integer.parseInt(request.getParameter("id"));
        String name = NAMES.get(id);
        if (name == null) NAMES.put(id, name = find(id));

        HttpSession session = request.getSession();
        Cart cart = (Cart) session.getAttribute("cart");
        if (cart == null) session.setAttribute("cart", cart = new Cart("user " + id, new ArrayList<>()));
        if (cart.items().size() > 10) cart.items().clear();
        cart.items().add(name);

        if (LEAK.equals("cache") && id % 5 == 0) quote(name);
        response.getWriter().println(name);
    }

    String find(int id) throws IOException {
        String sql = "select name from product where id = ?";
        try (Connection connection = connect(); PreparedStatement query = connection.prepareStatement(sql)) {
            query.setInt(1, id);
            ResultSet row = query.executeQuery();
            row.next();
            return row.getString(1);
        } catch (SQLException error) {
            throw new IOException(error);
        }
    }

    /** What fails is one large allocation, so no other thread runs out first. */
    StringBuilder export(int since) throws IOException {
        String sql = "select x, repeat('n', 1000) from system_range(1, 50000000) where x > " + since;
        StringBuilder csv = new StringBuilder(1 << 20);
        try (Connection connection = connect()) {
            connection.createStatement().execute("set lazy_query_execution true");
            ResultSet row = connection.createStatement().executeQuery(sql);
            while (row.next()) csv.append(row.getLong(1)).append(',').append(row.getString(2)).append('\n');
        } catch (SQLException error) {
            throw new IOException(sql, error);
        }
        return csv;
    }

    void quote(String name) {
        QUOTES.put(UUID.randomUUID().toString(), new Quote(name, System.nanoTime(), name.repeat(6)));
    }
}
