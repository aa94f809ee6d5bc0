package dev.treadle.http;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.treadle.http.Cookie.SameSite;
import java.time.Duration;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CookieTest {
    private static final Cookie ID = Cookie.of("id", "a1=");

    @Test
    void eachCookieHasAFieldOfItsOwnAndIsSafeByDefault() {
        assertThat(Response.text("")
                        .withCookie(ID)
                        .withCookie(Cookie.removing("old"))
                        .headers()
                        .all("Set-Cookie"))
                .containsExactly(
                        "id=a1=; Path=/; Secure; HttpOnly; SameSite=Lax",
                        "old=; Path=/; Max-Age=0; Secure; HttpOnly; SameSite=Lax");
        assertThat(ID).hasToString("cookie id");
    }

    @Test
    void everyAttributeCanBeChanged() {
        assertThat(ID.withPath("/shop")
                        .withDomain("shop.example")
                        .withMaxAge(Duration.ofDays(1))
                        .withSameSite(SameSite.STRICT)
                        .insecure()
                        .visibleToScripts()
                        .header())
                .isEqualTo("id=a1=; Path=/shop; Domain=shop.example; Max-Age=86400; SameSite=Strict");
        assertThat(ID.withMaxAge(Duration.ofMillis(1)).header())
                .as("not a removal")
                .contains("Max-Age=1;");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a; Domain=other.example", "a;b", "a\r\nX: y", "x y", "é", "\0"})
    void noPartCanAddAnAttributeOrAHeader(String text) {
        assertThatIllegalArgumentException().isThrownBy(() -> Cookie.of(text, "v"));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Cookie.of("n", text))
                .withMessageNotContaining(text);
        assertThatIllegalArgumentException().isThrownBy(() -> ID.withPath("/" + text));
        assertThatIllegalArgumentException().isThrownBy(() -> ID.withDomain(text));
    }

    @Test
    void whatABrowserWouldDropIsRefused() {
        assertThat(Cookie.of("n", "v".repeat(4095)).value()).hasSize(4095);
        List<ThrowingCallable> dropped = List.of(
                () -> Cookie.of("n", "v".repeat(4096)),
                () -> Cookie.of("", "v"),
                () -> ID.withPath("shop"),
                () -> ID.withMaxAge(Duration.ofSeconds(-1)),
                () -> ID.insecure().withSameSite(SameSite.NONE),
                () -> ID.withSameSite(SameSite.NONE).insecure(),
                () -> Cookie.of("__Secure-id", "v").insecure(),
                () -> Cookie.of("__Host-id", "v").insecure(),
                () -> Cookie.of("__Host-id", "v").withPath("/shop"),
                () -> Cookie.of("__host-id", "v").withDomain("shop.example"));
        dropped.forEach(call -> assertThatIllegalArgumentException().isThrownBy(call));
    }

    @Test
    void aMalformedCookieHidesNoOtherAndTheFirstOfANameCounts() {
        Request request = Request.get("/")
                .withHeaders(Headers.of(
                        "Cookie", "json={\"a\":\"b, c; bare;; =x; id=1=2;e=; q=\"%20\"", "Cookie", "id=late; ID=3"));
        assertThat(request.cookies())
                .containsExactly(
                        entry("json", "{\"a\":\"b, c"),
                        entry("id", "1=2"),
                        entry("e", ""),
                        entry("q", "\"%20\""),
                        entry("ID", "3"));
        assertThat(request.cookie("id")).contains("1=2");
        assertThat(request.cookie("bare")).isEmpty();
    }
}
