package dev.treadle.internal.exchange;

import dev.treadle.internal.base.Log;
import dev.treadle.internal.net.Connection;
import java.io.IOException;

/**
 * A server's connection whose protocol runs in turns: each on a fresh thread that holds the inbox's reader role, so that
 * an idle connection has no thread. Timeouts and stops only start a turn, which looks for itself at what is due.
 */
public abstract class ServedConnection implements Connection.Protocol, OpenConnections.Member, Runnable {
    private static final Log LOG = new Log("dev.treadle.server");

    protected final Service service;
    protected final Connection connection;

    protected ServedConnection(Service service, Connection connection) {
        this.service = service;
        this.connection = connection;
    }

    /** One turn. Returns false if the connection is done. After true, this thread is no longer the reader. */
    protected abstract boolean advance() throws IOException;

    protected void startTurn() {
        service.threads().start(this);
    }

    protected void finish() {
        service.connections().close(this, connection);
    }

    /** Begins to serve a connection that was just accepted. */
    public final void start() {
        connection.attach(this);
        service.connections().add(this);
        connection.start();
    }

    /** Takes over the connection, and its reader role, from the member that has had it so far. */
    public final void succeed(OpenConnections.Member previous) {
        service.connections().replace(previous, this);
        connection.attach(this);
        run();
    }

    @Override
    public final void readable() {
        try {
            startTurn();
        } catch (Throwable e) {
            finish();
            throw e;
        }
    }

    @Override
    public final void run() {
        boolean open = false;
        try {
            open = advance();
        } catch (IOException _) {
            // The peer has gone.
        } catch (Throwable e) {
            LOG.fault("a connection failed", e);
        } finally {
            if (!open) {
                finish();
            }
        }
    }

    @Override
    public final void abort() {
        connection.abort();
    }
}
