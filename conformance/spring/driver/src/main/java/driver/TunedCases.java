package driver;

import static driver.MvcCases.HTML;
import static driver.Request.file;
import static driver.Request.get;
import static driver.Request.post;

import java.util.List;
import java.util.Map;

/** The application with {@code application-tuned.properties}. */
final class TunedCases {
    private static final String GZIP = "Accept-Encoding: gzip";
    private static final String COMPRESSED = "content-encoding: gzip";

    /** Tomcat sends whatever it compresses in chunks. */
    private static final String PLAIN = "content-length";

    private static final String HTTPS = "X-Forwarded-Proto: https";

    private TunedCases() {}

    static void addTo(Map<String, Case> cases) {
        cases.put("context path", TunedCases::contextPath);
        cases.put("compression", TunedCases::compression);
        cases.put("forwarded headers", TunedCases::forwarded);
        cases.put("properties", TunedCases::properties);
        cases.put("management port", TunedCases::management);
        // Last, because Tomcat hands an enlarged buffer on to later requests.
        cases.put("a larger buffer", v -> {
            v.expect(200, get("/shop/raw/fill?size=20000&buffer=30000"), "x-late");
            v.expect(200, get("/shop/raw/fill?size=40000&buffer=30000"), "chunked");
        });
    }

    private static void contextPath(Visitor v) {
        v.expect(302, get("/shop?a=1"), "/shop/?a=1");
        v.expect(200, get("/shop/").with(HTML), "The shop");
        for (String path : List.of("/", "/mvc/text", "/shopping", "/shop/../raw/a")) v.expect(404, get(path));
        for (String path : List.of("/shop/raw/a", "/sh%6Fp/raw/a", "/shop;x=1/raw/a"))
            v.expect(200, get(path), "pathInfo=/a");
        v.expect(404, get("/shop/missing"), "\"path\":\"/shop/missing\"");
        v.expect(200, get("/shop/pages/signup"), "/shop/site.css");
        v.expect(200, get("/shop/raw/forward").with("X-Target: /raw/describe"), "forward.context_path=/shop");
        v.expect(200, get("/shop/raw/include").with("X-Target: describe"), "include.context_path=/shop");
        v.expect(200, get("/shop/raw/async-return"));
        v.expect(410, get("/shop/raw/send-error?code=410"));
        v.expect(200, get("/shop/async/deferred"));
        v.socket(get("/shop/socket"), socket -> socket.send("describe").receive(), "/shop/socket");
        v.expect(302, get("/shop/account/me").with(HTML), "/shop/login", "SHOPSESSION");
        String token = SecurityCases.token(v.expect(200, get("/shop/login")));
        v.expect(302, post("/shop/login").form("username=ann&password=secret&_csrf=" + token), "/shop/account/me");
    }

    private static void compression(Visitor v) {
        v.expect(200, get("/shop/mvc/large?size=2048").with(GZIP), COMPRESSED);
        v.expect(200, get("/shop/mvc/large?size=2047").with(GZIP), PLAIN);
        v.expect(200, get("/shop/mvc/large?size=500000").with(GZIP), COMPRESSED);
        v.expect(200, get("/shop/mvc/large?size=3000"), PLAIN);
        v.expect(200, get("/shop/mvc/large?size=3000").with("Accept-Encoding: br, gzip;q=0.5"), COMPRESSED);
        v.expect(200, get("/shop/mvc/large?size=3000").with("Accept-Encoding: gzip;q=0"));
        v.expect(200, get("/shop/mvc/large?size=3000").with(GZIP).with("User-Agent: old-browser"), PLAIN);
        v.expect(200, Request.of("HEAD", "/shop/mvc/large?size=3000").with(GZIP));
        v.expect(200, get("/shop/mvc/items").with(GZIP), COMPRESSED);
        v.expect(200, get("/shop/mvc/item").with(GZIP));
        v.expect(200, get("/shop/pages/long").with(GZIP), COMPRESSED);
        v.expect(200, get("/shop/async/stream?lines=5000").with(GZIP), COMPRESSED);
        v.expect(200, get("/shop/mvc/binary").with(GZIP), PLAIN);
        v.expect(200, get("/shop/mvc/versioned").with(GZIP));
        v.expect(200, get("/shop/async/listen?timeout=50").with(GZIP), "event:greeting");
    }

