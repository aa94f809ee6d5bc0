package dev.treadle.spring;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.autoconfigure.condition.SearchStrategy;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.web.server.autoconfigure.servlet.ServletWebServerConfiguration;
import org.springframework.boot.web.server.servlet.ServletWebServerFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** Makes Treadle the web server. The context of a separate management port loads it too. */
@AutoConfiguration(
        beforeName = {
            "org.springframework.boot.tomcat.autoconfigure.servlet.TomcatServletWebServerAutoConfiguration",
            "org.springframework.boot.jetty.autoconfigure.servlet.JettyServletWebServerAutoConfiguration"
        })
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
@EnableConfigurationProperties(ServerSettings.class)
@Import(ServletWebServerConfiguration.class)
public final class TreadleServerAutoConfiguration {
    TreadleServerAutoConfiguration() {}

    @Bean
    @ConditionalOnMissingBean(value = ServletWebServerFactory.class, search = SearchStrategy.CURRENT)
    TreadleServletWebServerFactory treadleServletWebServerFactory(ApplicationContext context) {
        IncompatibleSetupException.check(context.getEnvironment(), context.getClassLoader());
        return new TreadleServletWebServerFactory();
    }

    @Bean
    PropertiesCustomizer treadlePropertiesCustomizer(ApplicationContext context, ServerSettings settings) {
        return new PropertiesCustomizer(context, settings);
    }
}
