package driver;

import static driver.Request.field;
import static driver.Request.file;
import static driver.Request.get;
import static driver.Request.post;

import java.util.List;
import java.util.Map;

/** Spring MVC with default settings. */
final class MvcCases {
    static final String HTML = "Accept: text/html";

    private MvcCases() {}

    static void addTo(Map<String, Case> cases) {
        cases.put("MVC", MvcCases::basics);
        cases.put("methods", MvcCases::methods);
        cases.put("validation", MvcCases::validation);
        cases.put("Thymeleaf", MvcCases::pages);
        cases.put("uploads", MvcCases::uploads);
        cases.put("errors", MvcCases::errors);
        cases.put("static", MvcCases::resources);
        cases.put("JPA", MvcCases::data);
        cases.put("Actuator", MvcCases::actuator);
    }

    private static void basics(Visitor v) {
        v.expect(200, get("/mvc/text"), "Gr\\xc3\\xbc");
        v.expect(200, get("/mvc/text").with("Connection: close"), "connection closed");
        v.expect(200, get("/mvc/text").with("Connection: keep-alive"), "connection kept");
        v.expect(200, get("/mvc/text").http10(), "connection closed");
        v.expect(200, get("/mvc/text").http10().with("Connection: keep-alive"), "connection kept");
        v.expect(200, get("/mvc/latin"), "Gr\\xfc");
        v.expect(200, get("/mvc/item"), "{\"name\":\"bolt\",\"count\":3}");
        v.expect(200, get("/mvc/items"));
        v.expect(200, get("/mvc/items").http10());
        v.expect(406, get("/mvc/item").with("Accept: image/png"));
        v.expect(200, get("/mvc/large?size=1000000").with("Accept-Encoding: gzip"));
        v.expect(200, get("/mvc/nothing"));
        for (int code : new int[] {202, 204, 205, 304, 418, 599}) v.expect(code, get("/mvc/status/" + code));
        for (String value : List.of("a%20b+c", "%C3%A9", "a.b", "a:b@c")) v.expect(200, get("/mvc/path/" + value));
        for (String value : List.of("a%2Fb", "a;b=1", "a%25b", "%00", "../text", "/a"))
            v.expect(400, get("/mvc/path/" + value));
        v.expect(404, get("/mvc/text/"));
        v.expect(200, get("/mvc/parameters?a=1&b=%C3%A9+x&a=2&c"), "a=[1, 2]");
        v.expect(400, get("/mvc/parameters?a=%zz"));
        v.expect(200, post("/mvc/parameters?a=1").form("a=2&b=%E4%B8%96"), "a=[1, 2]");
        v.expect(200, Request.of("PUT", "/mvc/parameters").form("a=2"), "a=[2]");
        v.expect(200, post("/mvc/echo").form("a=1&b=x+y"), "got a=1&b=x+y");
        v.expect(200, post("/mvc/echo").body("text/plain", "Grüße").chunked(""));
        v.expect(200, post("/mvc/echo").body("text/plain", "wait").with("Expect: 100-continue"), "got wait");
        v.expect(
                200,
                post("/mvc/echo").body("text/plain;charset=ISO-8859-1", new byte[] {(byte) 0xe9}),
                "got \\xc3\\xa9");
        v.expect(200, post("/mvc/echo"), "got null");
        v.expect(
                200,
                get("/mvc/headers").with("X-Tag: a").with("X-Tag: b").with("Accept-Language: en;q=0.5, de-CH"),
                "[a, b] de_CH");
        v.expect(200, get("/mvc/cookie").with("Cookie: a=1; flavour=rye"), "body rye");
        v.expect(
                200,
                get("/mvc/link").with("X-Forwarded-Proto: https").with("X-Forwarded-For: 203.0.113.7"),
                "secure=false");
        v.expect(304, get("/mvc/versioned").with("If-None-Match: \"v1\""));
        v.expect(304, get("/mvc/versioned").with("If-Modified-Since: Tue, 14 Nov 2023 22:13:20 GMT"));
        String tag = v.expect(200, get("/mvc/tagged?size=20000")).header("etag");
        v.expect(304, get("/mvc/tagged?size=20000").with("If-None-Match: " + tag));
        v.expect(200, get("/mvc/visits"), "body 1", "JSESSIONID");
        v.expect(200, get("/mvc/visits"), "body 2");
    }

