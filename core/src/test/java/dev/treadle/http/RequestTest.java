package dev.treadle.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.List;
import java.util.UUID;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RequestTest {
    private static void assertBadRequest(ThrowingCallable call, String detail) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        HttpException.class, e -> assertThat(e.status()).isSameAs(Status.BAD_REQUEST))
                .hasMessage(detail);
    }

    @ParameterizedTest
    @CsvSource({
        "/,                 /,                    /,            /,      ",
        "/a?,               /a?,                  /a,           /a,     ''",
        "/a/../%62?c?d,     /a/../%62?c?d,        /a/../%62,    /b,     c?d",
        "/é b?q=é,          /%C3%A9%20b?q=%C3%A9, /%C3%A9%20b,  /é b,   q=%C3%A9",
        "/a%2fb#c?d,        /a%2fb,               /a%2fb,       /a%2Fb, ",
        "http://h:1/a?b,    http://h:1/a?b,       /a,           /a,     b",
        "https://h,         https://h,            /,            /,      ",
    })
    void splitsItsTarget(String given, String target, String rawPath, String path, String query) {
        assertThat(Request.get(given))
                .extracting(
                        Request::target,
                        Request::rawPath,
                        Request::path,
                        r -> r.rawQuery().orElse(null))
                .containsExactly(target, rawPath, path, query);
    }

    @Test
    void escapesALineBreakInATarget() {
        assertThat(Request.get("/a\r\nX: 1").target()).isEqualTo("/a%0D%0AX:%201");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a", "?a", "ftp://h/", "/..", "/%zz", "/%2e%2e"})
    void refusesATargetThatAServerWouldRefuse(String target) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Request.get(target))
                .withMessageContaining("'" + target + "'");
    }

    @Test
    void refusesAMethodThatIsNotAToken() {
        assertThatIllegalArgumentException().isThrownBy(() -> Request.of("GET /x", "/"));
        assertThatIllegalArgumentException().isThrownBy(() -> Request.get("/").withMethod(""));
    }

    @ParameterizedTest
    @CsvSource({
        "f[a]=[x%20y],           f[a],       [x y]",
        "item%5Bkind%5D=red+pen, item[kind], red pen",
        "a+b=c%2Bd,              a b,        c+d",
        "e=,                     e,          ''",
        "f,                      f,          ''",
        "=v,                     '',         v",
        "a=b=c;d=e,              a,          b=c;d=e",
        "&&a=%26%3D&,            a,          &=",
        "a=100%2525,             a,          100%25",
        "a=%F0%9F%98%80,         a,          😀",
    })
    void decodesAQueryAsBrowsersBuildIt(String query, String name, String value) {
        Request request = Request.get("/?" + query);
        assertThat(request.queryParamNames()).containsExactly(name);
        assertThat(request.queryParam(name)).contains(value);
    }

    @Test
    void keepsRepeatedQueryParametersInOrder() {
        Request request = Request.get("/?n=3&a=x&n=1&N=2");
        assertThat(request.queryParamNames()).containsExactly("n", "a", "N");
        assertThat(request.queryParam("n", Integer::parseInt)).contains(3);
        assertThat(request.<Long>requiredQueryParam("N", Long::parseLong)).isEqualTo(2);
        assertThat(request.queryParams("n", Integer::parseInt)).containsExactly(3, 1);
        assertThat(request.queryParam("none", Integer::parseInt)).isEmpty();
        assertThat(request.queryParams("none")).isEmpty();
    }

    @Test
    void aBrokenQueryValueFailsOnlyWhoeverReadsIt() {
        Request request = Request.get("/?cut=%4&%zz=1&latin=%E9&good=1");
        assertThat(request.queryParam("good")).contains("1");
        assertBadRequest(
                () -> request.queryParam("cut"), "query parameter 'cut' has a % that two hex digits do not follow");
        assertBadRequest(() -> request.queryParams("latin"), "query parameter 'latin' is not UTF-8");
    }

    @Test
    void aValueThatDoesNotParseIsA400ThatNamesTheParameter() {
        Request request = Request.get("/?v=x%0A&n=1&n=2147483648");
        String detail = "query parameter 'v' has the invalid value 'x\\u000a'";
        assertBadRequest(() -> request.queryParam("v", Integer::parseInt), detail);
        assertBadRequest(() -> request.queryParam("v", LocalDate::parse), detail);
        assertBadRequest(() -> request.queryParam("v", UUID::fromString), detail);
        assertBadRequest(() -> request.requiredQueryParam("v", DayOfWeek::valueOf), detail);
        assertBadRequest(
                () -> request.queryParams("n", Integer::parseInt),
                "query parameter 'n' has the invalid value '2147483648'");
        assertBadRequest(() -> request.requiredQueryParam("id"), "query parameter 'id' is missing");
    }

    @Test
    void aFaultInAParserIsNotBlamedOnTheClient() {
        assertThatIllegalStateException()
                .isThrownBy(() -> Request.get("/?a=1").queryParam("a", _ -> {
                    throw new IllegalStateException();
                }));
    }

    @Test
    void readsPathParametersOfTheRouteThatMatched() throws Exception {
        Request[] seen = new Request[1];
        Router.builder()
                .get("/{id}/{day}", request -> {
                    seen[0] = request;
                    return Response.of(Status.OK);
                })
                .build()
                .handle(Request.get("/7/never"));
        Request request = seen[0];

        assertThat(request.<Long>pathParam("id", Long::parseLong)).isEqualTo(7);
        assertThat(request.withTarget("/other").pathParam("day")).isEqualTo("never");
        assertBadRequest(
                () -> request.pathParam("day", LocalDate::parse), "path parameter 'day' has the invalid value 'never'");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> request.pathParam("typo", Long::parseLong))
                .withMessage("route /{id}/{day} has no path parameter 'typo'");
        assertThatIllegalArgumentException().isThrownBy(() -> Request.get("/7").pathParam("id"));
    }

    @Test
    void changesMakeCopiesThatKeepEverythingElse() {
        Attribute<String> user = Attribute.named("user");
        Body body = Body.of("b");
        Request original = Request.get("/a?q=1").withAttribute(user, "ann");
        assertThat(original.queryParam("q")).contains("1");

        Request changed = original.withBody(body)
                .withHeader("X", "1")
                .withHeader("x", "2")
                .withMethod("PUT")
                .withTarget("/b?q=2");

        assertThat(changed.method()).isEqualTo("PUT");
        assertThat(changed.queryParam("q")).contains("2");
        assertThat(changed.headers().all("X")).containsExactly("2");
        assertThat(changed.body()).isSameAs(body);
        assertThat(changed.attribute(user)).contains("ann");
        assertThat(original.target()).isEqualTo("/a?q=1");
        assertThat(original.header("X")).isEmpty();
    }

    @Test
    void attributesAreFoundByIdentityAndTheLatestWins() {
        Attribute<String> user = Attribute.named("user");
        Request request = Request.get("/").withAttribute(user, "ann").withAttribute(user, "bob");
        assertThat(request.attribute(user)).contains("bob");
        assertThat(request.attribute(Attribute.named("user"))).isEmpty();
    }

    @Test
    void eachFactoryUsesItsMethod() {
        Body body = Body.empty();
        assertThat(List.of(
                        Request.head("/"),
                        Request.delete("/"),
                        Request.post("/", body),
                        Request.put("/", body),
                        Request.patch("/", body)))
                .extracting(Request::method)
                .containsExactly("HEAD", "DELETE", "POST", "PUT", "PATCH");
    }

    @Test
    void leavesTheQueryOutOfItsText() {
        assertThat(Request.get("/a%0Ab?token=secret")).hasToString("GET '/a%0Ab'");
    }
}
