import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Collections;
import java.util.concurrent.locks.LockSupport;
import java.util.jar.JarFile;

/** Deploys a library again and again. Each old class loader is kept by a `thread` or a thread `local`. */
public class Redeploy {
    static final String JAR = "/usr/share/java/h2.jar";

    public static class App implements Runnable {
        static final ThreadLocal<Object> CTX = new ThreadLocal<>();

        @Override
        public void run() {
            CTX.set(this);
        }
    }

    public static void main(String[] args) throws Exception {
        boolean byThread = args[0].equals("thread");
        URL own = Redeploy.class.getProtectionDomain().getCodeSource().getLocation();
        URL[] path = {own, Path.of(JAR).toUri().toURL()};
        for (int round = 0; round < (byThread ? 7 : 30); round++) {
            try (var loader = new URLClassLoader(path, ClassLoader.getPlatformClassLoader())) {
                load(loader, byThread ? "org/h2/" : "org/h2/expression/");
                if (byThread) {
                    Thread metrics = new Thread(LockSupport::park, "metrics");
                    metrics.setContextClassLoader(loader);
                    metrics.setDaemon(true);
                    metrics.start();
                } else {
                    ((Runnable) loader.loadClass("Redeploy$App").getConstructor().newInstance()).run();
                }
            }
            Thread.sleep(byThread ? 1000 : 150);
        }
    }

    static void load(ClassLoader loader, String folder) throws Exception {
        try (var jar = new JarFile(JAR)) {
            for (var entry : Collections.list(jar.entries())) {
                String name = entry.getName();
                if (!name.startsWith(folder) || !name.endsWith(".class")) continue;
                try {
                    loader.loadClass(name.replace(".class", "").replace('/', '.'));
                } catch (LinkageError needsAnotherLibrary) {
                    continue;
                }
            }
        }
    }
}