    private static void methods(Visitor v) {
        for (String path : List.of("/mvc/text", "/mvc/item", "/mvc/items", "/notes.txt", "/get-only")) {
            v.expect(200, Request.of("HEAD", path));
            v.expect(200, Request.of("OPTIONS", path), "allow: ");
            v.expect(405, Request.of("DELETE", path));
        }
        v.expect(404, Request.of("HEAD", "/missing"));
        v.expect(200, Request.of("OPTIONS", "*"));
        v.expect(405, Request.of("TRACE", "/mvc/text"));
        v.expect(405, Request.of("TRACE", "/get-only"));
        v.expect(501, Request.of("BREW", "/get-only"));
        v.expect(200, Request.of("PATCH", "/mvc/echo").json("{}"));
        v.expect(200, get("/mvc/shared").with("Origin: http://friend.test"), "access-control-allow-origin");
        v.expect(403, get("/mvc/shared").with("Origin: http://stranger.test"));
        v.expect(200, get("/mvc/shared").with("Origin: http://shop.test"));
        v.expect(
                200,
                Request.of("OPTIONS", "/mvc/shared")
                        .with("Origin: http://friend.test")
                        .with("Access-Control-Request-Method: PUT"));
    }

    private static void validation(Visitor v) {
        v.expect(
                201,
                post("/mvc/orders").json("{\"name\":\"nut\",\"count\":1}"),
                "location: http://shop.test/mvc/orders/7");
        v.expect(400, post("/mvc/orders").json("{\"name\":\"\",\"count\":1}"), "Validation failed");
        v.expect(400, post("/mvc/orders").json("{\"name\""));
        v.expect(415, post("/mvc/orders").body("text/plain", "nut"));
        v.expect(400, get("/mvc/positive?n=0"));
        v.expect(400, get("/mvc/positive?n=x"));
        v.expect(400, get("/mvc/positive"));
    }

    private static void pages(Visitor v) {
        v.expect(200, get("/pages/signup").with("Accept-Language: de"), "action=\"/pages/signup\"");
        v.expect(200, post("/pages/signup").form("name=%C3%A9"), "is shorter than 2");
        v.expect(302, post("/pages/signup").form("name=Zo%C3%AB"), "location: /pages/signup");
        v.expect(200, get("/pages/signup"), "Welcome, Zo\\xc3\\xab");
        v.expect(200, get("/pages/signup"));
        v.expect(200, get("/pages/long"));
        v.expect(302, get("/pages/view?name=relative"));
        v.expect(302, get("/pages/view?name=absolute"));
        v.expect(200, get("/pages/view?name=forward"), "added");
        v.expect(200, get("/pages/view?name=static"), "0123");
        v.expect(500, get("/pages/view?name=missing"));
    }

    private static void uploads(Visitor v) {
        v.expect(
                200,
                post("/mvc/upload")
                        .multipart(
                                "two files and a note",
                                file("a.png", 10),
                                field("note", "Grüße"),
                                file("b.png", 500_000)),
                "b.png image/png 500000");
        v.expect(
                200,
                post("/mvc/upload")
                        .multipart(
                                "odd names",
                                file("größe.png", 1),
                                file("../up.png", 1),
                                file("C:\\dir\\a.png", 1),
                                file("a%22b.png", 1)));
        v.expect(200, post("/mvc/upload").multipart("no file chosen", file("", 0)));
        v.expect(
                200,
                post("/mvc/upload").multipart("one file", file("a.png", 70_000)).chunked(""));
        v.expect(200, post("/mvc/upload").multipart("a file at the limit", file("a.png", 1 << 20)));
        v.expect(413, post("/mvc/upload").multipart("a file over the limit", file("a.png", (1 << 20) + 1)));
        v.expect(400, post("/mvc/upload").multipart("no file", field("note", "x")));
        v.expect(500, post("/mvc/upload").body("multipart/form-data", "no boundary"));
        v.expect(500, post("/mvc/upload").body("multipart/form-data; boundary=edge", "--edge\r\n" + file("cut", 5)));
        v.expect(
                200,
                post("/mvc/upload-item")
                        .multipart(
                                "a JSON part",
                                "Content-Type: application/json\r\n"
                                        + field("item", "{\"name\":\"nut\",\"count\":1}")));
    }

