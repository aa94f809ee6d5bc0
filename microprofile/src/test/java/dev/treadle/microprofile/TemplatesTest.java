package dev.treadle.microprofile;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Response;
import dev.treadle.http.Router;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TemplatesTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "///;/",
                "/a//b/;/a/b",
                "/a/{ id : \\d{1,3} };/a/{id}",
                "/{a.b}/{a.b};/{a_b}/{a_b_}",
                "/{name}.{type}/x;/{name}/x",
                "/a/{one: [^/]+}/b;/a/{one}/b",
                "/a/{rest: .+}/b;/a/{rest...}",
                "/a/{date: \\d+/\\d+};/a/{date...}",
                "/a/b%20c/d;/a/*",
                "/a/:b;/a/*"
            })
    void aTemplateBecomesAPatternThatARouterTakes(String template, String pattern) {
        assertThat(Templates.pattern(template)).isEqualTo(pattern);
        var _ = Router.builder().any(pattern, _ -> Response.text("")).build();
    }
}
