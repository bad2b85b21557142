import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;

/** Keeps 12 MB as a hidden class's data, which no dump refers to. Usage: ClassData DUMP */
public class ClassData {
    static Class<?> hidden;

    static final class Template {}

    static void define() throws Exception {
        try (InputStream file = ClassData.class.getResourceAsStream("ClassData$Template.class")) {
            hidden =
                    MethodHandles.lookup()
                            .defineHiddenClassWithClassData(
                                    file.readAllBytes(), new long[1_500_000], true)
                            .lookupClass();
        }
    }

    public static void main(String[] args) throws Exception {
        define();
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[0], true);
    }
}
