package dev.treadle.config;

import static dev.treadle.config.Loaded.fault;
import static dev.treadle.config.Loaded.given;
import static dev.treadle.config.Loaded.map;
import static dev.treadle.config.Loaded.shown;
import static org.assertj.core.api.Assertions.assertThat;

import io.smallrye.config.PropertiesConfigSource;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeysTest {
    private static Configuration layered(Map<String, String> variables, String... below) {
        return Configuration.of(Expansion.builder()
                .withSources(Environment.source(variables, 300), new PropertiesConfigSource(map(below), "below", 200))
                .build());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "treadle.server.max-requests",
                "treadle.server.maxRequests",
                "treadle.server.max_requests",
                "treadle.server.max.requests",
                "Treadle.Server.MaxRequests"
            })
    void aKeyIsReadInAnySpellingAndAVariableBeatsEach(String key) {
        assertThat(shown(given(key + "=5"))).isEqualTo(map("treadle.server.max-requests=5"));
        for (String variable : new String[] {
            "TREADLE_SERVER_MAX_REQUESTS",
            "TREADLE_SERVER_MAXREQUESTS",
            "treadle_server_max_requests",
            "treadle.server.max-requests"
        }) {
            assertThat(shown(layered(Map.of(variable, "7"), key + "=5")))
                    .as(variable)
                    .isEqualTo(map("treadle.server.max-requests=7"));
        }
    }

    @Test
    void twoSpellingsInOneSourceMustAgree() {
        assertThat(fault(() -> given("treadle.server.max-requests=1", "treadle.server.maxRequests=2")))
                .endsWith("are one setting, with two values");
    }

    @ParameterizedTest
    @CsvSource({
        "treadle.server.prot, treadle.server.port",
        "treadle.sever.port, treadle.server.port",
        "treadle.port, treadle.server.port",
        "treadel.server.port, treadle.server.port",
        "tredle.server.port, treadle.server.port",
        "treadle-server-port, treadle.server.port",
        "%prod.treadle.server.prot, treadle.server.port",
        "treadle.server.tls.cetrificate, treadle.server.tls.certificate",
        "treadle.clients.billing.reed-timeout, treadle.clients.billing.read-timeout",
        "treadle.client.billing.timeout, treadle.clients.billing.timeout",
        "treadle.clients.read-timeout, treadle.client.read-timeout",
        "treadle.limit.db.queue, treadle.limits.db.queue"
    })
    void anUnknownKeyStopsTheStartAndNamesTheNearest(String key, String nearest) {
        assertThat(fault(() -> given(key + "=1")))
                .isEqualTo(key + " (from the given map) is not a setting; the nearest is " + nearest);
    }

    @ParameterizedTest
    @CsvSource({
        "TREADLE_SERVER_PROT, treadle.server.port",
        "TREADEL_SERVER_PORT, treadle.server.port",
        "TREADLE_CLIENTS_BILLING_REED_TIMEOUT, treadle.clients.billing.read-timeout"
    })
    void anUnknownVariableIsNamedOnceAsItWasWritten(String name, String nearest) {
        assertThat(fault(() -> layered(Map.of(name, "1s"), "treadle.clients.billing.gzip=on")))
                .isEqualTo(name + " (from the environment) is not a setting; the nearest is " + nearest);
    }

    @Test
    void aBadVariableIsNamedAsItWasWritten() {
        assertThat(fault(() -> layered(map("TREADLE_SERVER_MAX_REQUESTS=x"), "treadle.server.max-requests=1")))
                .startsWith("TREADLE_SERVER_MAX_REQUESTS (from the environment): 'x' is not");
    }

    @Test
    void keysOfTheApplicationAreLeftAlone() {
        assertThat(shown(layered(
                        map("OLD_TREADLE_SERVER_PORT=x"),
                        "trade.client.timeout=x",
                        "treadles.count=3",
                        "level.dev.treadle.server=x")))
                .isEmpty();
    }

    @Test
    void namesMayHaveSeveralWordsInAnySpelling() {
        Configuration config = layered(
                map("TREADLE_LIMITS_ORDERS_DB_QUEUE=3", "TREADLE_CLIENTS_BILLING_EU_TIMEOUT=4s"),
                "treadle.limits.ordersDb.concurrency=2",
                "treadle.clients.billing.read-timeout=1s",
                "treadle.clients.billing-read.timeout=2s");
        assertThat(shown(config))
                .isEqualTo(map(
                        "treadle.limits.orders-db.queue=3",
                        "treadle.limits.orders-db.concurrency=2",
                        "treadle.clients.billing-eu.timeout=4s",
                        "treadle.clients.billing.read-timeout=1s",
                        "treadle.clients.billing-read.timeout=2s"));
    }

    @Test
    void theServiceVariablesOfKubernetesNeitherStopTheStartNorHideAPort() {
        Map<String, String> variables = map(
                "TREADLE_PORT=tcp://192.0.2.1:80",
                "TREADLE_SERVER_PORT=tcp://192.0.2.2:80",
                "TREADLE_SERVER_PORT_80_TCP_ADDR=192.0.2.2",
                "TREADLE_SERVER_SERVICE_PORT_HTTP=80",
                "TREADLE_API_SERVICE_HOST=192.0.2.3");
        Configuration config = layered(variables, "treadle.server.port=9000", "api=${TREADLE_API_SERVICE_HOST}");
        assertThat(shown(config)).isEqualTo(map("treadle.server.port=9000"));
        assertThat(config.value("api")).hasValue("192.0.2.3");
        assertThat(fault(() -> layered(map("TREADLE_CLIENT_BASE_URI=tcp://db:1"))))
                .contains("must start with http://");
    }

    @Test
    void anActiveProfileBeatsPlainKeysOfItsSourceButNotAStrongerSource() {
        String[] keys = {
            "treadle.server.maxRequests=1",
            "%dev,test.treadle.server.max-requests=2",
            "%prod.treadle.server.max-requests=x"
        };
        assertThat(shown(layered(map(), keys))).containsValue("1");
        assertThat(shown(layered(map("SMALLRYE_CONFIG_PROFILE=test"), keys))).containsValue("2");
        assertThat(shown(layered(map("SMALLRYE_CONFIG_PROFILE=dev", "TREADLE_SERVER_MAX_REQUESTS=3"), keys)))
                .containsValue("3");
        assertThat(shown(layered(map(
                        "SMALLRYE_CONFIG_PROFILE=dev",
                        "TREADLE_SERVER_PORT=3",
                        "_DEV_TREADLE_SERVER_PORT=4",
                        "_PROD_TREADLE_SERVER_PORT=5"))))
                .isEqualTo(map("treadle.server.port=4"));
    }

    @Test
    void expressionsTakeOtherKeysVariablesAndDefaults() {
        assertThat(shown(layered(
                        map("PORT=81"),
                        "treadle.server.port=${PORT:80}",
                        "n=2",
                        "treadle.server.threads=${n}${NOTHING:0}")))
                .isEqualTo(map("treadle.server.port=81", "treadle.server.threads=20"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"${hunter2}", "${treadle.client.proxy-password}", "${hunter2::x}"})
    void anExpressionThatCannotBeFilledStopsTheStartUnquoted(String value) {
        assertThat(fault(() -> given("treadle.client.proxy-password=" + value)))
                .startsWith("treadle.client.proxy-password (from the given map) has a ${...}")
                .doesNotContain("hunter2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"pa$$word", "$$$a$$", "end$", "a$b", " spaced ", "a\\b", "}{"})
    void aValueWithNoExpressionIsKeptExactly(String text) {
        Configuration config = layered(Map.of("DB_PASSWORD", text), "copy=${DB_PASSWORD}", "escaped=$${copy}");
        assertThat(config.value("db.password")).hasValue(text);
        assertThat(config.value("copy")).hasValue(text);
        assertThat(config.value("escaped")).hasValue("${copy}");
    }

    @Test
    void theApplicationsOwnValuesAreReadTheSameWay() {
        Configuration config = given("a=90s ", "b=1KiB", "c=", "d=${nothing}");
        assertThat(config.duration("a")).hasValue(Duration.ofSeconds(90));
        assertThat(config.size("b")).hasValue(1024L);
        assertThat(config.value("c")).isEmpty();
        assertThat(config.value("z")).isEmpty();
        assertThat(fault(() -> config.size("a"))).startsWith("a (from the given map): '90s' is not a size");
        assertThat(fault(() -> config.value("d"))).contains("names nothing");
    }

    @ParameterizedTest
    @CsvSource({
        "billing,biling,true",
        "orders-db,ordres-db,true",
        "db1,db2,false",
        "shard1,shard2,false",
        "billing-eu,billing-au,false",
        "billing,billing,false"
    })
    void onlyASlipInALongWordMakesNamesLookAlike(String name, String other, boolean alike) {
        assertThat(Misspellings.lookAlike(name, other)).isEqualTo(alike);
    }
}
