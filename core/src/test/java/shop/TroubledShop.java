package shop;

import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.Snapshot;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.concurrent.Watchdog;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.server.Listener;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;

/**
 * A program whose routes hold carriers in each way there is, until {@code /release} on its second port, which is served
 * by platform threads. It is outside Treadle's packages so that reports take it for an application. The conformance
 * suites run it too, so it uses only Treadle and the JDK.
 */
@SuppressWarnings("restricted")
public final class TroubledShop {
    private static final Duration LIFETIME = Duration.ofMinutes(1);
    private static final CountDownLatch RELEASE = new CountDownLatch(1);
    private static final Limit STOCK =
            Limit.builder("stock").concurrency(4).queue(1000).maxWait(LIFETIME).build();
    private static final Object LEDGER = new Object();

    private static volatile Server server;

    private static final class Prices {
        static final String LIST = load();

        private static String load() {
            while (RELEASE.getCount() > 0) {
                nap();
            }
            return "done";
        }
    }

    private static final class Taxes {
        static final String RATES = load();

        private static String load() {
            try {
                Thread.sleep(25);
                return "done";
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    private TroubledShop() {}

    public static void main(String[] args) throws Exception {
        Router diagnosis = Router.builder()
                .get("/snapshot", _ -> Response.text(Snapshot.take().toString()))
                .get("/stalled", _ -> Response.text("" + Watchdog.stalledFor().toMillis()))
                .get("/pins", _ -> Response.text(pins()))
                .get("/release", _ -> {
                    RELEASE.countDown();
                    return Response.text("released");
                })
                .build();
        ServerBuilder builder = Server.builder()
                .port(0)
                .handler(routes())
                .listener(Listener.tcp("127.0.0.1", 0).withHandler(diagnosis).onPlatformThreads())
                .stopOnExit(false);
        if (System.getProperty("watchdog") != null) {
            builder.watchdog(Duration.ofMillis(Long.getLong("watchdog")));
        }
        if (System.getProperty("pins") != null) {
            builder.reportPins(Duration.ofMillis(Long.getLong("pins")));
        }
        server = builder.start();
        System.out.println("ports " + server.port() + " "
                + ((InetSocketAddress) server.addresses().getLast()).getPort() + ".");
        Thread.sleep(LIFETIME);
        Runtime.getRuntime().halt(1);
    }

    private static Router routes() {
        return Router.builder()
                .get("/stock", _ -> Response.text("" + TaskScope.map(List.of(1, 2), item -> STOCK.call(() -> item))))
                .get("/spin/{id}", _ -> Response.text(spin()))
                .get("/subtask/{id}", _ -> Response.text("" + TaskScope.map(List.of(1), _ -> spin())))
                .get("/upcall/{id}", _ -> Response.text(underNativeFrame("awaitRelease")))
                .get("/downcall/{id}", _ -> Response.text(sleepInNativeCode()))
                .get("/prices/{id}", _ -> {
                    System.out.println("holding");
                    return Response.text(Prices.LIST);
                })
                .get("/job/{id}", _ -> {
                    Thread.startVirtualThread(TroubledShop::spin);
                    return Response.text("started");
                })
                .get("/brief-upcall", _ -> Response.text(underNativeFrame("nap")))
                .get("/taxes", _ -> Response.text(Taxes.RATES))
                .get("/ledger", _ -> {
                    synchronized (LEDGER) {
                        return Response.text(nap());
                    }
                })
                .build();
    }

    private static String pins() {
        return server.pins().stream()
                .map(site -> site.count() + " at " + site.callSite() + "\n")
                .collect(Collectors.joining());
    }

    private static String spin() {
        System.out.println("holding");
        while (RELEASE.getCount() > 0) {
            Thread.onSpinWait();
        }
        return "done";
    }

    @SuppressWarnings("UnusedMethod") // Called by name.
    private static String awaitRelease() {
        try {
            RELEASE.await();
            return "done";
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String nap() {
        try {
            Thread.sleep(25);
            return "done";
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String underNativeFrame(String method) {
        try (Arena arena = Arena.ofConfined()) {
            MethodHandle target = MethodHandles.dropReturn(
                    MethodHandles.lookup().findStatic(TroubledShop.class, method, MethodType.methodType(String.class)));
            Linker linker = Linker.nativeLinker();
            FunctionDescriptor signature = FunctionDescriptor.ofVoid();
            MethodHandle call = linker.downcallHandle(linker.upcallStub(target, signature, arena), signature);
            System.out.println("holding");
            call.invokeExact();
            return "done";
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    /** No release ends this one. */
    private static String sleepInNativeCode() {
        Linker linker = Linker.nativeLinker();
        MethodHandle sleep = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("sleep"), FunctionDescriptor.ofVoid(ValueLayout.JAVA_INT));
        try {
            System.out.println("holding");
            sleep.invokeExact((int) LIFETIME.toSeconds());
            return "done";
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }
}
