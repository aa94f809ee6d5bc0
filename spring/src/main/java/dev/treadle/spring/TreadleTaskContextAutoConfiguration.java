package dev.treadle.spring;

import dev.treadle.concurrent.Registration;
import dev.treadle.concurrent.TaskContext;
import dev.treadle.concurrent.TaskScope;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.Map;
import java.util.function.Supplier;
import org.slf4j.MDC;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.i18n.LocaleContext;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextHolderStrategy;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/**
 * Has Spring's thread-bound state follow work into the children of a {@link TaskScope}. Transactions and persistence contexts
 * are left out on purpose: neither is safe for two threads.
 */
@AutoConfiguration
public final class TreadleTaskContextAutoConfiguration {
    TreadleTaskContextAutoConfiguration() {}

    @Bean
    @Lazy(false)
    Registration treadleCarriesRequestAttributes() {
        return TaskContext.<RequestAttributes>carry(
                RequestContextHolder::getRequestAttributes, RequestContextHolder::setRequestAttributes);
    }

    @Bean
    @Lazy(false)
    Registration treadleCarriesLocale() {
        return TaskContext.<LocaleContext>carry(
                LocaleContextHolder::getLocaleContext, LocaleContextHolder::setLocaleContext);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MDC.class)
    static class Logging {
        @Bean
        @Lazy(false)
        Registration treadleCarriesMdc() {
            return TaskContext.<Map<String, String>>carry(
                    MDC::getCopyOfContextMap, values -> MDC.setContextMap(values == null ? Map.of() : values));
        }
    }

    /** An observation's scope brings its trace along. */
    @Bean
    @Lazy(false)
    Registration treadleCarriesObservation(ObjectProvider<ObservationRegistry> registries) {
        ObservationRegistry registry = registries.getIfUnique(() -> ObservationRegistry.NOOP);
        return TaskContext.<Observation>carryInScope(
                registry::getCurrentObservation, observation -> observation.openScope()::close);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(SecurityContextHolder.class)
    static class Security {
        /** Each child gets a context of its own, so none can change who its siblings run as. */
        @Bean
        @Lazy(false)
        Registration treadleCarriesAuthentication(ObjectProvider<SecurityContextHolderStrategy> strategies) {
            SecurityContextHolderStrategy own = strategies.getIfUnique();
            Supplier<SecurityContextHolderStrategy> holder =
                    own == null ? SecurityContextHolder::getContextHolderStrategy : () -> own;
            return TaskContext.<Authentication>carry(
                    () -> holder.get().getContext().getAuthentication(), authentication -> {
                        holder.get().clearContext();
                        if (authentication != null) {
                            SecurityContext context = holder.get().createEmptyContext();
                            context.setAuthentication(authentication);
                            holder.get().setContext(context);
                        }
                    });
        }
    }
}
