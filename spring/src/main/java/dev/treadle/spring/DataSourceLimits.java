package dev.treadle.spring;

import com.zaxxer.hikari.HikariDataSource;
import dev.treadle.concurrent.Limit;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.function.IntSupplier;
import javax.sql.DataSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.datasource.AbstractDriverBasedDataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.SmartDataSource;
import org.springframework.util.ClassUtils;

/**
 * Puts a {@link Limit} in front of connection pools, where a server's few threads used to stand. The bean keeps its class, so it
 * can be injected and measured as before.
 */
final class DataSourceLimits implements BeanPostProcessor, Ordered {
    /** A source with no pool opened as many connections as Tomcat had threads. */
    private static final int UNPOOLED = 200;

    private static final LimitSettings.OfDataSource DEFAULTS = new LimitSettings.OfDataSource(true, null, null, null);
    private static final boolean HIKARI =
            ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", DataSourceLimits.class.getClassLoader());

    private final Binder binder;

    /** Those that are beans, and so have had their own settings. One can come again, under another name or in a wrapper. */
    private final Map<DataSource, Boolean> seen = Collections.synchronizedMap(new WeakHashMap<>());

    DataSourceLimits(Environment environment) {
        binder = Binder.get(environment);
    }

    /** Before those that wrap a data source in another class. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        // A scoped proxy's target comes here by itself.
        if (!(bean instanceof DataSource source) || bean instanceof ScopedObject) {
            return bean;
        }
        String name =
                ScopedProxyUtils.isScopedTarget(beanName) ? ScopedProxyUtils.getOriginalBeanName(beanName) : beanName;
        LimitSettings.OfDataSource settings = settingsOf(name);
        DataSource guarded = settings.enabled() ? guard(source, name, settings) : source;
        seen.put(guarded, true);
        return guarded;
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

    private DataSource guard(DataSource source, String name, LimitSettings.OfDataSource settings) {
        // A smart source shares its connections, which nobody closes.
        if (source instanceof SmartDataSource && !(source instanceof DelegatingDataSource)) {
            return source;
        }
        // A pool that is no bean gets its limit inside the wrapper, where a lazy connection that is never used takes no
        // permit.
        if (source instanceof DelegatingDataSource wrapper) {
            DataSource target = wrapper.getTargetDataSource();
            if (target != null && !seen.containsKey(target)) {
                wrapper.setTargetDataSource(guard(target, name, settings));
                return source;
            }
        }
        boolean hikari = HIKARI && source instanceof HikariDataSource;
        boolean usual = (hikari || source instanceof AbstractDriverBasedDataSource) && !seen.containsKey(source);
        if (!usual && settings.concurrency() == null) {
            return source;
        }
        int fixed = Objects.requireNonNullElse(settings.concurrency(), UNPOOLED);
        IntSupplier size = hikari && settings.concurrency() == null
                ? () -> Math.max(
                        1,
                        ((HikariDataSource) source).getMaximumPoolSize()) // An older Hikari has none until it starts.
                : () -> fixed;
        Duration usualWait =
                hikari ? Duration.ofMillis(((HikariDataSource) source).getConnectionTimeout()) : Duration.ofSeconds(30);
        Duration maxWait = Objects.requireNonNullElse(settings.maxWait(), usualWait);
        Limit limit = Limit.builder(name)
                .concurrency(size.getAsInt())
                .queue(Objects.requireNonNullElse(settings.queue(), QueueBound.MOST))
                .maxWait(maxWait)
                .build();
        ProxyFactory proxy = new ProxyFactory(source);
        proxy.setProxyTargetClass(!Modifier.isFinal(source.getClass().getModifiers()));
        proxy.addAdvice(
                new ConnectionGate(source, limit, size, settings.queue() == null ? new QueueBound(maxWait) : null));
        return (DataSource) proxy.getProxy(ClassUtils.getDefaultClassLoader());
    }
}
