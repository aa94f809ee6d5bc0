package dev.treadle.microprofile;

import jakarta.enterprise.inject.spi.BeanManager;
import org.glassfish.jersey.ext.cdi1x.internal.spi.InjectionManagerStore;
import org.glassfish.jersey.internal.inject.InjectionManager;
import org.jspecify.annotations.Nullable;

/**
 * Tells Jersey's bridge to CDI that {@code @Context} means the server's. Its own store fails as soon as a client is made.
 *
 * @hidden
 */
public final class ServerServices implements InjectionManagerStore {
    private volatile @Nullable InjectionManager server;

    @Override
    public void registerInjectionManager(InjectionManager services) {
        // Only the container binds this.
        if (services.getInstance(BeanManager.class) != null) {
            server = services;
        }
    }

    @Override
    public @Nullable InjectionManager getEffectiveInjectionManager() {
        return server;
    }
}
