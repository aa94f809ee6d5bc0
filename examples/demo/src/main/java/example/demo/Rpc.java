package example.demo;

import static dev.treadle.json.Json.JSON;

import dev.treadle.client.Client;
import dev.treadle.grpc.Grpc;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;

/** Both ends of gRPC, with the stock health service, which spares the demo a run of protoc. */
final class Rpc {
    record Answer(String method, String status) {}

    private Rpc() {}

    static Router services() {
        return Grpc.routes(new HealthStatusManager().getHealthService(), ProtoReflectionServiceV1.newInstance());
    }

    /** A browser cannot speak gRPC, so this makes the call for it. */
    static Response check(Client client) {
        HealthCheckResponse reply =
                HealthGrpc.newBlockingStub(Grpc.channel(client)).check(HealthCheckRequest.getDefaultInstance());
        return JSON.reply(new Answer(
                HealthGrpc.getCheckMethod().getFullMethodName(),
                reply.getStatus().name()));
    }
}
