package dev.treadle.spring;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;
import org.springframework.boot.http.client.autoconfigure.ClientHttpRequestFactoryBuilderCustomizer;
import org.springframework.boot.util.LambdaSafe;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.StringUtils;

/** Makes Treadle's client the one behind {@code RestClient.Builder}, {@code RestTemplateBuilder} and HTTP interfaces, unless the application names another. */
@AutoConfiguration(
        beforeName =
                "org.springframework.boot.http.client.autoconfigure.imperative.ImperativeHttpClientAutoConfiguration")
@ConditionalOnClass(ClientHttpRequestFactoryBuilder.class)
@Conditional(TreadleClientAutoConfiguration.NoFactoryIsNamed.class)
@EnableConfigurationProperties(ClientSettings.class)
public final class TreadleClientAutoConfiguration {
    TreadleClientAutoConfiguration() {}

    @Bean
    @ConditionalOnMissingBean(ClientHttpRequestFactoryBuilder.class)
    @SuppressWarnings("unchecked") // LambdaSafe calls only the customizers that take this class.
    TreadleClientHttpRequestFactoryBuilder treadleClientHttpRequestFactoryBuilder(
            ClientSettings settings, ObjectProvider<ClientHttpRequestFactoryBuilderCustomizer<?>> customizers) {
        TreadleClientHttpRequestFactoryBuilder[] builder = {
            new TreadleClientHttpRequestFactoryBuilder().withClientCustomizer(settings::applyTo)
        };
        LambdaSafe.callbacks(
                        ClientHttpRequestFactoryBuilderCustomizer.class,
                        customizers.orderedStream().toList(),
                        builder[0])
                .invoke(customizer ->
                        builder[0] = (TreadleClientHttpRequestFactoryBuilder) customizer.customize(builder[0]));
        return builder[0];
    }

    static final class NoFactoryIsNamed implements org.springframework.context.annotation.Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return !StringUtils.hasText(context.getEnvironment().getProperty("spring.http.clients.imperative.factory"));
        }
    }
}
