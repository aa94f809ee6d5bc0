package dev.treadle.servlet;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.client.Client;
import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Version;
import dev.treadle.servlet.RawClient.Answer;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.EOFException;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ResponseTest extends ContainerFixture {
    @Test
    void aReplyWithinTheBufferHasALengthAndALongerOneIsChunked() throws Exception {
        on("/", (request, response) -> {
            for (int i = Integer.parseInt(request.getParameter("n")); i > 0; i--) {
                response.getOutputStream().write('a');
            }
            response.setHeader("X-Late", "1");
        });

        Answer whole = get("/?n=8192");
        Answer streamed = get("/?n=8193");

        assertThat(words(whole.header("Content-Length"), whole.header("X-Late")))
                .isEqualTo("8192 1");
        assertThat(words(streamed.header("Transfer-Encoding"), streamed.header("X-Late")))
                .isEqualTo("chunked null");
        assertThat(streamed.content()).isEqualTo("a".repeat(8193));
    }

    @Test
    void aLargerBufferKeepsTheReplyOpenForLonger() throws Exception {
        on("/", (_, response) -> {
            response.setBufferSize(100_000);
            write(response, "a".repeat(100_000));
            events.add(
                    words(response.getBufferSize(), response.isCommitted(), thrown(() -> response.setBufferSize(1))));
            response.resetBuffer();
            write(response, "b");
        });

        assertThat(get("/").text()).isEqualTo("b");
        awaitEvents("100000 false IllegalStateException");
    }

    @Test
    void aFlushSendsAtOnceAndFreezesTheHead() throws Exception {
        CountDownLatch seen = new CountDownLatch(1);
        on("/", (request, response) -> {
            write(response, "first");
            response.flushBuffer();
            seen.await();
            response.setStatus(404);
            write(response, response.getStatus());
            for (Listeners.Step late : List.<Listeners.Step>of(
                    response::reset,
                    response::resetBuffer,
                    () -> response.sendError(500),
                    () -> response.sendRedirect("/"),
                    request::getSession,
                    () -> request.getRequestDispatcher("/").forward(request, response))) {
                events.add(thrown(late));
            }
        });
        RawClient client = connect().request("GET /");
        Answer head = client.head();

        assertThat(client.chunk()).isEqualTo("first");
        seen.countDown();
        assertThat(client.rest(head).summary()).isEqualTo("200 200");
        assertThat(events).hasSize(6).containsOnly("IllegalStateException");
    }

    @Test
    void aCloseEndsTheReplyWhileTheServletGoesOn() throws Exception {
        CountDownLatch seen = new CountDownLatch(1);
        on("/", (_, response) -> {
            response.getWriter().append("done").close();
            response.getWriter().print("ignored");
            seen.await();
        });

        Answer answer = get("/");
        seen.countDown();

        assertThat(words(answer.text(), answer.header("Content-Length"))).isEqualTo("done 4");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3, 20_000})
    void aFlushAtTheDeclaredLengthEndsTheReply(int length) throws Exception {
        CountDownLatch seen = new CountDownLatch(1);
        on("/", (_, response) -> {
            response.setContentLength(length);
            write(response, "a".repeat(length));
            response.flushBuffer();
            seen.await();
        });

        assertThat(get("/").content()).hasSize(length);
        seen.countDown();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3, 20_000})
    void contentPastTheDeclaredLengthIsDropped(int length) throws Exception {
        on("/", (_, response) -> {
            write(response, "abcdef");
            response.setContentLength(length);
            write(response, "g".repeat(30_000));
            response.flushBuffer();
        });
        RawClient client = connect();

        for (int i = 0; i < 2; i++) {
            assertThat(client.request("GET /").answer().content())
                    .isEqualTo(("abcdef" + "g".repeat(length)).substring(0, length));
        }
    }

    @Test
    void contentShortOfTheDeclaredLengthNeverPassesForWhole() throws Exception {
        on("/*", (request, response) -> {
            response.setContentLength(10);
            write(response, "abc");
            if (request.getPathInfo().equals("/flushed")) {
                response.flushBuffer();
            }
        });

        assertThat(get("/buffered").status()).isEqualTo(500);
        assertThat(loggedError()).hasMessage("the servlet wrote 3 bytes, but declared 10");
        assertThatThrownBy(() -> get("/flushed")).isInstanceOfAny(EOFException.class, SocketException.class);
        assertThat(loggedError()).hasMessage("the servlet wrote 3 bytes, but declared 10");
    }

    @Test
    void headHasTheLengthOfGetOrNoneButNeverAWrongOne() throws Exception {
        show("/small", _ -> "hello");
        show("/large", _ -> "a".repeat(20_000));
        on("/declared", (_, response) -> response.setContentLength(77));
        on("/silent", (_, _) -> {});
        RawClient client = connect();

        assertThat(client.request("HEAD /small").head().header("Content-Length"))
                .isEqualTo("5");
        assertThat(client.request("HEAD /large").head().header("Content-Length"))
                .isNull();
        assertThat(client.request("HEAD /declared").head().header("Content-Length"))
                .isEqualTo("77");
        assertThat(client.request("HEAD /silent").head().header("Content-Length"))
                .isNull();
        assertThat(client.request("GET /small").answer().summary()).isEqualTo("200 hello");
    }

    @ParameterizedTest
    @CsvSource({"HEAD,200", "GET,204", "GET,205", "GET,304"})
    void aServletWhoseContentIsDroppedRunsToItsEnd(String method, int status) throws Exception {
        on("/", (_, response) -> {
            response.setStatus(status);
            for (int i = 0; i < 3; i++) {
                write(response, "a".repeat(1 << 20));
                response.flushBuffer();
            }
            events.add("end");
        });
        show("/next", _ -> "next");
        RawClient client = connect();

        assertThat(client.request(method + " /").head().status()).isEqualTo(status);
        assertThat(client.request("GET /next").answer().summary()).isEqualTo("200 next");
        awaitEvents("end");
    }

    @Test
    void anEndlessWriterIsStoppedForHead() throws Exception {
        on("/", (_, response) -> {
            for (byte[] bytes = new byte[65_536]; ; ) {
                response.getOutputStream().write(bytes);
            }
        });
        show("/next", _ -> "next");
        RawClient client = connect();

        assertThat(client.request("HEAD /").head().status()).isEqualTo(200);
        assertThat(client.request("GET /next").answer().summary()).isEqualTo("200 next");
    }

    private String typeAndContent(Action action) throws Exception {
        on("/", action);
        Answer answer = get("/");
        return words(
                answer.header("Content-Type"),
                HexFormat.of().formatHex(answer.content().getBytes(ISO_8859_1)));
    }

    @Test
    void aWriterFixesTheCharsetWhichIsLatin1ByDefault() throws Exception {
        assertThat(typeAndContent((_, response) -> {
                    response.getWriter().print("é€");
                    response.setCharacterEncoding("UTF-8");
                    response.setContentType("text/plain; charset=UTF-16");
                }))
                .isEqualTo("text/plain;charset=ISO-8859-1 e93f");
    }

    @Test
    void theCharsetOutlastsAChangeOfTypeAndASurrogatePairMayBeSplit() throws Exception {
        assertThat(typeAndContent((_, response) -> {
                    response.setHeader("content-type", "text/html; Charset=\"utf-8\"; level=1");
                    events.add(response.getContentType());
                    response.setContentType("text/plain");
                    "😀".chars().forEach(response.getWriter()::write);
                }))
                .isEqualTo("text/plain;charset=utf-8 f09f9880");
        awaitEvents("text/html; level=1;charset=utf-8");
    }

    @Test
    void bytesGetNoCharsetThatWasNotAskedFor() throws Exception {
        app.initializer((_, context) -> context.setResponseCharacterEncoding("UTF-8"));

        assertThat(typeAndContent((_, response) -> {
                    response.setContentType("image/png");
                    write(response, response.getCharacterEncoding().length());
                }))
                .isEqualTo("image/png 35");
    }

    @Test
    void aLocaleChoosesTheCharsetUnlessOneWasNamed() throws Exception {
        app.localeCharset(Locale.JAPANESE, StandardCharsets.UTF_16BE);
        on("/", (_, response) -> {
            response.setLocale(Locale.JAPAN);
            events.add(response.getCharacterEncoding());
            response.setCharacterEncoding("UTF-8");
            response.setLocale(Locale.JAPAN);
            events.add(response.getCharacterEncoding());
            response.setCharacterEncoding("nonsense");
            events.add(thrown(response::getWriter));
        });

        assertThat(get("/").header("Content-Language")).isEqualTo("ja-JP");
        awaitEvents("UTF-16BE", "UTF-8", "UnsupportedEncodingException");
    }

    @Test
    void aResetForgetsAllButTheSessionCookie() throws Exception {
        on("/", (request, response) -> {
            request.getSession();
            response.setStatus(201);
            response.setHeader("X-Old", "1");
            response.setContentType("text/html");
            response.getWriter().print("old");
            events.add(thrown(response::getOutputStream));
            response.reset();
            write(response, "new");
            events.add(thrown(response::getWriter));
        });

        Answer answer = get("/");

        assertThat(words(answer.summary(), answer.header("X-Old"), answer.header("Content-Type")))
                .isEqualTo("200 new null null");
        assertThat(answer.header("Set-Cookie")).startsWith("JSESSIONID=");
        awaitEvents("IllegalStateException", "IllegalStateException");
    }

    @Test
    void headersCanBeSetAddedRemovedAndReadBack() throws Exception {
        on("/", (_, response) -> {
            response.addHeader("X-A", "1");
            response.addIntHeader("x-a", 2);
            response.addHeader("X-A", null);
            response.addHeader("X-Gone", "1");
            response.setHeader("x-gone", null);
            response.setDateHeader("Expires", 1999);
            write(
                    response,
                    words(response.getHeaders("X-A"), response.getHeaderNames(), response.getHeader("expires")));
        });

        Answer answer = get("/");

        assertThat(answer.text()).isEqualTo("[1, 2] [Expires, X-A] Thu, 01 Jan 1970 00:00:01 GMT");
        assertThat(answer.headers().all("X-A")).containsExactly("1", "2");
    }

    @Test
    void aValueCannotStartAnotherHeaderOrChangeTheFraming() throws Exception {
        on("/", (_, response) -> {
            response.setHeader("X-A", "a\r\nX-B: b");
            response.setHeader("X-Name", "é€…");
            response.setHeader("Transfer-Encoding", "chunked");
            write(response, "plain");
        });

        Answer answer = get("/");

        assertThat(words(answer.header("X-A"), answer.header("X-B"), answer.header("Transfer-Encoding"), answer.text()))
                .isEqualTo("a  X-B: b null null plain");
        assertThat(answer.header("X-Name")).isEqualTo(new String("é€…".getBytes(UTF_8), ISO_8859_1));
    }

    @Test
    void aCookieHasItsAttributesAndThoseOfTheRule() throws Exception {
        app.cookieRule(cookie -> cookie.setAttribute("SameSite", "Lax"));
        on("/", (_, response) -> {
            Cookie cookie = new Cookie("a", "\"b\"");
            cookie.setPath("/p");
            cookie.setSecure(true);
            cookie.setHttpOnly(true);
            cookie.setMaxAge(0);
            cookie.setAttribute("Partitioned", "");
            response.addCookie(cookie);
            response.addCookie(new Cookie("empty", null));
            write(
                    response,
                    words(cookie.getAttribute("SameSite"), thrown(() -> response.addCookie(new Cookie("a", "b;c")))));
        });

        Answer answer = get("/");

        assertThat(answer.headers().all("Set-Cookie"))
                .containsExactly(
                        "a=\"b\"; Max-Age=0; Expires=Thu, 01 Jan 1970 00:00:00 GMT; Path=/p; Secure; HttpOnly; SameSite=Lax; Partitioned",
                        "empty=; SameSite=Lax");
        assertThat(answer.text()).isEqualTo("null IllegalArgumentException");
    }

    @Test
    void aRedirectDropsTheContentUnlessAskedToKeepIt() throws Exception {
        on("/", (request, response) -> {
            write(response, "before");
            response.sendRedirect("to/é", 307, request.getParameter("keep") == null);
            write(response, "after");
        });

        assertThat(words(get("/").summary(), get("/").header("Location"))).isEqualTo("307  to/%C3%A9");
        assertThat(get("/?keep").summary()).isEqualTo("307 before");
    }

    @Test
    void aRedirectCanBeMadeAbsolute() throws Exception {
        app.relativeRedirects(false);
        on("/", (request, response) -> response.sendRedirect(request.getParameter("to")));

        assertThat(get("/a/b?to=c").header("Location")).isEqualTo("http://example.test/a/c");
        assertThat(get("/a/b?to=/c").header("Location")).isEqualTo("http://example.test/c");
        assertThat(get("/a/b?to=?c").header("Location")).isEqualTo("http://example.test/a/b?c");
        assertThat(get("/a/b?to=//other.test").header("Location")).isEqualTo("http://other.test");
        assertThat(get("/a/b?to=app:x").header("Location")).isEqualTo("app:x");
    }

    @Test
    void sendErrorWith103SendsEarlyHints() throws Exception {
        on("/", (_, response) -> {
            response.setHeader("Link", "</a.css>; rel=preload");
            response.sendError(103);
            write(response, "page");
        });
        RawClient client = connect().request("GET /");

        Answer hints = client.answer();

        assertThat(words(hints.status(), hints.header("Link"))).isEqualTo("103 </a.css>; rel=preload");
        assertThat(client.answer().summary()).isEqualTo("200 page");
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void trailersTravelBothWays(Version version) throws Exception {
        on("/", (request, response) -> {
            events.add(words(request.isTrailerFieldsReady(), thrown(request::getTrailerFields)));
            response.setTrailerFields(request::getTrailerFields);
            request.getInputStream().transferTo(response.getOutputStream());
        });
        Body body = Body.streaming(out -> {
                    out.write('a');
                    out.flush();
                    eventually().until(() -> !events.isEmpty());
                })
                .withTrailers(() -> Headers.of("X-Sum", "1"));

        Response reply = client(version).send(Request.post("/", body));

        assertThat(words(reply.body().text(), reply.body().trailers().toMap())).isEqualTo("a {x-sum=[1]}");
        awaitEvents("false IllegalStateException");
    }

    @Test
    void http10GetsNeitherChunksNorTrailers() throws Exception {
        on("/", (request, response) -> {
            write(response, words(request.getProtocol(), thrown(() -> response.setTrailerFields(Map::of))));
            response.flushBuffer();
        });

        assertThat(connect().send("GET / HTTP/1.0||").answer().content()).isEqualTo("HTTP/1.0 IllegalStateException");
    }

    @Test
    void aRestoredInterruptDoesNotCostTheReply() throws Exception {
        on("/", (_, response) -> {
            write(response, "a");
            Thread.currentThread().interrupt();
        });

        assertThat(get("/").summary()).isEqualTo("200 a");
    }

    @Test
    void aBridgedReplyGetsTheServletsHeaders() throws Exception {
        on("/", (request, response) -> {
            response.setHeader("X-Servlet", "1");
            response.setHeader("X-Both", "servlet");
            Bridge.reply(
                    new HttpServletRequestWrapper(request),
                    Response.text(Bridge.request(request).path()).withHeader("X-Both", "reply"),
                    202);
            events.add(words(response.isCommitted(), response.getStatus()));
        });

        Answer answer = get("/p");

        assertThat(words(
                        answer.summary(),
                        answer.header("X-Servlet"),
                        answer.headers().all("X-Both")))
                .isEqualTo("200 /p 1 [reply]");
        awaitEvents("true 202");
    }

    @Test
    void a304HasNoType() throws Exception {
        on("/", (_, response) -> {
            response.setContentType("text/plain");
            response.setStatus(304);
        });

        assertThat(get("/").header("Content-Type")).isNull();
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void anArrayIsTheServletsAgainOnceItIsWritten(Version version) throws Exception {
        on("/", (_, response) -> {
            byte[] bytes = "a".repeat(20_000).getBytes(UTF_8);
            response.setContentLength(bytes.length);
            response.getOutputStream().write(bytes);
            Arrays.fill(bytes, (byte) 'b');
        });
        Client client = client(version);

        List<CompletableFuture<Response>> calls = IntStream.range(0, 20)
                .mapToObj(_ -> client.sendAsync(Request.get("/")))
                .toList();

        for (CompletableFuture<Response> call : calls) {
            assertThat(call.join().body().text()).isEqualTo("a".repeat(20_000));
        }
    }
}
