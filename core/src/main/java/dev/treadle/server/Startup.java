package dev.treadle.server;

import dev.treadle.concurrent.PinReport;
import dev.treadle.concurrent.Roots;
import dev.treadle.concurrent.Watchdog;
import dev.treadle.http.Observer;
import dev.treadle.internal.exchange.Bounds;
import dev.treadle.internal.exchange.OpenConnections;
import dev.treadle.internal.exchange.Service;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Takes a server from its settings to accepting connections, and leaves nothing open if a step fails.
 *
 * @param defaultHost whether the first listener is on loopback only because no host was given
 */
record Startup(
        Duration watchdog,
        @Nullable Duration pinThreshold,
        long exitDelay,
        long stopGrace,
        boolean stopOnExit,
        boolean defaultHost,
        List<Observer> observers,
        List<Consumer<Server>> startHooks) {

    Server run(List<Listener> listeners, Function<Listener, Service> serviceFor) throws IOException {
        List<Service> services = listeners.stream().map(serviceFor).toList();
        OpenConnections connections = services.getFirst().connections();
        Bounds bounds = services.getFirst().bounds();
        Supervisor supervisor = new Supervisor(connections, exitDelay, stopGrace);
        try {
            List<Entrance> entrances = new ArrayList<>();
            for (int i = 0; i < listeners.size(); i++) {
                entrances.add(supervisor.open(services.get(i), listeners.get(i).steps()));
                SocketAddress address = listeners.get(i).address();
                if (address != null) {
                    entrances.getLast().bind(address);
                }
            }
            PinReport pins = watch(supervisor, connections);
            Server server = new Server(supervisor, connections, entrances, stopGrace, bounds, pins);
            for (Observer observer : observers) {
                supervisor.hold(observer.start());
            }
            startHooks.forEach(hook -> hook.accept(server));
            for (Entrance entrance : entrances) {
                entrance.startAccepting(); // Only now, so that a start that fails has run no request.
            }
            supervisor.start(announcement(entrances), stopOnExit);
            return server;
        } catch (Throwable e) {
            supervisor.requestStop(0, 0);
            supervisor.stop();
            throw e;
        }
    }

    private @Nullable PinReport watch(Supervisor supervisor, OpenConnections connections) {
        supervisor.hold(Roots.add(connections));
        if (watchdog.isPositive()) {
            supervisor.hold(Watchdog.start(watchdog));
        }
        if (pinThreshold == null) {
            return null;
        }
        PinReport pins = PinReport.start(pinThreshold);
        supervisor.hold(pins::close);
        return pins;
    }

    private String announcement(List<Entrance> entrances) {
        StringJoiner line = new StringJoiner(", ", "listening on ", "").setEmptyValue("listening in memory");
        for (Entrance entrance : entrances) {
            SocketAddress address = entrance.address();
            if (address != null) {
                line.add((address instanceof InetSocketAddress ? entrance.scheme() + "://" : "")
                        + ListenSocket.describe(address));
            }
        }
        return defaultHost ? line + " (loopback only; set host to 0.0.0.0 to serve other machines)" : line.toString();
    }
}
