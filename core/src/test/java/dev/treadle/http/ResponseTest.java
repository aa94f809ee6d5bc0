package dev.treadle.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;

class ResponseTest {
    @Test
    void textAndHtmlAreLabelledUtf8() throws Exception {
        assertThat(Response.text("é").header("content-type")).contains("text/plain; charset=utf-8");
        assertThat(Response.html("<p>").header("content-type")).contains("text/html; charset=utf-8");
        assertThat(Response.text("é").body().bytes()).containsExactly(0xc3, 0xa9);
        assertThat(Response.ok(Body.of("a")).headers().isEmpty()).isTrue();
    }

    @Test
    void changesMakeCopies() throws Exception {
        Response original = Response.text("a").withHeader("X", "1");

        Response changed = original.withStatus(Status.CREATED)
                .withHeader("x", "2")
                .withAddedHeader("x", "3")
                .withoutHeader("CONTENT-TYPE")
                .withBody(Body.of("b"));

        assertThat(changed.status()).isSameAs(Status.CREATED);
        assertThat(changed.headers()).isEqualTo(Headers.of("x", "2", "x", "3"));
        assertThat(changed.body().text()).isEqualTo("b");
        assertThat(original.status()).isSameAs(Status.OK);
        assertThat(original.headers().all("x")).containsExactly("1");
        assertThat(original.body().text()).isEqualTo("a");
    }

    @Test
    void anInterimStatusCannotBeFinal() {
        assertThatIllegalArgumentException().isThrownBy(() -> Response.of(Status.CONTINUE));
        assertThatIllegalArgumentException().isThrownBy(() -> Response.text("").withStatus(Status.EARLY_HINTS));
        assertThatIllegalArgumentException().isThrownBy(() -> new HttpException(Status.CONTINUE, "no"));
    }

    @Test
    void aRedirectEscapesWhatCannotStandInALocation() {
        Response response = Response.redirect(Status.SEE_OTHER, "/é b%20?c=d#e\r\nX: 1");
        assertThat(response.status()).isSameAs(Status.SEE_OTHER);
        assertThat(response.header("Location")).contains("/%C3%A9%20b%20?c=d#e%0D%0AX:%201");
        assertThatIllegalArgumentException().isThrownBy(() -> Response.redirect(Status.OK, "/"));
    }

    @Test
    void aProblemWithNoDetailSaysOnlyItsStatus() throws Exception {
        Response response = Response.problem(Status.NOT_FOUND);
        assertThat(response.status()).isSameAs(Status.NOT_FOUND);
        assertThat(response.header("Content-Type")).contains("application/problem+json");
        assertThat(response.body().text()).isEqualTo("""
                {"type":"about:blank","title":"Not Found","status":404}""");
    }

    @Test
    void aDetailCannotBreakOutOfItsStringOrPassForHtml() throws Exception {
        assertThat(Response.problem(Status.GONE, "\"},\\ \n\0\037 <b> é😀")
                        .body()
                        .text())
                .isEqualTo("{\"type\":\"about:blank\",\"title\":\"Gone\",\"status\":410,"
                        + "\"detail\":\"\\\"},\\\\ \\u000a\\u0000\\u001f \\u003cb> é😀\"}");
    }

    @Test
    void aDeferredReplyChoosesItsOwnStatusAndTrailersUntilABodyReplacesIt() {
        Response deferred = Response.deferred(_ -> {}).withHeader("X", "1");
        assertThat(deferred.isDeferred()).isTrue();
        assertThatIllegalStateException().isThrownBy(() -> deferred.withStatus(Status.CREATED));
        assertThatIllegalStateException().isThrownBy(() -> deferred.withTrailers(() -> Headers.EMPTY));
        assertThat(deferred.withBody(Body.of("a")).isDeferred()).isFalse();
    }

    @Test
    void aroundBodyLeavesAReplyWithNoCodeToRunAsItIs() {
        Response response = Response.text("a");
        assertThat(response.aroundBody(Callable::call)).isSameAs(response);
    }

    @Test
    void aroundBodyKeepsLengthAndTrailers() throws Exception {
        Response sized = Response.ok(Body.streaming(1, out -> out.write('a')));
        assertThat(sized.aroundBody(Callable::call).body().length()).hasValue(1);

        Body trailed = Response.text("a")
                .withTrailers(() -> Headers.of("X-Sum", "1"))
                .aroundBody(Callable::call)
                .body();
        assertThat(trailed.text()).isEqualTo("a");
        assertThat(trailed.trailers().first("X-Sum")).contains("1");
    }
}
