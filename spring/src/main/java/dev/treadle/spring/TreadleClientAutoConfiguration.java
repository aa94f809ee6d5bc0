package dev.treadle.spring;

import java.util.List;
import java.util.Objects;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;
import org.springframework.boot.http.client.autoconfigure.ClientHttpRequestFactoryBuilderCustomizer;
import org.springframework.boot.util.LambdaSafe;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.ResolvableType;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.StringUtils;

/** Makes Treadle's client the one behind {@code RestClient.Builder}, {@code RestTemplateBuilder} and HTTP interfaces, unless the application names or customizes another. */
@AutoConfiguration(
        beforeName =
                "org.springframework.boot.http.client.autoconfigure.imperative.ImperativeHttpClientAutoConfiguration")
@ConditionalOnClass(ClientHttpRequestFactoryBuilder.class)
@EnableConfigurationProperties(ClientSettings.class)
public final class TreadleClientAutoConfiguration {
    TreadleClientAutoConfiguration() {}

    @Bean
    @Conditional(NoOtherClientIsWanted.class)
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

    /** A customizer for the client that Boot would choose may hold a proxy or credentials, which must not be lost in silence. */
    static final class NoOtherClientIsWanted implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            ListableBeanFactory beans = Objects.requireNonNull(context.getBeanFactory());
            Class<?> detected = ClientHttpRequestFactoryBuilder.detect(context.getClassLoader())
                    .getClass();
            return !StringUtils.hasText(context.getEnvironment().getProperty("spring.http.clients.imperative.factory"))
                    && customizers(beans, TreadleClientHttpRequestFactoryBuilder.class)
                            .containsAll(customizers(beans, detected));
        }

        private static List<String> customizers(ListableBeanFactory beans, Class<?> builder) {
            return List.of(beans.getBeanNamesForType(
                    ResolvableType.forClassWithGenerics(ClientHttpRequestFactoryBuilderCustomizer.class, builder),
                    true,
                    false));
        }
    }
}
