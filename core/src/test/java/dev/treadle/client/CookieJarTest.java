package dev.treadle.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CookieJarTest {
    @RegisterExtension
    final CallRig rig = new CallRig();

    private final CookieJar jar = new CookieJar();

    private void set(String uri, String field) {
        jar.accept(Origin.of(uri), Request.get(uri).rawPath(), Headers.of("Set-Cookie", field));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '>',
            value = {
                "http://a.test/ > n=v > https://A.test:8443/x > true",
                "http://a.test/ > n=v > http://w.a.test/ > false",
                "http://w.a.test/ > n=v; Domain=.A.test > http://x.a.test/ > true",
                "http://w.a.test/ > n=v; Domain=a.test > http://ba.test/ > false",
                "http://a.test/ > n=v; Domain=b.test > http://b.test/ > false",
                "http://a.test/ > n=v; Domain=w.a.test > http://w.a.test/ > false",
                "http://a.test/ > n=v; Domain=test > http://b.test/ > false",
                "http://a.test./ > n=v; Domain=test. > http://b.test./ > false",
                "http://127.0.0.1/ > n=v; Domain=0.0.1 > http://127.0.0.1/ > false",
                "http://a.test/x/y > n=v > http://a.test/x > true",
                "http://a.test/x/y > n=v > http://a.test/ > false",
                "http://a.test/ > n=v; Path=/x > http://a.test/x/y > true",
                "http://a.test/ > n=v; Path=/x > http://a.test/xy > false",
                "https://a.test/ > n=v; Secure > https://a.test/ > true",
                "https://a.test/ > n=v; Secure > http://a.test/ > false",
                "http://a.test/ > n=v; Secure > https://a.test/ > false",
                "https://a.test/ > __Secure-n=v > https://a.test/ > false",
                "https://a.test/ > __Host-n=v; Secure; Path=/ > https://a.test/ > true",
                "https://a.test/ > __Host-n=v; Secure; Path=/; Domain=a.test > https://a.test/ > false",
                "http://a.test/ > n=v; Max-Age=0 > http://a.test/ > false",
                "http://a.test/ > n=v; Max-Age=-1 > http://a.test/ > false",
                "http://a.test/ > n=v; Max-Age=0; Max-Age=soon > http://a.test/ > false",
                "http://a.test/ > n=v; Max-Age=99999999999999999999 > http://a.test/ > true",
                "http://a.test/ > n=v; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT > http://a.test/ > true",
                "http://a.test/ > n=v; Expires=Sunday, 06-Nov-94 08:49:37 GMT > http://a.test/ > false",
                "http://a.test/ > n=v; Expires=Sun Nov  6 08:49:37 1994; Expires=never > http://a.test/ > false",
                "http://a.test/ > n=v; Expires=31 Feb 1994 08:49:37 > http://a.test/ > true",
                "http://a.test/ > n=v; Expires=Fri, 31 Dec 9999 23:59:59 GMT > http://a.test/ > true",
                "http://a.test/ > novalue > http://a.test/ > false",
                "http://a.test/ > =v > http://a.test/ > false"
            })
    void aCookieGoesOnlyWhereItsAttributesSay(String from, String field, String to, boolean sent) {
        set(from, field);

        assertThat(jar.cookies(to)).hasSize(sent ? 1 : 0);
    }

    @Test
    void aLaterCookieReplacesOrDeletesButCleartextCannotTouchASecureOne() {
        for (String field : List.of("a=1", "b=1", "c=1; Secure", "a = \"x=y\" ", "b=; Max-Age=0")) {
            set("https://a.test/", field.strip());
        }
        set("http://a.test/", "c=2");

        assertThat(jar.cookies("https://a.test/")).isEqualTo(Map.of("a", "\"x=y\"", "c", "1"));
    }

    @Test
    void aDomainThatSetsTooManyLosesItsOldestAndNobodyElses() {
        set("http://b.test/", "kept=1");
        set("http://a.test/", "huge=" + "x".repeat(5000));
        assertThat(jar.cookies("http://a.test/")).isEmpty();

        for (int i = 0; i <= 180; i++) {
            set("http://a.test/", "n" + i + "=v");
        }

        assertThat(jar.cookies("http://a.test/")).hasSize(180).doesNotContainKey("n0");
        assertThat(jar.cookies("http://b.test/")).containsKey("kept");
    }

    @Test
    void aRedirectsCookiesFollowTheRequestsOwnInOneFieldWithLongerPathsFirst() throws Exception {
        String uri = rig.serve(request -> request.path().equals("/login")
                ? Response.redirect(Status.SEE_OTHER, "/home")
                        .withAddedHeader("Set-Cookie", "a=1")
                        .withAddedHeader("Set-Cookie", "b=2; Path=/home")
                : Response.text(request.headers().all("Cookie").toString()));
        Request login = Request.get("/login").withHeader("Cookie", "own=0");

        assertThat(rig.client(uri, builder -> builder.cookies(jar))
                        .send(login)
                        .body()
                        .text())
                .isEqualTo("[own=0; b=2; a=1]");
        assertThat(rig.client(uri).send(login).body().text()).isEqualTo("[own=0]");
    }
}
