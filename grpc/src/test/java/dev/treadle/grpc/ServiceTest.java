package dev.treadle.grpc;

import static dev.treadle.grpc.Caller.BIDI;
import static dev.treadle.grpc.Caller.CLIENT_STREAM;
import static dev.treadle.grpc.Caller.SERVER_STREAM;
import static dev.treadle.grpc.Caller.UNARY;
import static dev.treadle.grpc.Caller.deaf;
import static dev.treadle.grpc.Caller.open;
import static dev.treadle.grpc.Caller.unary;
import static dev.treadle.grpc.Caller.within;
import static dev.treadle.grpc.Echo.answer;
import static dev.treadle.grpc.Echo.reply;
import static dev.treadle.grpc.Waits.eventually;
import static dev.treadle.grpc.Waits.pass;
import static dev.treadle.grpc.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.client.Client;
import dev.treadle.concurrent.Limit;
import dev.treadle.http.Attribute;
import dev.treadle.http.Completion;
import dev.treadle.http.Filter;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Version;
import dev.treadle.server.Server;
import dev.treadle.web.Cors;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.Status.Code;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import io.grpc.stub.MetadataUtils;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.grpc.testing.protobuf.SimpleRequest;
import io.grpc.testing.protobuf.SimpleResponse;
import io.grpc.testing.protobuf.SimpleServiceGrpc;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Services among a server's filters, limits and stop. The client is grpc-java's. */
class ServiceTest {
    private static final Context.Key<String> TRAIL = Context.keyWithDefault("trail", "");

    @RegisterExtension
    final Rig rig = new Rig();

    private final CountDownLatch entered = new CountDownLatch(1);
    private final CountDownLatch gate = new CountDownLatch(1);

    private Channel connect(ServerInterceptor... interceptors) throws IOException {
        return rig.connect(Pairing.PEER_CLIENT, interceptors);
    }

    private void hold(String text, StreamObserver<SimpleResponse> out) throws InterruptedException {
        entered.countDown();
        pass(gate);
        answer(out, "held");
    }

    private record Mark(String name) implements ServerInterceptor {
        @Override
        public <I, O> ServerCall.Listener<I> interceptCall(
                ServerCall<I, O> call, Metadata headers, ServerCallHandler<I, O> next) {
            return Contexts.interceptCall(Context.current().withValue(TRAIL, TRAIL.get() + name), call, headers, next);
        }
    }

    @Test
    void theFirstInterceptorIsOutermostAndItsContextReachesTheService() throws Exception {
        rig.echo.unary = (_, out) -> answer(out, TRAIL.get());
        assertThat(unary(connect(new Mark("1"), new Mark("2")), "").text()).isEqualTo("12");
    }

    @Test
    void aServiceRunsOnAVirtualThreadWithItsRequest() throws Exception {
        Attribute<String> user = Attribute.named("user");
        rig.routes.filter((request, next) ->
                next.handle(request.withAttribute(user, "ann")).withHeader("x-filtered", "yes"));
        rig.echo.unary = (_, out) -> answer(
                out,
                Thread.currentThread().isVirtual() + " "
                        + Request.current().orElseThrow().attribute(user).orElseThrow());
        rig.routes.get("/hello", _ -> Response.text("hello"));
        Caller caller = unary(connect(), "");
        assertThat(caller.text()).isEqualTo("true ann");
        assertThat(result(caller.headers).get(key("x-filtered"))).isEqualTo("yes");
        assertThat(rig.client(rig.server.port())
                        .send(Request.get("/hello"))
                        .body()
                        .text())
                .isEqualTo("hello");
    }

    @Test
    void aRefusalThatSkipsTheFiltersIsBothAStatusAndSharedWithItsOrigin() throws Exception {
        rig.routes.filter(Cors.builder().origins("https://app.example").build());
        rig.settings.maxRequests(1).maxQueuedRequests(0);
        Metadata origin = new Metadata();
        origin.put(key("origin"), "https://app.example");
        Channel channel = ClientInterceptors.intercept(connect(), MetadataUtils.newAttachHeadersInterceptor(origin));
        try (var _ = rig.server.requests().acquire()) {
            Caller refused = unary(channel, "");
            assertThat(refused.expect(Code.UNAVAILABLE)).isEqualTo("the server is busy");
            assertThat(refused.trailers.getAll(key("access-control-allow-origin")))
                    .containsExactly("https://app.example");
        }
        rig.awaitLog("maxRequests");
    }

    private static Metadata.Key<String> key(String name) {
        return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
    }