    private static void errors(Visitor v) {
        v.expect(404, get("/missing"), "\"path\":\"/missing\"");
        v.expect(404, get("/missing").with(HTML), "There is no /missing");
        v.expect(404, post("/missing").json("{}"));
        v.expect(500, get("/mvc/throw"), "expected failure");
        v.expect(500, get("/mvc/throw").with(HTML), "Whitelabel");
        v.expect(409, get("/mvc/conflict"), "already sold");
        v.expect(404, get("/mvc/handled"), "application/problem+json");
        v.expect(500, get("/error"));
    }

    private static void resources(Visitor v) {
        v.expect(200, get("/").with(HTML), "The shop");
        v.expect(200, get("/site.css"), "text/css");
        v.expect(200, get("/m8.bolt"));
        String modified = v.expect(200, get("/notes.txt")).header("last-modified");
        v.expect(304, get("/notes.txt").with("If-Modified-Since: " + modified));
        v.expect(200, get("/notes.txt").with("If-Modified-Since: yesterday"));
        v.expect(412, get("/notes.txt").with("If-Unmodified-Since: Thu, 01 Jan 1970 00:00:01 GMT"));
        v.expect(206, get("/notes.txt").with("Range: bytes=2-5"), "body 2345");
        v.expect(206, get("/notes.txt").with("Range: bytes=-3"));
        v.expect(206, get("/notes.txt").with("Range: bytes=0-1,10-11"), "multipart/byteranges");
        v.expect(416, get("/notes.txt").with("Range: bytes=100-"));
        v.expect(404, get("/WEB-INF/web.xml"));
        v.expect(404, get("/META-INF/MANIFEST.MF"));
        v.expect(404, get("/application.properties"));
    }

    private static void data(Visitor v) {
        v.expect(201, post("/products").json("{\"name\":\"bolt\"}"));
        v.expect(201, post("/products").json("{\"name\":\"nut\"}"));
        v.expect(409, post("/products/rollback").json("{\"name\":\"washer\"}"));
        v.expect(200, get("/products?size=1&sort=name,desc"), "nut");
        v.expect(200, get("/products/1"), "bolt");
        v.expect(204, Request.of("DELETE", "/products/1"));
        v.expect(204, Request.of("DELETE", "/products/2"));
        v.expect(404, get("/products/1"));
        v.expect(200, get("/products"), "body []");
    }

    private static void actuator(Visitor v) {
        v.excerpt(get("/actuator"), "\"health\":(\\{[^}]*})", "http://shop.test/actuator/health");
        v.expect(200, get("/actuator/health"), "UP");
        v.expect(200, get("/actuator/health/readiness"), "UP");
        v.expect(200, get("/actuator/info"));
        v.expect(204, post("/actuator/loggers/shop").json("{\"configuredLevel\":\"WARN\"}"));
        v.expect(200, get("/actuator/loggers/shop"), "WARN");
        v.expect(404, get("/actuator/env"));
        v.excerpt(
                get("/actuator/metrics/http.server.requests?tag=uri:/mvc/latin"),
                "\"COUNT\",\"value\":([\\d.]+)",
                "1.0");
        v.excerpt(get("/actuator/metrics/hikaricp.connections.max"), "\"value\":([\\d.]+)", "10.0");
        v.excerpt(get("/actuator/mappings"), "(\\{[^{]*\"name\":\"getOnly\"[^}]*})", "/get-only");
        v.excerpt(get("/actuator/mappings"), "(\"name\":\"witness\"[^}]*)", "/raw/describe");
    }
}
