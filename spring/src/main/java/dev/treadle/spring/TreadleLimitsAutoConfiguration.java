package dev.treadle.spring;

import java.util.List;
import javax.sql.DataSource;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.datasource.AbstractDriverBasedDataSource;

/** Bounds what a thread for every request would otherwise overwhelm. */
@AutoConfiguration
@EnableConfigurationProperties(LimitSettings.class)
public final class TreadleLimitsAutoConfiguration {
    TreadleLimitsAutoConfiguration() {}

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    PathLimits treadlePathLimits(LimitSettings settings) {
        return new PathLimits(settings.paths());
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(AbstractDriverBasedDataSource.class)
    static class DataSources {
        @Bean
        static DataSourceLimits treadleDataSourceLimits(Environment environment) {
            return new DataSourceLimits(environment);
        }

        /** A limit for a misspelled bean would protect nothing. */
        @Bean
        SmartInitializingSingleton treadleDataSourceNames(LimitSettings settings, ApplicationContext context) {
            return () -> settings.dataSources().keySet().forEach(key -> {
                List<String> beans = List.of(context.getBeanNamesForType(DataSource.class));
                if (!beans.isEmpty() && beans.stream().noneMatch(bean -> DataSourceLimits.names(key, bean))) {
                    throw new InvalidConfigurationPropertyValueException(
                            "treadle.limits.data-sources", key, "The DataSource beans are " + beans + ".");
                }
            });
        }
    }
}
