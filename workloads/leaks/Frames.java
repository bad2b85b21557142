import java.nio.ByteBuffer;
import java.util.LinkedList;
import java.util.List;

/** Keeps each frame that it sends until the other side confirms it, which that never does. */
public class Frames {
    static final List<ByteBuffer> UNCONFIRMED = new LinkedList<>();

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 100; round++) {
            for (int i = 0; i < 20; i++) UNCONFIRMED.add(ByteBuffer.allocateDirect(16_000).putInt(round));
            Thread.sleep(25);
        }
    }
}