    private static void forwarded(Visitor v) {
        String origin = "/shop/raw/origin";
        v.expect(200, get(origin), "secure=false");
        v.expect(200, get(origin).with(HTTPS), "serverPort=443");
        v.expect(200, get(origin).with("X-Forwarded-Proto: http").with("Host: shop.test:8080"));
        v.expect(
                200,
                get(origin).with(HTTPS).with("X-Forwarded-Host: outer.test").with("X-Forwarded-Port: 8443"),
                "https://outer.test:8443/");
        v.expect(200, get(origin).with(HTTPS).with("X-Forwarded-Host: outer.test:8443"));
        for (String chain : List.of(
                "203.0.113.7",
                "203.0.113.7, 10.0.0.1",
                "198.51.100.1, 203.0.113.7",
                "10.0.0.2, 192.168.0.1",
                "2001:db8::7")) {
            v.expect(200, get(origin).with("X-Forwarded-For: " + chain));
        }
        v.expect(200, get(origin).with("Forwarded: for=203.0.113.7;proto=https"), "secure=false");
        v.expect(200, get(origin).with("X-Forwarded-Prefix: /outer"), "contextPath=/shop");
        v.expect(
                200,
                get("/shop/mvc/link").with(HTTPS).with("X-Forwarded-For: 203.0.113.7"),
                "secure=true from=203.0.113.7",
                "strict-transport-security");
        v.expect(302, get("/shop/pages/view?name=relative").with(HTTPS).with("X-Forwarded-Host: outer.test"));
        v.expect(200, get("/shop/mvc/visits").with(HTTPS), "Secure");
    }

    private static void properties(Visitor v) {
        v.expect(200, get("/shop/raw/context"), "parameter=green", "server: shop");
        v.expect(200, get("/shop/m8.bolt"), "application/x-bolt");
        v.expect(200, get("/shop/raw/set-header?name=Server&value=mine"));
        v.expect(200, get("/shop/raw/charset?do=type:text/plain&do=locale:ja&do=writer"), "Shift_JIS");
        v.expect(200, post("/shop/raw/parameters?q=%C3%A9").form("a=%C3%A9"));
        v.expect(
                200,
                post("/shop/raw/parameters").body("application/x-www-form-urlencoded; charset=ISO-8859-1", "a=%E9"),
                "a=[\\xc3\\xa9]");
        v.expect(200, post("/shop/raw/reader").body("text/plain", "é"));
        v.expect(400, get("/shop/raw/ping").with("X-Long: " + "a".repeat(5000)));
        v.expect(
                413,
                post("/shop/mvc/upload").multipart("over the request's limit", file("a", 60_000), file("b", 60_000)));
        v.expect(
                413,
                post("/shop/mvc/upload")
                        .multipart("over the request's limit", file("a", 60_000), file("b", 60_000))
                        .chunked(""));
        v.expect(200, get("/shop/raw/session?do=create"), "timeout=300", "SameSite=Strict");
        v.forgetCookie("SHOPSESSION");
        v.expect(200, get("/shop/raw/session-links"), "/next;SHOPSESSION=");
        v.expect(
                200,
                get("/shop/raw/session;SHOPSESSION=" + v.forgetCookie("SHOPSESSION") + "?do=look"),
                "fromUrl=true");
    }

    private static void management(Visitor v) {
        v.expect(404, get("/shop/actuator/health"));
        Visitor manager = v.manager();
        manager.expect(200, get("/actuator/health"), "UP");
        manager.expect(404, get("/actuator/missing"));
        manager.expect(404, get("/shop/mvc/text"));
    }
}
