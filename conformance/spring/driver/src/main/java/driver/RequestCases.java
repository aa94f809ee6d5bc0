package driver;

import static driver.Request.field;
import static driver.Request.file;
import static driver.Request.get;
import static driver.Request.post;

import java.util.Collections;
import java.util.List;
import java.util.Map;

/** How a raw servlet sees odd requests. */
final class RequestCases {
    private static final String FORM = "application/x-www-form-urlencoded";

    private RequestCases() {}

    static void addTo(Map<String, Case> cases) {
        cases.put("paths", RequestCases::paths);
        cases.put("parameters", RequestCases::parameters);
        cases.put("request headers", RequestCases::headers);
        cases.put("bodies", RequestCases::bodies);
        cases.put("context", v -> v.expect(200, get("/raw/context"), "classLoader=true"));
    }

    private static void paths(Visitor v) {
        String accepted = """
                /raw /raw/ /raw/a/b/ /exact /exact? /a/b.do /raw/b.do /a.b.do;x=1 /%65xact /raw/a%20b+c /raw/%C3%A9 /raw/a%25b
                /raw/a%3Bb%3F /raw/a;x=1/b;y /exact;x /raw//a//b //exact /raw/./a /raw/a/../b /x/../exact /raw/a/.. /raw/a/.
                /raw/... /raw/a%0Ab /raw/%2e%2e/exact /raw/..;x/exact /raw/a?b?c=/../ http://shop.test/raw/a?b""";
        for (String target : accepted.split("\\s")) v.expect(200, get(target), "mapping=");
        String refused = """
                /raw/a%2Fb /raw/a%5Cb /raw/a\\b /raw/%00 /raw/%zz /raw/% /raw/%C3 /raw/%C0%AF /../raw/a /raw/../../a /raw/a#b
                /raw/a|b /raw/[a] /raw/a?b=[1] /raw/a?b={c} /raw/a?b=c|d /raw/\u00c3\u00a9 raw/a""";
        for (String target : refused.split("\\s")) v.expect(400, get(target));
        for (String target : List.of("/exact/", "/RAW/a", "/rawer", "/a.do/b")) v.expect(404, get(target));
    }

    private static void parameters(Visitor v) {
        for (String query : List.of(
                "b=1&a=2&b=3",
                "a&b=&c==",
                "a=1&&b=2&",
                "a=1;b=2",
                "a+b=c%20d%2B",
                "%C3%A9=%F0%9F%98%80",
                "a%5B%5D=1")) {
            v.expect(200, get("/raw/parameters?" + query));
        }
        for (String query : List.of("a=%", "a=%zz", "a=%E9", "=1")) v.expect(400, get("/raw/parameters?" + query));
        v.expect(200, post("/raw/parameters?a=1").form("a=2&b=é"), "a=[1, 2]");
        v.expect(200, post("/raw/parameters").form("a=1").chunked(""), "a=[1]");
        v.expect(200, post("/raw/parameters?q=%C3%A9").form("a=%E9").with("X-Charset: ISO-8859-1"));
        v.expect(200, post("/raw/parameters").body("Application/X-WWW-Form-Urlencoded ; x=y", "case=1"), "case=[1]");
        v.expect(200, post("/raw/parameters").body("text/plain", "plain=1"), "left=7");
        v.expect(200, get("/raw/parameters").form("a=1"), "left=3");
        v.expect(400, post("/raw/parameters").form("a=%zz"));
        v.expect(200, post("/raw/parameters").form("a=1&".repeat(900)));
        v.expect(400, post("/raw/parameters").form("a=1&".repeat(20_000)));
        v.expect(
                413,
                post("/raw/parameters").body(FORM, "a=" + "b".repeat(2 << 20)).chunked(""));
    }

    private static void headers(Visitor v) {
        v.expect(200, get("/raw/headers"));
        for (String value : List.of(
                "7",
                "",
                "  a, b  ",
                "\u00e9",
                "Sun, 06 Nov 1994 08:49:37 GMT",
                "Sunday, 06-Nov-94 08:49:37 GMT",
                "Sun Nov  6 08:49:37 1994")) {
            v.expect(200, get("/raw/headers").with("X-Tag: " + value));
        }
        v.expect(200, get("/raw/headers").with("X-Tag: 1").with("x-tag: 2"), "all=[1, 2]");
        for (String value : List.of("da, en-GB;q=0.8, en;q=0.9", "fr;q=0, zh-Hant-TW", "de;q=x, it")) {
            v.expect(200, get("/raw/headers").with("Accept-Language: " + value));
        }
        for (String value : List.of(
                "a=1; b=2; a=3",
                "a=1;b=",
                "a=\"q\"",
                "a=b=c",
                "a; b=1",
                "a=x y; b=1",
                "a={\"j\":1}; b=1",
                "$Version=1; a=1",
                "a=1, b=2")) {
            v.expect(200, get("/raw/cookies").with("Cookie: " + value));
        }
        v.expect(200, get("/raw/cookies"), "cookies=null");
        v.expect(200, get("/raw/cookies").with("Cookie: a=1").with("Cookie: b=2"), "[a:1, b:2]");
        for (String host : List.of("shop.test", "Shop.Test:8080", "[::1]:81", "my_host")) {
            v.expect(host.contains("_") ? 400 : 200, get("/raw/origin").with("Host: " + host));
        }
        v.expect(400, get("/raw/origin").with("Host: a b"));
        v.expect(200, get("/raw/origin").http10());
        v.expect(400, get("/raw/ping").with("X-Long: " + "a".repeat(10_000)));
    }

    private static void bodies(Visitor v) {
        v.expect(200, get("/raw/stream"), "length=-1");
        v.expect(200, post("/raw/stream?q=1").form("a=1"), "parameters={q=[1]}");
        v.expect(200, post("/raw/stream").body("text/plain", "abc").chunked("X-Sum: 7\r\n"), "read=3");
        v.expect(200, post("/raw/reader").body("text/plain", "é\r\nb\nc"));
        v.expect(204, post("/raw/ping").body("text/plain", new byte[100_000]).remark("unread"), "connection kept");
        v.expect(
                200,
                post("/raw/parts?q=1")
                        .multipart(
                                "small and spilled", field("a", "é"), file("s", 10), file("l", 900), field("a", "2")));
        v.expect(
                200,
                post("/raw/parts")
                        .multipart(
                                "a part's charset",
                                "Content-Type: text/plain; charset=ISO-8859-1\r\n" + field("a", "é")));
        v.expect(
                200,
                post("/raw/parts")
                        .multipart(
                                "an encoded name",
                                "Content-Disposition: form-data; name=f; filename*=UTF-8''%C3%A9.png\r\n\r\nx"));
        v.expect(200, post("/raw/parts").multipart("none"), "parts=[]");
        v.expect(200, post("/raw/parts").multipart("a large file", file("l", 1001)), "parts=IllegalStateException");
        v.expect(
                200,
                post("/raw/parts")
                        .multipart(
                                "a large request",
                                Collections.nCopies(6, file("l", 900)).toArray(String[]::new)),
                "parts=IllegalStateException");
        v.expect(200, post("/raw/parts").form("a=1"), "parts=ServletException");
    }
}