    @Test
    void aServiceThatThrowsGivesUnknownAndTellsOnlyTheLog() throws Exception {
        RuntimeException failure = Status.NOT_FOUND.withDescription("secret").asRuntimeException();
        CompletableFuture<Completion> completion = new CompletableFuture<>();
        rig.routes.filter((request, next) -> {
            request.onComplete(end -> completion.complete(end));
            return next.handle(request);
        });
        rig.echo.serverStream = (_, out) -> {
            assertThat(out.isReady()).isTrue();
            out.onNext(reply("a"));
            throw failure;
        };
        rig.echo.bidi = _ -> {
            throw new AssertionError("secret");
        };
        Channel channel = connect();
        Caller caller = open(channel, SERVER_STREAM).send("").end();
        assertThat(caller.expect(Code.UNKNOWN)).doesNotContain("secret");
        assertThat(caller.replies).containsExactly("a");
        assertThat(rig.awaitLog("failed").getThrown()).isSameAs(failure);
        assertThat(result(completion).failure()).containsSame(failure);
        assertThat(open(channel, BIDI).expect(Code.UNKNOWN)).doesNotContain("secret");
        assertThat(rig.awaitLog("failed").getThrown()).hasMessage("secret");
        rig.endings.expect("cancel");
    }

    @Test
    void aUnaryServiceMustGiveExactlyOneReply() throws Exception {
        rig.echo.unary = (text, out) -> {
            text.chars().forEach(_ -> out.onNext(reply("a")));
            out.onCompleted();
        };
        Channel channel = connect();
        assertThat(unary(channel, "").expect(Code.INTERNAL)).contains("no reply");
        assertThat(unary(channel, "ab").expect(Code.INTERNAL)).contains("more than one");
        rig.endings.expect("cancel", "cancel");
    }

    @Test
    void aReplyThatCannotBeEncodedFailsItsCallFromAnyThread() throws Exception {
        RuntimeException failure = new IllegalArgumentException("oops");
        MethodDescriptor.Marshaller<SimpleResponse> broken = new MethodDescriptor.Marshaller<>() {
            @Override
            public InputStream stream(SimpleResponse value) {
                throw failure;
            }

            @Override
            public SimpleResponse parse(InputStream stream) {
                throw failure;
            }
        };
        var method = UNARY.toBuilder().setFullMethodName("Broken/Call").build();
        CompletableFuture<StreamObserver<SimpleResponse>> waiting = new CompletableFuture<>();
        rig.services.service(ServerServiceDefinition.builder("Broken")
                .addMethod(
                        method.toBuilder().setResponseMarshaller(broken).build(),
                        ServerCalls.asyncUnaryCall((_, out) -> waiting.complete(out)))
                .build());
        Caller caller = open(connect(), method).send("").end();
        answer(result(waiting), "a");
        caller.expect(Code.UNKNOWN);
        assertThat(rig.awaitLog("failed").getThrown()).isSameAs(failure);
    }

    @Test
    void aLongDescriptionIsCutBetweenCharactersAndKeepsItsCode() throws Exception {
        rig.echo.unary =
                (text, out) -> out.onError(Status.ABORTED.withDescription(text).asException());
        Channel channel = connect();
        assertThat(unary(channel, "€".repeat(50_000)).expect(Code.ABORTED)).matches("€{600,}\\.\\.\\.");
        assertThat(unary(channel, " a b ").expect(Code.ABORTED)).isEqualTo(" a b ");
    }

    @Test
    void aProducerThatNeverLooksIsStoppedByACancel() throws Exception {
        rig.echo.serverStream = (_, out) -> {
            while (true) {
                out.onNext(reply("a".repeat(1000)));
            }
        };
        Caller caller = deaf(connect(), SERVER_STREAM).send("").end();
        caller.call.request(3);
        caller.awaitReplies(3).cancel();
        rig.endings.expect("cancel");
    }

    @ParameterizedTest
    @CsvSource({"true", "false"})
    void aClientThatStopsReadingMeetsTheWriteTimeout(boolean asks) throws Exception {
        rig.settings.writeTimeout(Duration.ofMillis(200));
        rig.echo.serverStream = (_, out) -> {
            assertThat(!asks || out.isReady()).isTrue();
            out.onNext(reply("a".repeat(4 << 20)));
            out.onCompleted();
        };
        Caller caller = deaf(connect(), SERVER_STREAM).send("").end();
        rig.awaitLog("writeTimeout");
        rig.endings.expect("cancel");
        caller.listen().expect(Code.CANCELLED);
    }

    @Test
    void aMessagePastTheLimitIsRefusedAndTheNextCallWorks() throws Exception {
        rig.services.maxMessageBytes(4 << 20);
        int port = rig.serve().port();
        String large = "a".repeat(8 << 20);
        for (Channel channel : List.of(rig.peerChannel(port), rig.channel(port))) {
            assertThat(unary(channel, large.substring(5 << 20)).text().length()).isEqualTo(3 << 20);
            assertThat(unary(channel, large).expect(Code.RESOURCE_EXHAUSTED))
                    .contains("4194304 bytes (maxMessageBytes)");
            assertThat(unary(channel, CallOptions.DEFAULT.withCompression("gzip"), large)
                            .expect(Code.RESOURCE_EXHAUSTED))
                    .contains("decompressed");
            open(channel, BIDI).send("a").awaitReplies(1).send(large).expect(Code.RESOURCE_EXHAUSTED);
            assertThat(unary(channel, "a").text()).isEqualTo("a");
        }
    }

