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
        serve(args, Server.builder(), Router.builder());
    }

    public static void serve(String[] args, ServerBuilder builder, Router.Builder routes) throws Exception {
        builder.host(Work.HOST).port(Integer.parseInt(args[0]));
        addTo(routes);
        if (args.length > 1) {
            Setups.apply(args, builder, routes);
        }
        try (Server server = builder.handler(routes.build()).start()) {
            server.await();
        }
    }

    private static void addTo(Router.Builder routes) {
        routes.get("/plaintext", _ -> Response.text(Work.HELLO))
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
            routes.get(
                    "/api/r" + route + "/{id}/items/{item}",
                    request -> Response.text(Work.item(route, request.pathParam("id"), request.pathParam("item"))));
        }
    }

    public static Response reply(Body body) {
        return Response.ok(body).withHeader("content-type", Work.CONTENT_TYPE);
    }
}
