import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.Deflater;

/**
 * Opens 400 things that each own about 256 kB outside the heap, over two seconds.
 * Usage: java Outside deflaters|dropped|closed|buffers
 */
public class Outside {
    static final List<Object> KEPT = new ArrayList<>();

    static Deflater compress() {
        Deflater deflater = new Deflater();
        deflater.setInput(new byte[100]);
        deflater.finish();
        deflater.deflate(new byte[100]);
        return deflater;
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 400; i++) {
            switch (args[0]) {
                case "deflaters" -> KEPT.add(compress());
                case "dropped" -> compress();
                case "closed" -> compress().end();
                default -> KEPT.add(ByteBuffer.allocateDirect(256_000));
            }
            Thread.sleep(5);
        }
    }
}