    @Test
    void largeMessagesCountAgainstTheBudgetUntilTheirCallsEnd() throws Exception {
        rig.settings.maxBufferedBytes(8 << 20);
        AtomicInteger holding = new AtomicInteger();
        rig.echo.unary = (text, out) -> {
            holding.incrementAndGet();
            hold(text, out);
        };
        Channel channel = connect();
        String large = "a".repeat(1_100_000);
        List<Caller> admitted = new ArrayList<>();
        for (int i = 1; i <= 5; i++) {
            admitted.add(unary(channel, large));
            eventually().until(() -> holding.get() == admitted.size());
        }
        unary(channel, large).expect(Code.UNAVAILABLE);
        rig.awaitLog("maxBufferedBytes");
        gate.countDown();
        for (Caller caller : admitted) {
            assertThat(caller.text()).isEqualTo("held");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "400,INVALID_ARGUMENT",
        "401,UNAUTHENTICATED",
        "403,PERMISSION_DENIED",
        "404,NOT_FOUND",
        "429,RESOURCE_EXHAUSTED",
        "500,UNKNOWN",
        "503,UNAVAILABLE"
    })
    void aFiltersRefusalArrivesAsAStatus(int http, Code code) throws Exception {
        rig.routes.filter((_, _) ->
                Response.problem(dev.treadle.http.Status.of(http), "not you").withHeader("x-why", "policy"));
        Channel channel = connect();
        for (Caller caller : List.of(unary(channel, "a"), open(channel, BIDI))) {
            assertThat(caller.expect(code)).isEqualTo("not you");
            assertThat(caller.trailers.get(key("x-why"))).isEqualTo("policy");
        }
    }

    @Test
    void exceptionMappersApplyEvenInMidStream() throws Exception {
        rig.routes.exception(
                NoSuchElementException.class,
                (_, e) -> Response.problem(dev.treadle.http.Status.NOT_FOUND, e.getMessage()));
        rig.echo.serverStream = (text, out) -> {
            text.chars().forEach(_ -> out.onNext(reply("a")));
            throw new NoSuchElementException("no such order");
        };
        Channel channel = connect();
        for (String text : List.of("", "a")) {
            assertThat(open(channel, SERVER_STREAM).send(text).end().expect(Code.NOT_FOUND))
                    .isEqualTo("no such order");
        }
    }

    @Test
    void aFiltersPermitLastsAsLongAsTheStream() throws Exception {
        Limit limit = Limit.builder("one").concurrency(1).queue(0).build();
        rig.routes.filter(Filter.limit(limit));
        Channel channel = connect();
        Caller stream = open(channel, BIDI).send("a").awaitReplies(1);
        unary(channel, "a").expect(Code.UNAVAILABLE);
        rig.awaitLog("'one'");
        stream.cancel();
        eventually().until(() -> limit.running() == 0);
        unary(channel, "a").expect(Code.OK);
    }

    @Test
    void theServersOwnRefusalsArriveAsStatuses() throws Exception {
        rig.settings.maxRequests(1).maxQueuedRequests(0).maxStreams(1);
        rig.echo.unary = this::hold;
        Channel channel = connect();
        Caller stream = open(channel, BIDI).send("a").awaitReplies(1);
        assertThat(open(channel, BIDI).expect(Code.UNAVAILABLE)).isEqualTo("the server is busy");
        rig.awaitLog("maxStreams");
        eventually().until(() -> rig.server.requests().running() == 0);
        Caller held = unary(channel, "");
        pass(entered);
        Caller refused = unary(channel, "");
        assertThat(refused.expect(Code.UNAVAILABLE)).isEqualTo("the server is busy");
        assertThat(refused.trailers.get(key("retry-after"))).isEqualTo("1");
        rig.awaitLog("maxRequests");
        gate.countDown();
        held.expect(Code.OK);
        stream.end().expect(Code.OK);
    }

    @Test
    void aClientCannotLengthenTheServersDeadline() throws Exception {
        rig.settings.deadline(Waits.ROOMY);
        rig.echo.unary = this::hold;
        Channel channel = connect();
        Caller stream = open(channel, BIDI).send("a");
        assertThat(unary(channel, within(60_000), "").expect(Code.DEADLINE_EXCEEDED))
                .contains("1 s (deadline)");
        rig.awaitLog("(deadline)");
        gate.countDown();
        assertThat(stream.send("b").end().text()).isEqualTo("a|b");
    }

