import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.*;

/** The heap that docs/query.md asks about. Usage: Store FILE [SESSIONS] */
public class Store {
    enum Plan { FREE, PAID }

    static class User {
        String name;
        String country;
        Plan plan;
    }

    static class Session {
        User user;
        int requests;
        boolean expired;
        byte[] upload;
    }

    /** One field of each type. */
    static class Limits {
        byte tiny = -3;
        short small = -300;
        long large = Long.MIN_VALUE;
        float share = 0.1f;
        double rate = 2.5;
        char sign = '€';
        Integer boxed = 70_000;
        String wide = "naïve ☃";
        String none;
        int[] steps = {10, 20, 30};
    }

    static final Map<String, Session> SESSIONS = new HashMap<>();
    static final List<Session> AUDIT = new ArrayList<>();
    static final Limits LIMITS = new Limits();
    static int opened;

    public static void main(String[] args) throws Exception {
        String[] countries = {"Norway", "Norway", "Norway", "Chile", "Chile", "Japan"};
        int count = args.length > 1 ? Integer.parseInt(args[1]) : 6000;
        for (; opened < count; opened++) {
            Session session = new Session();
            session.user = new User();
            session.user.name = "user" + opened + "@example.com";
            session.user.country = new String(countries[opened % 6].toCharArray());
            session.user.plan = opened % 10 == 0 ? Plan.PAID : Plan.FREE;
            session.requests = opened % 7;
            session.expired = opened % 4 == 0;
            session.upload = new byte[opened == 42 ? 5_000_000 : 200];
            SESSIONS.put("token-" + opened, session);
            if (opened == 42) AUDIT.add(session);
        }
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[0], true);
    }
}
