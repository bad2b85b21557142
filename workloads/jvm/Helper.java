import java.nio.file.Files;
import java.nio.file.Path;

/** A Java agent that, like many, has a main of its own. It says whether libanl was preloaded. */
public class Helper {
    public static void premain(String options) throws Exception {
        byte[] maps = Files.readAllBytes(Path.of("/proc/self/maps"));
        System.out.println("preloaded " + new String(maps).contains("libanl"));
    }

    public static void main(String[] args) {
        System.out.println("Usage: java -javaagent:helper.jar ...");
    }
}