    @Test
    void aStopLetsAUnaryCallFinishAndEndsStreamsAsUnavailable() throws Exception {
        rig.echo.unary = this::hold;
        Channel channel = connect();
        List<Caller> streams = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            streams.add(open(channel, BIDI).send("a").awaitReplies(1));
            streams.add(open(channel, CLIENT_STREAM).send("a"));
        }
        Caller held = unary(channel, "");
        pass(entered);
        eventually().until(() -> rig.endings.calls.size() == 21);
        rig.server.shutdown();
        for (Caller stream : streams) {
            assertThat(stream.expect(Code.UNAVAILABLE)).isEqualTo("the server is stopping");
        }
        gate.countDown();
        assertThat(held.text()).isEqualTo("held");
        rig.server.await();
    }

    @Test
    @Tag("slow")
    void anIdleStreamOutlivesTheReadTimeoutsOfBothSides() throws Exception {
        rig.settings.readTimeout(Waits.ROOMY);
        int port = rig.serve().port();
        Caller peer = open(rig.peerChannel(port), BIDI).send("a").awaitReplies(1);
        Caller ours = open(rig.channel(rig.client(Client.builder().readTimeout(Waits.ROOMY), port)), BIDI)
                .send("a")
                .awaitReplies(1);
        eventually()
                .during(Waits.ROOMY.multipliedBy(4))
                .until(() -> rig.server.streams().running() == 2);
        assertThat(peer.send("b").end().text()).isEqualTo("a|b");
        assertThat(ours.send("b").end().text()).isEqualTo("a|b");
    }

    @Test
    @Tag("slow")
    void aProxyThatKnowsOfStreamsKeepsThemOpenAndPassesACancelOn() throws Exception {
        Client upstream = rig.client(rig.serve().port())
                .withVersion(Version.HTTP_2)
                .longLived()
                .withReadTimeout(Duration.ZERO);
        Handler forward = RouteOptions.cancelOnDisconnect().around(request -> {
            request.markLongLived();
            return upstream.open(request);
        });
        Server proxy =
                rig.start(Server.builder().port(0).readTimeout(Waits.ROOMY).handler(forward));
        Caller caller = open(rig.peerChannel(proxy.port()), CLIENT_STREAM).send("a");
        rig.endings.awaitStart();
        eventually()
                .during(Waits.ROOMY.multipliedBy(2))
                .until(() -> proxy.streams().running() == 1);
        caller.cancel();
        rig.endings.expect("cancel");
    }

    @Test
    void theStockHealthServiceIsCheckedAndWatched() throws Exception {
        HealthStatusManager health = new HealthStatusManager();
        rig.services.service(health.getHealthService());
        var stub = HealthGrpc.newBlockingV2Stub(connect());
        HealthCheckRequest whole = HealthCheckRequest.getDefaultInstance();
        assertThat(stub.check(whole).getStatus()).isEqualTo(ServingStatus.SERVING);
        var watch = stub.watch(whole);
        assertThat(watch.read().getStatus()).isEqualTo(ServingStatus.SERVING);
        health.setStatus("", ServingStatus.NOT_SERVING);
        assertThat(watch.read().getStatus()).isEqualTo(ServingStatus.NOT_SERVING);
        watch.cancel("enough", null);
        rig.endings.expect("complete", "cancel");
        health.setStatus("", ServingStatus.SERVING);
    }

    @Test
    void theStockReflectionServiceListsAndDescribes() throws Exception {
        rig.services.service(ProtoReflectionServiceV1.newInstance());
        var call = ServerReflectionGrpc.newBlockingV2Stub(connect()).serverReflectionInfo();
        call.write(ServerReflectionRequest.newBuilder().setListServices("").build());
        assertThat(call.read().getListServicesResponse().getServiceList())
                .extracting(service -> service.getName())
                .containsExactlyInAnyOrder(SimpleServiceGrpc.SERVICE_NAME, ServerReflectionGrpc.SERVICE_NAME);
        call.write(ServerReflectionRequest.newBuilder()
                .setFileContainingSymbol(SimpleServiceGrpc.SERVICE_NAME)
                .build());
        assertThat(call.read().getFileDescriptorResponse().getFileDescriptorProtoList())
                .containsExactly(
                        SimpleRequest.getDescriptor().getFile().toProto().toByteString());
        call.halfClose();
        assertThat(call.read()).isNull();
    }

    @Test
    void badSettingsAreRefused() {
        assertThatThrownBy(() -> rig.services.service(new Echo())).hasMessageContaining("added twice");
        assertThatThrownBy(() -> rig.services.maxMessageBytes(0)).hasMessageContaining("maxMessageBytes is 0");
    }
}
