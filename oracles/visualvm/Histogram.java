import java.io.File;
import org.graalvm.visualvm.lib.jfluid.heap.Heap;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.JavaClass;

/**
 * Prints the count, bytes and name of each class, by VisualVM's heap library.
 * Usage: java -cp $VISUALVM Histogram.java FILE.hprof
 */
public class Histogram {
    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        // Retained sizes need more of a file than counts do.
        heap.getBiggestObjectsByRetainedSize(1);
        for (JavaClass type : heap.getAllClasses()) {
            System.out.printf("%d %d %s%n", type.getInstancesCount(), type.getAllInstancesSize(), type.getName());
        }
    }
}
