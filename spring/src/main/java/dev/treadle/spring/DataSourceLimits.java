package dev.treadle.spring;

import com.zaxxer.hikari.HikariDataSource;
import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.LimitedDataSource;
import dev.treadle.http.Request;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntSupplier;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.datasource.AbstractDriverBasedDataSource;
import org.springframework.util.ClassUtils;

/**
 * Puts a {@link Limit} in front of connection pools, where a server's few threads used to stand. The bean keeps its class, so it
 * can be injected and measured as before. Health probes skip the queue.
 */
final class DataSourceLimits implements BeanPostProcessor, Ordered {
    /** As many as Tomcat would hold connections for. */
    private static final int QUEUE = 8192;

    /** A source with no pool opened as many connections as Tomcat had threads. */
    private static final int UNPOOLED = 200;

    private static final LimitSettings.OfDataSource DEFAULTS = new LimitSettings.OfDataSource(true, null, null, null);
    private static final boolean HIKARI =
            ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", DataSourceLimits.class.getClassLoader());

    private final Binder binder;
    private final Probes probes;

    DataSourceLimits(Environment environment) {
        binder = Binder.get(environment);
        probes = new Probes(environment);
    }

    /** Before those that wrap a data source in another class. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof DataSource source)) {
            return bean;
        }
        LimitSettings.OfDataSource settings = settingsOf(name);
        boolean hikari = HIKARI && source instanceof HikariDataSource;
        if (!settings.enabled()
                || !(hikari || source instanceof AbstractDriverBasedDataSource || settings.concurrency() != null)) {
            return bean;
        }
        int fixed = Objects.requireNonNullElse(settings.concurrency(), UNPOOLED);
        IntSupplier size = hikari && settings.concurrency() == null
                ? ((HikariDataSource) source)::getMaximumPoolSize
                : () -> fixed;
        Duration usualWait =
                hikari ? Duration.ofMillis(((HikariDataSource) source).getConnectionTimeout()) : Duration.ofSeconds(30);
        Limit limit = Limit.builder(name)
                .concurrency(size.getAsInt())
                .queue(Objects.requireNonNullElse(settings.queue(), QUEUE))
                .maxWait(Objects.requireNonNullElse(settings.maxWait(), usualWait))
                .build();
        return proxy(source, limit, size);
    }

    /** A key may spell {@code ordersDataSource} as {@code orders-data-source}. */
    private LimitSettings.OfDataSource settingsOf(String bean) {
        return binder.bindOrCreate("treadle.limits", LimitSettings.class).dataSources().entrySet().stream()
                .filter(entry -> names(entry.getKey(), bean))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(DEFAULTS);
    }

    static boolean names(String key, String bean) {
        return key.replace("-", "").equalsIgnoreCase(bean.replace("-", ""));
    }

    private Object proxy(DataSource source, Limit limit, IntSupplier size) {
        DataSource limited = LimitedDataSource.of(source, limit);
        ProxyFactory proxy = new ProxyFactory(source);
        proxy.setProxyTargetClass(!Modifier.isFinal(source.getClass().getModifiers()));
        proxy.addAdvice((MethodInterceptor) call -> {
            if (!call.getMethod().getName().equals("getConnection")
                    || Request.current().filter(probes::isProbe).isPresent()) {
                return call.proceed();
            }
            if (limit.concurrency() != size.getAsInt()) {
                limit.resize(size.getAsInt()); // A pool can be resized while it runs.
            }
            var login = call.getArguments();
            return login.length == 0
                    ? limited.getConnection()
                    : limited.getConnection((String) login[0], (String) login[1]);
        });
        return proxy.getProxy(ClassUtils.getDefaultClassLoader());
    }
}
