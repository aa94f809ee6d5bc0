package dev.treadle.observe;

import static dev.treadle.observe.Rig.eventually;
import static dev.treadle.observe.Traces.attributes;
import static dev.treadle.observe.Traces.verdict;
import static io.opentelemetry.api.trace.SpanKind.CLIENT;
import static io.opentelemetry.api.trace.SpanKind.SERVER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.treadle.grpc.Grpc;
import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Version;
import dev.treadle.observe.Rig.Served;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status.Code;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.sdk.trace.data.SpanData;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GrpcTest {
    private static final MethodDescriptor.Marshaller<String> TEXT = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(String value) {
            return new ByteArrayInputStream(value.getBytes(UTF_8));
        }

        @Override
        public String parse(InputStream in) {
            try {
                return new String(in.readAllBytes(), UTF_8);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    };
    private static final MethodDescriptor<String, String> END = method(MethodType.UNARY, "test.Echo/End");
    private static final MethodDescriptor<String, String> FEED = method(MethodType.SERVER_STREAMING, "test.Echo/Feed");

    @RegisterExtension
    @Order(1)
    final Traces traces = new Traces();

    @RegisterExtension
    @Order(2)
    final Rig rig = new Rig();

    private Served served;
    private ManagedChannel channel;

    private static MethodDescriptor<String, String> method(MethodType type, String name) {
        return MethodDescriptor.newBuilder(TEXT, TEXT)
                .setType(type)
                .setFullMethodName(name)
                .build();
    }

    private static void end(String code, StreamObserver<String> reply) {
        if (code.equals("OK")) {
            reply.onNext(Span.current().getSpanContext().getSpanId());
            reply.onCompleted();
        } else if (!code.equals("never")) {
            reply.onError(Code.valueOf(code).toStatus().asException());
        }
    }

    private static void feed(String code, StreamObserver<String> reply) {
        reply.onNext("first");
        end(code, reply);
    }

    @BeforeEach
    void start() throws IOException {
        Observe observe = traces.observe();
        served = rig.serve(
                observe,
                Grpc.builder()
                        .service(ServerServiceDefinition.builder("test.Echo")
                                .addMethod(END, ServerCalls.asyncUnaryCall(GrpcTest::end))
                                .addMethod(FEED, ServerCalls.asyncServerStreamingCall(GrpcTest::feed))
                                .build())
                        .build());
        channel = Grpc.channel(observe.watch(served.main()));
    }

    private String call(MethodDescriptor<String, String> method, String code) {
        return ClientCalls.blockingUnaryCall(channel, method, CallOptions.DEFAULT, code);
    }

    private static String outcome(SpanData span) {
        return attributes(span).get("rpc.status_code") + " " + verdict(span);
    }

    @Test
    void spansHaveTheConventionalNamesAndTheServiceRunsInItsOwn() {
        String inside = call(END, "OK");
        SpanData server = traces.await(SERVER, "test.Echo/End");
        SpanData client = traces.await(CLIENT, "test.Echo/End");
        assertThat(attributes(client))
                .containsOnly(
                        entry("rpc.system.name", "grpc"),
                        entry("rpc.method", "test.Echo/End"),
                        entry("rpc.status_code", "OK"),
                        entry("server.address", "127.0.0.1"),
                        entry("server.port", (long) served.server().port()));
        assertThat(attributes(server))
                .containsAllEntriesOf(attributes(client))
                .containsKey("client.address")
                .hasSize(6);
        assertThat(server.getSpanId()).isEqualTo(inside);
        assertThat(server.getParentSpanId()).isEqualTo(client.getSpanId());
        assertThat(List.of(verdict(server), verdict(client))).containsOnly("UNSET");
    }

    @Test
    void aCallersMistakeIsOnlyTheClientsErrorAndMetricsHaveItsCode() {
        assertThatThrownBy(() -> call(END, "NOT_FOUND")).hasMessage("NOT_FOUND");
        assertThat(outcome(traces.await(SERVER, "test.Echo/End"))).isEqualTo("NOT_FOUND UNSET");
        assertThat(outcome(traces.await(CLIENT, "test.Echo/End"))).isEqualTo("NOT_FOUND ERROR NOT_FOUND");
        eventually(() -> {
            Scrape scrape = served.scrape();
            assertThat(scrape.sum(
                            "http_server_requests_seconds_count", "route=/test.Echo/End", "grpc_status=NOT_FOUND"))
                    .isOne();
            assertThat(scrape.sum("http_client_requests_seconds_count", "grpc_status=NOT_FOUND"))
                    .isOne();
        });
    }

    @Test
    void aStreamsCodeIsReadFromItsTrailers() {
        Iterator<String> replies =
                ClientCalls.blockingServerStreamingCall(channel, FEED, CallOptions.DEFAULT, "DATA_LOSS");
        assertThat(replies.next()).isEqualTo("first");
        assertThatThrownBy(replies::next).hasMessage("DATA_LOSS");
        assertThat(outcome(traces.await(SERVER, "test.Echo/Feed"))).isEqualTo("DATA_LOSS ERROR DATA_LOSS");
        assertThat(outcome(traces.await(CLIENT, "test.Echo/Feed"))).isEqualTo("DATA_LOSS ERROR DATA_LOSS");
    }

    @Test
    void aCancelledStreamEndsBothSpans() {
        ClientCall<String, String> call = channel.newCall(FEED, CallOptions.DEFAULT);
        ClientCalls.blockingServerStreamingCall(call, "never").next();
        call.cancel("enough", null);
        assertThat(outcome(traces.await(SERVER, "test.Echo/Feed"))).isEqualTo("CANCELLED UNSET");
        assertThat(outcome(traces.await(CLIENT, "test.Echo/Feed"))).isEqualTo("CANCELLED ERROR CANCELLED");
    }

    @Test
    void aDeadlineThatPassesOnTheServerIsItsError() throws Exception {
        served.main()
                .withVersion(Version.HTTP_2)
                .send(Request.post("/test.Echo/End", Body.of("\0\0\0\0\5never"))
                        .withHeaders(Headers.of(
                                "Content-Type", "application/grpc", "te", "trailers", "grpc-timeout", "150m")));
        eventually(() -> assertThat(traces.ended())
                .extracting(GrpcTest::outcome)
                .containsExactly("DEADLINE_EXCEEDED ERROR DEADLINE_EXCEEDED"));
    }

    @Test
    void aCallersDeadlineIsItsSpansStatus() {
        CallOptions brief = CallOptions.DEFAULT.withDeadlineAfter(Duration.ofMillis(300));
        assertThatThrownBy(() -> ClientCalls.blockingServerStreamingCall(channel, FEED, brief, "never")
                        .forEachRemaining(_ -> {}))
                .hasMessageStartingWith("DEADLINE_EXCEEDED");
        assertThat(outcome(traces.await(CLIENT, "test.Echo/Feed")))
                .isEqualTo("DEADLINE_EXCEEDED ERROR DEADLINE_EXCEEDED");
    }

    @ParameterizedTest
    @ValueSource(strings = {"test.Echo/MadeUp", "made.Up/End"})
    void aMethodThatDoesNotExistNamesNoServerSpan(String name) {
        assertThatThrownBy(() -> call(method(MethodType.UNARY, name), "OK")).hasMessageStartingWith("UNIMPLEMENTED");
        SpanData server = traces.await(SERVER, "grpc");
        assertThat(attributes(server)).contains(entry("rpc.method", "_OTHER"), entry("rpc.method_original", name));
        assertThat(List.of(outcome(server), outcome(traces.await(CLIENT, name))))
                .containsOnly("UNIMPLEMENTED ERROR UNIMPLEMENTED");
    }
}
