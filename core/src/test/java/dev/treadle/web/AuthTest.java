package dev.treadle.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Filter;
import dev.treadle.http.Headers;
import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AuthTest {
    private final List<String> checked = new ArrayList<>();
    private final Filter basic = Auth.basic("the \"shop\"", (user, password) -> {
        checked.add(user + " with " + password);
        return Auth.matches(password, "sé:same");
    });
    private final Filter bearer = Auth.bearer("api", token -> {
        checked.add(token);
        return token.equals("a.B-c=") ? Optional.of(new Auth.User("ada")) : Optional.empty();
    });

    private static Response call(Filter filter, String... authorizations) throws Exception {
        Headers.Builder headers = Headers.builder();
        for (String value : authorizations) {
            headers.add("Authorization", value);
        }
        return filter.around(request ->
                        Response.text(Auth.principal(request).orElseThrow().getName()))
                .handle(Request.get("/?access_token=a.B-c=").withHeaders(headers.build()));
    }

    private static String encode(String pair) {
        return Base64.getEncoder().encodeToString(pair.getBytes(UTF_8));
    }

    private static void assertChallenge(Response reply, String challenge) {
        assertThat(reply.status()).isEqualTo(Status.UNAUTHORIZED);
        assertThat(reply.headers().all("WWW-Authenticate")).containsExactly(challenge);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Basic ", "bASIC ", "Basic   "})
    void basicCredentialsAreUtf8AndSplitAtTheFirstColon(String scheme) throws Exception {
        assertThat(call(basic, scheme + encode("zoë:sé:same")).body().text()).isEqualTo("zoë");
        assertThat(checked).containsExactly("zoë with sé:same");
    }

    @Test
    void aWrongOrMissingPasswordGetsTheChallenge() throws Exception {
        String challenge = "Basic realm=\"the \\\"shop\\\"\", charset=\"UTF-8\"";
        assertChallenge(call(basic), challenge);
        assertChallenge(call(basic, "Basic " + encode("zoë:")), challenge);
        assertThat(checked).containsExactly("zoë with ");
    }

    /** In turn: no colon, a line feed, a NUL, and bytes that are not UTF-8. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "Basic YWRh",
                "Basic YQo6Yg==",
                "Basic YTpiAA==",
                "Basic /zpi",
                "Basic",
                "Basic !!",
                "BasicYTpi",
                "Bearer YTpi"
            })
    void malformedCredentialsNeverReachTheCheck(String value) throws Exception {
        assertThat(call(basic, value).status()).isEqualTo(Status.UNAUTHORIZED);
        assertThat(checked).isEmpty();
    }

    @Test
    void twoHeadersAreRefusedEvenIfBothAreRight() throws Exception {
        assertThat(call(bearer, "Bearer a.B-c=", "Bearer a.B-c=").status()).isEqualTo(Status.UNAUTHORIZED);
        assertThat(checked).isEmpty();
    }

    @Test
    void aBearerChallengeNamesAnErrorOnlyIfThereWasAToken() throws Exception {
        assertThat(call(bearer, "bearer a.B-c=").body().text()).isEqualTo("ada");
        assertChallenge(call(bearer), "Bearer realm=\"api\"");
        assertChallenge(call(bearer, "Basic YTpi"), "Bearer realm=\"api\"");
        assertChallenge(call(bearer, "Bearer a.b-c="), "Bearer realm=\"api\", error=\"invalid_token\"");
    }

    @Test
    void aCheckThatThrowsLetsNobodyThrough() throws Exception {
        Filter failing = Auth.bearer("api", _ -> {
            throw new HttpException(Status.FORBIDDEN, "suspended");
        });
        assertThat(call(failing, "Bearer x").status()).isEqualTo(Status.FORBIDDEN);
    }

    @Test
    void secretsMatchOnlyWhole() {
        assertThat(Auth.matches("secret", "secret")).isTrue();
        assertThat(List.of("", "secre", "secret1", "Secret")).noneMatch(given -> Auth.matches(given, "secret"));
    }
}
