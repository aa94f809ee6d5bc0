package dev.treadle.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Request;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Templates, and the hosts that a target may name. */
class TargetTest {
    @Test
    void aValueCannotLeaveItsPlace() {
        assertThat(UriTemplate.of("/users/{id}?q={q}").expand("a/b?c#d%é +", "x&y=z"))
                .isEqualTo("/users/a%2Fb%3Fc%23d%25%C3%A9%20%2B?q=x%26y%3Dz");
    }

    @Test
    void parametersAreLeftOutOrRepeated() {
        UriTemplate template = UriTemplate.of("http://a.test/{id}{?a,b}{&id}");

        assertThat(template.expand(7, null, List.of(1, "&"))).isEqualTo("http://a.test/7?b=1&b=%26&id=7");
        assertThat(template.expand(7, Optional.of(""), Optional.empty())).isEqualTo("http://a.test/7?a=&id=7");
        assertThat(template.expand(Map.of("id", 7))).isEqualTo("http://a.test/7?id=7");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ".", ".."})
    void aValueThatWouldNameAnotherResourceIsRefusedInAPathOnly(String value) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> UriTemplate.of("/users/{id}/orders").expand(value));
        assertThat(UriTemplate.of("/?q={q}").expand(value)).isEqualTo("/?q=" + value);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{base}/a",
                "http://{host}/",
                "http://a.test{rest}",
                "http://a.test:{port}/",
                "http://a.test{?q}{rest}",
                "http{s}://a.test/",
                "/{+path}",
                "/{a,b}",
                "/{a",
                "/a}",
                "/{}"
            })
    void aTemplateThatCouldChangeItsHostOrIsNotUnderstoodIsRefused(String template) {
        assertThatIllegalArgumentException().isThrownBy(() -> UriTemplate.of(template));
    }

    @Test
    void missingAndUnknownValuesAreNamed() {
        UriTemplate template = UriTemplate.of("/{id}");

        assertThatThrownBy(() -> template.expand(1, 2)).hasMessageContaining("needs values for [id], but got 2");
        assertThatThrownBy(() -> template.expand(Map.of())).hasMessageContaining("no value for id");
        assertThatThrownBy(() -> template.expand(Map.of("di", 1))).hasMessageContaining("di");
    }

    @ParameterizedTest
    @CsvSource({
        "HTTP://A.Test:80/x, http://a.test",
        "https://a.test:/, https://a.test",
        "https://[::1]:8443?q, https://[::1]:8443",
        "http://bücher.test/, http://xn--bcher-kva.test"
    })
    void anOriginHasOneSpelling(String target, String origin) {
        assertThat(Origin.of(Request.get(target).target())).hasToString(origin);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a.test",
                "ftp://a.test",
                "http://",
                "http://u:p@a.test",
                "http://a.test:0",
                "http://a.test:65536",
                "http://a b",
                "http://a%2Fb",
                "http://[::1",
                "http://a.test/?q"
            })
    void aBaseThatIsNoPlainUriIsRefused(String uri) {
        assertThatIllegalArgumentException().isThrownBy(() -> Client.builder().baseUri(uri));
    }

    @Test
    void aPathNeedsABase() {
        try (Client client = Client.builder().build()) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> client.send(Request.get("/a")))
                    .withMessageContaining("baseUri");
        }
    }
}
