import java.io.File;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.Instance;
import org.graalvm.visualvm.lib.jfluid.heap.JavaClass;

/**
 * Prints the id and retained size, by VisualVM's heap library, of each object of some classes.
 * Usage: java -cp $VISUALVM Retained.java FILE.hprof CLASS_REGEX
 */
public class Retained {
    public static void main(String[] args) throws Exception {
        for (JavaClass type : HeapFactory.createHeap(new File(args[0])).getJavaClassesByRegExp(args[1])) {
            for (Instance object : type.getInstances()) {
                System.out.printf("0x%x %d%n", object.getInstanceId(), object.getRetainedSize());
            }
        }
    }
}
