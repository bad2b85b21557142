/** Receipts are dropped faster than their finalizers run. */
public class Finalizers {
    static class Receipt {
        final byte[] image = new byte[4000];

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() throws InterruptedException {
            Thread.sleep(20);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int turn = 0; turn < 1000; turn++) {
            for (int receipt = 0; receipt < 6; receipt++) new Receipt();
            Thread.sleep(4);
        }
    }
}
