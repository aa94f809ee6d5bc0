package dev.treadle.http;

import static dev.treadle.concurrent.Cancellation.Reason.DISCONNECT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.concurrent.CancelledException;
import dev.treadle.http.BodyTest.Reading;
import dev.treadle.internal.base.CapturedLog;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** How an exchange ends when a router is called with no server. */
class CompletionTest {
    @RegisterExtension
    final CapturedLog log = new CapturedLog("dev.treadle.http");

    private final List<Completion> completions = new ArrayList<>();
    private final CountedSource source = new CountedSource();

    private Router.Builder watched() {
        return Router.builder().filter((request, next) -> {
            request.onComplete(completion -> completions.add(completion));
            return next.handle(request);
        });
    }

    private Response call(Handler handler) throws Exception {
        return watched().get("/", handler).build().handle(Request.get("/"));
    }

    private static Completion ended(Status status, long bytes, Throwable failure) {
        return new Completion(Optional.ofNullable(status), bytes, Optional.ofNullable(failure));
    }

    @ParameterizedTest
    @CsvSource({"GET, /, 200", "GET, /none, 404", "PUT, /, 405", "OPTIONS, /, 204", "GET, /nested, 200"})
    void completesOnceWhenAPlainReplyIsReturned(String method, String target, int status) throws Exception {
        Router nested = Router.builder().get("/nested", _ -> Response.text("a")).build();
        Router app = watched()
                .get("/", _ -> Response.text("abc"))
                .get("/nested", nested)
                .build();

        Response response = app.handle(Request.of(method, target));

        assertThat(completions)
                .containsExactly(ended(Status.of(status), response.body().bytes().length, null));
    }

    @Test
    void completesWithWhatTheHandlerThrew() throws Exception {
        Exception failure = new IOException();
        Response response = call(_ -> {
            throw failure;
        });
        assertThat(completions)
                .containsExactly(
                        ended(Status.INTERNAL_SERVER_ERROR, response.body().bytes().length, failure));
    }

    @Test
    void completesWithNoStatusWhenTheClientLeft() {
        Exception failure = new CancelledException(DISCONNECT);
        assertThatThrownBy(() -> call(request -> {
                    request.cancellation().cancel(DISCONNECT);
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(completions).containsExactly(ended(null, 0, failure));
    }

    @ParameterizedTest
    @EnumSource
    void completesOnlyWhenAStreamedBodyHasBeenRead(Reading reading) throws Exception {
        Body body = call(_ -> Response.ok(Body.of(source))).body();
        assertThat(completions).isEmpty();

        assertThat(reading.read(body)).isEqualTo("abc");
        assertThat(completions).containsExactly(ended(Status.OK, 3, null));

        body.close();
        assertThat(completions).hasSize(1);
        assertThat(source.closes).hasValue(1);
    }

    @Test
    void completesAtTheEndOfAStreamThatIsNeverClosed() throws Exception {
        InputStream in = call(_ -> Response.ok(Body.of(source))).body().stream();
        assertThat(in.readAllBytes()).hasSize(3);
        assertThat(completions).containsExactly(ended(Status.OK, 3, null));
    }

    @Test
    void completesWhenAStreamIsClosedPartWay() throws Exception {
        Body body = call(_ -> Response.ok(Body.streaming(out -> out.write(new byte[1 << 20]))))
                .body();
        try (InputStream in = body.stream()) {
            assertThat(in.read()).isZero();
            assertThat(completions).isEmpty();
        }
        assertThat(completions).hasSize(1);
    }

    @ParameterizedTest
    @EnumSource
    void completesWithWhatCutAStreamedBodyShort(Reading reading) throws Exception {
        IOException failure = new IOException();
        Body body = call(_ -> Response.ok(Body.streaming(out -> {
                    out.write('a');
                    throw failure;
                })))
                .body();

        assertThatIOException().isThrownBy(() -> reading.read(body));

        assertThat(completions).containsExactly(ended(Status.OK, 1, failure));
    }

    @Test
    void completesWhenAStreamedBodyIsClosedUnread() throws Exception {
        call(_ -> Response.ok(Body.of(source)).aroundBody(Callable::call))
                .body()
                .close();
        assertThat(completions).containsExactly(ended(Status.OK, 0, null));
        assertThat(source.closes).hasValue(1);
    }

    @Test
    void closesAStreamedBodyThatAFilterDrops() throws Exception {
        Filter replaces = (request, next) -> next.handle(request).withBody(Body.empty());
        Filter throwsLate = (request, next) -> {
            throw new HttpException(Status.FORBIDDEN, "not a " + next.handle(request));
        };
        for (Filter filter : List.of(replaces, throwsLate)) {
            CountedSource dropped = new CountedSource();
            filter.around(_ -> Response.ok(Body.of(dropped))).handle(Request.get("/"));
            assertThat(dropped.closes).hasValue(1);
        }
    }

    @Test
    void closesARequestBodyThatNobodyRead() throws Exception {
        Router.builder().build().handle(Request.post("/none", Body.of(source)));
        assertThat(source.closes).hasValue(1);
    }

    @Test
    void keepsTheRequestBodyOpenWhileTheReplyStreamsIt() throws Exception {
        Router app = Router.builder()
                .post("/", request -> Response.ok(Body.streaming(request.body()::writeTo)))
                .build();
        assertThat(app.handle(Request.post("/", Body.of(source))).body().text()).isEqualTo("abc");
    }

    @Test
    void runsHooksLastFirstPastOneThatThrowsAndALateOneAtOnce() throws Exception {
        List<String> ran = new ArrayList<>();
        RuntimeException failure = new IllegalStateException();
        Request[] seen = new Request[1];
        call(request -> {
            seen[0] = request;
            request.onComplete(() -> ran.add("first"));
            request.onComplete(() -> {
                throw failure;
            });
            request.onComplete(() -> ran.add("last"));
            return Response.of(Status.OK);
        });

        seen[0].onComplete(completion -> ran.add("late " + completion.status().orElseThrow()));

        assertThat(ran).containsExactly("last", "first", "late 200 OK");
        assertThat(log.thrown()).containsExactly(failure);
    }
}
