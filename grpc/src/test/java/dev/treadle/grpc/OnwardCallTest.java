package dev.treadle.grpc;

import static dev.treadle.grpc.Caller.UNARY;
import static dev.treadle.grpc.Caller.unary;
import static dev.treadle.grpc.Caller.within;
import static dev.treadle.grpc.Echo.answer;
import static dev.treadle.grpc.Echo.ask;
import static dev.treadle.grpc.Waits.eventually;
import static dev.treadle.grpc.Waits.result;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.Client;
import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.TaskContext;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Router;
import dev.treadle.server.Server;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status.Code;
import io.grpc.stub.StreamObserver;
import io.grpc.testing.protobuf.SimpleResponse;
import io.grpc.testing.protobuf.SimpleServiceGrpc;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the calls that a service or a handler makes inherit from it. */
class OnwardCallTest {
    @RegisterExtension
    final Rig rig = new Rig();

    private final Echo backend = new Echo();
    private final CompletableFuture<Context> served = new CompletableFuture<>();
    private final CompletableFuture<StreamObserver<SimpleResponse>> waiting = new CompletableFuture<>();
    private final CompletableFuture<Cancellation> page = new CompletableFuture<>();
    private Client client;
    private Channel onward;

    @BeforeEach
    void startBackend() throws Exception {
        Router routes = Router.builder()
                .mount(Grpc.routes(backend))
                .get("/page", request -> {
                    page.complete(request.cancellation());
                    request.cancellation().sleep(Waits.PATIENCE);
                    return Response.text("late");
                })
                .build();
        client = rig.client(rig.start(routes).port());
        onward = rig.channel(client);
        unary(onward, "").expect(Code.OK);
        backend.unary = (_, out) -> {
            served.complete(Context.current());
            waiting.complete(out);
        };
    }

    private String callOnward() {
        return SimpleServiceGrpc.newBlockingStub(onward).unaryRpc(ask("")).getResponseMessage();
    }

    @Test
    void anOnwardCallInheritsTheDeadlineAndTheCancel() throws Exception {
        rig.echo.unary = (_, out) -> answer(out, callOnward());
        Caller caller = unary(rig.connect(Pairing.PEER_CLIENT), within(60_000), "");
        assertThat(result(served).getDeadline().timeRemaining(SECONDS)).isBetween(40L, 60L);
        caller.cancel();
        eventually().until(result(served)::isCancelled);
    }

    @Test
    void anOnwardCallThatRunsOutOfTimeIsNoFault() throws Exception {
        rig.echo.unary = (_, out) -> answer(
                out,
                SimpleServiceGrpc.newBlockingV2Stub(onward).unaryRpc(ask("")).getResponseMessage());
        Channel channel = rig.connect(Pairing.OURS);
        for (int i = 0; i < 20; i++) {
            unary(channel, within(10), "").expect(Code.DEADLINE_EXCEEDED);
        }
    }

    @Test
    void anOnwardHttpCallInheritsThemToo() throws Exception {
        CompletableFuture<Duration> left = new CompletableFuture<>();
        rig.echo.unary = (_, out) -> {
            left.complete(Cancellation.current().timeLeft().orElseThrow());
            answer(out, client.send(Request.get("/page")).body().text());
        };
        Caller caller = unary(rig.connect(Pairing.PEER_CLIENT), within(60_000), "");
        assertThat(result(left).toSeconds()).isBetween(40L, 60L);
        Cancellation signal = result(page);
        caller.cancel();
        eventually().until(signal::isCancelled);
    }

    @Test
    void aCallFromAScopesChildInheritsThem() throws Exception {
        rig.echo.unary = (_, out) ->
                answer(out, TaskScope.map(List.of(1), 1, _ -> callOnward()).getFirst());
        Caller caller = unary(rig.connect(Pairing.OURS), within(60_000), "");
        assertThat(result(served).getDeadline().timeRemaining(SECONDS)).isBetween(40L, 60L);
        caller.cancel();
        eventually().until(result(served)::isCancelled);
    }

    @Test
    @SuppressWarnings("CheckReturnValue") // The previous context is put back by another attach.
    void contextValuesCanBeCarriedIntoAScope() throws Exception {
        Context.Key<String> user = Context.key("user");
        rig.echo.unary = (_, out) -> answer(
                out,
                Context.current()
                        .withValue(user, "ann")
                        .call(() ->
                                TaskScope.map(List.of(1), 1, _ -> user.get()).getFirst()));
        try (var _ = TaskContext.carry(Context::current, Context::attach)) {
            assertThat(unary(rig.connect(Pairing.OURS), "").text()).isEqualTo("ann");
        }
    }

    @Test
    void aCallInAForkedContextOutlivesItsService() throws Exception {
        CompletableFuture<Caller> forked = new CompletableFuture<>();
        rig.echo.unary = (_, _) -> forked.complete(Context.current().fork().call(() -> unary(onward, "")));
        Caller caller = unary(rig.connect(Pairing.OURS), within(60_000), "");
        assertThat(result(served).getDeadline()).isNull();
        caller.cancel();
        rig.endings.expect("cancel");
        answer(result(waiting), "done");
        assertThat(result(forked).text()).isEqualTo("done");
    }

    @Test
    void aCallFromAnHttpHandlerInheritsItsRequestsDeadlineAndDisconnect() throws Exception {
        Server front =
                rig.start(RouteOptions.deadline(Duration.ofSeconds(60)).around(_ -> Response.text(callOnward())));
        Future<Response> pending = rig.client(front.port()).sendAsync(Request.get("/"));
        assertThat(result(served).getDeadline().timeRemaining(SECONDS)).isBetween(40L, 60L);
        pending.cancel(true);
        eventually().until(result(served)::isCancelled);
    }

    @Test
    void allOfACallsMetadataCanBePassedOn() throws Exception {
        Metadata.Key<String> tenant = Metadata.Key.of("x-tenant", Metadata.ASCII_STRING_MARSHALLER);
        CompletableFuture<Metadata> incoming = new CompletableFuture<>();
        ServerInterceptor noting = new ServerInterceptor() {
            @Override
            public <I, O> ServerCall.Listener<I> interceptCall(
                    ServerCall<I, O> call, Metadata headers, ServerCallHandler<I, O> next) {
                incoming.complete(headers);
                return next.startCall(call, headers);
            }
        };
        Metadata first = new Metadata();
        first.put(tenant, "acme");
        new Caller(rig.connect(Pairing.OURS, noting), UNARY, within(60_000).withCompression("gzip"))
                .start(first)
                .listen()
                .send("a")
                .end()
                .expect(Code.OK);
        backend.unary = (_, out) -> {
            Headers seen = Request.current().orElseThrow().headers();
            answer(
                    out,
                    Stream.of("x-tenant", "grpc-encoding", "grpc-timeout", "content-type", "accept-encoding")
                            .map(seen::all)
                            .toList()
                            .toString());
        };
        assertThat(new Caller(onward, UNARY, CallOptions.DEFAULT)
                        .start(result(incoming))
                        .listen()
                        .send("longer")
                        .end()
                        .text())
                .isEqualTo("[[acme], [], [], [application/grpc], [identity]]");
    }
}
