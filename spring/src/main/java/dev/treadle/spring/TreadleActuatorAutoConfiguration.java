package dev.treadle.spring;

import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.web.server.ConditionalOnManagementPort;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementContextFactory;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.server.servlet.ServletWebServerFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Gives Actuator a management port, Treadle's meters and the requests in flight. */
@AutoConfiguration
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
public final class TreadleActuatorAutoConfiguration {
    TreadleActuatorAutoConfiguration() {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ManagementContextFactory.class)
    static class Endpoints {
        /** The management port has a server of its own, and so bounds of its own. */
        @Bean
        @ConditionalOnManagementPort(ManagementPortType.DIFFERENT)
        static ManagementContextFactory treadleManagementContextFactory() {
            return new ManagementContextFactory(
                    WebApplicationType.SERVLET,
                    ServletWebServerFactory.class,
                    TreadleServerAutoConfiguration.class,
                    Probing.class);
        }

        @Bean
        @ConditionalOnMissingBean
        @ConditionalOnAvailableEndpoint
        InFlightEndpoint treadleInFlightEndpoint() {
            return new InFlightEndpoint();
        }
    }

    /** The context of a separate management port loads it too. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ManagementPortType.class)
    static class Probing {
        @Bean
        HealthProbes treadleHealthProbes(ApplicationContext context) {
            return new HealthProbes(context);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterBinder.class)
    static class Meters {
        @Bean
        TreadleMeters treadleMeters(ApplicationContext context) {
            return new TreadleMeters(context);
        }
    }
}
