package dev.treadle.benchmarks.treadle;

import dev.treadle.benchmarks.common.Work;
import dev.treadle.http.Body;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;

/** Serves the routes on the port given as the first argument. Any others are for {@link Setups}. */
public final class TreadleServer {
    private TreadleServer() {}

    public static void main(String[] args) throws Exception {
        int port = Integer.parseInt(args[0]);
        ServerBuilder builder = Server.builder().host(Work.HOST).port(port);
        Router.Builder routes = routes();
        if (args.length > 1) {
            Setups.apply(args, builder, routes);
        }
        try (Server server = builder.handler(routes.build()).start()) {
            server.await();
        }
    }

    private static Router.Builder routes() {
        var routes = Router.builder()
                .get("/plaintext", _ -> Response.text(Work.HELLO))
                .get("/sleep", _ -> {
                    Thread.sleep(Work.SLEEP_MILLIS);
                    return Response.text(Work.HELLO);
                })
                .get("/cpu", _ -> {
                    Work.spin();
                    return Response.text(Work.HELLO);
                })
                .get("/bytes/{size}", request -> reply(Body.of(Work.body(request.pathParam("size")))))
                .post("/echo", request -> reply(Body.of(request.body().bytes())))
                .post("/upload", request -> Response.text(Long.toString(Work.count(request.body().stream()))));
        for (int i = 0; i < Work.ROUTES; i++) {
            int route = i;
            routes = routes.get(
                    "/api/r" + route + "/{id}/items/{item}",
                    request -> Response.text(Work.item(route, request.pathParam("id"), request.pathParam("item"))));
        }
        return routes;
    }

    static Response reply(Body body) {
        return Response.ok(body).withHeader("content-type", Work.CONTENT_TYPE);
    }
}
