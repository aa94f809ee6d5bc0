package driver;

import static driver.Request.get;
import static driver.Request.post;

import java.util.List;
import java.util.Map;

/** What becomes of a raw servlet's calls on its response. */
final class ResponseCases {
    private ResponseCases() {}

    static void addTo(Map<String, Case> cases) {
        cases.put("buffering", ResponseCases::buffering);
        cases.put("charsets", ResponseCases::charsets);
        cases.put("reply headers", ResponseCases::headers);
        cases.put("redirects", ResponseCases::redirects);
        cases.put("error pages", ResponseCases::errors);
        cases.put("dispatch", ResponseCases::dispatch);
    }

    private static void buffering(Visitor v) {
        for (String query : List.of("0", "8191", "8000&writer"))
            v.expect(200, get("/raw/fill?size=" + query), "x-late");
        for (String query : List.of("8192", "8193", "100000", "100000&writer"))
            v.expect(200, get("/raw/fill?size=" + query));
        v.expect(200, Request.of("HEAD", "/raw/fill?size=100"));
        v.expect(200, Request.of("HEAD", "/raw/fill?size=100000"));
        v.expect(200, get("/raw/committed"), "reset=IllegalStateException");
        v.expect(202, get("/raw/reset"));
        v.expect(200, get("/raw/reset?all"));
        for (int declared : new int[] {10, 4, 0}) v.expect(200, get("/raw/length?declared=" + declared));
        v.expect(200, get("/raw/close"), "body before");
        v.expect(200, get("/raw/trailers"), "trailer x-sum: 7");
        for (int code : new int[] {204, 205, 304, 404, 500}) v.expect(code, get("/raw/status?code=" + code));
    }

    private static void charsets(Visitor v) {
        String sequences = """
                writer
                type:text/plain
                type:text/plain writer
                type:application/json writer
                type:text/html;charset=utf-8 writer
                type:text/html;%20a=b;%20charset=%22UTF-8%22;c=d writer
                header:text/html;charset=UTF-8 writer
                charset:UTF-8 writer
                charset:UTF-8 type:text/plain writer
                type:text/plain;charset=UTF-8 type:text/html writer
                type:text/plain;charset=UTF-8 charset:UTF-16BE writer
                type:text/plain;charset=UTF-8 charset writer
                type:text/plain;charset=UTF-8 type writer
                type:text/plain writer charset:UTF-8
                writer type:text/plain;charset=UTF-8
                type:text/plain locale:de-CH writer
                type:text/plain locale:en writer
                type:text/plain locale:ja writer
                type:text/plain;charset=UTF-16BE locale:en writer
                type:text/plain;charset=no-such
                type:nonsense""";
        sequences.lines().forEach(calls -> v.expect(200, get("/raw/charset?do=" + calls.replace(" ", "&do="))));
        v.expect(500, get("/raw/charset?do=type:text/plain;charset=no-such&do=writer"));
        v.expect(200, get("/raw/split-surrogate"), "a\\xf0\\x9f\\x98\\x80b");
    }

    private static void headers(Visitor v) {
        v.expect(200, get("/raw/set-headers"), "x-one: 2");
        v.expect(200, get("/raw/set-cookies"), "strict=1; SameSite=Strict");
        for (String header : List.of(
                "X-A&value=%C3%A9",
                "X-A&value=%E4%B8%96",
                "X-A&value=a%0D%0AX-B:%201",
                "Connection&value=close",
                "Content-Length&value=4",
                "Server&value=mine",
                "Date&value=Thu,+01+Jan+1970+00:00:00+GMT")) {
            v.expect(200, get("/raw/set-header?name=" + header));
        }
    }

    private static void redirects(Visitor v) {
        for (String to :
                List.of("/a", "a?b=1%23c", "../a", "//other.test/a", "https://other.test/", "", "/%C3%A9", "/a%20b")) {
            v.expect(302, get("/raw/redirect?to=" + to));
        }
        v.expect(308, get("/raw/redirect?to=/a&keep"), "body before");
        v.expect(302, get("/raw/redirect?to=a").http10());
    }

    private static void errors(Visitor v) {
        v.expect(
                410,
                get("/raw/send-error?code=410&message=sold&type=text/early"),
                "pathInfo=/gone",
                "error.message=sold");
        v.expect(410, post("/raw/send-error").form("code=410"), "error.method=POST");
        v.expect(410, Request.of("DELETE", "/raw/send-error?code=410"));
        v.expect(403, get("/raw/send-error?code=403&message=%3Cb%3E").with(MvcCases.HTML), "&lt;b&gt;");
        for (int code : new int[] {304, 400, 408, 503}) v.expect(code, get("/raw/send-error?code=" + code));
        v.expect(500, get("/raw/throw?kind=mapped"), "pathInfo=/arithmetic");
        v.expect(500, get("/raw/throw?kind=subclass"), "pathInfo=/index");
        v.expect(500, get("/raw/throw?kind=wrapped"), "pathInfo=/arithmetic");
        v.expect(500, get("/raw/throw?kind=io"));
        v.expect(500, get("/raw/throw?kind=other"));
        v.expect(200, get("/raw/throw?kind=other&flush"), "cut off");
    }

    private static void dispatch(Visitor v) {
        for (String how : List.of("forward", "include")) {
            for (String target : List.of(
                    "/raw/describe?a=2&b=3",
                    "describe",
                    "../raw/describe;x=1",
                    "/a%20b.do",
                    "/notes.txt",
                    "/mvc/item",
                    "/raw/forward-again?a=2")) {
                v.expect(200, get("/raw/" + how + "?a=1").with("X-Target: " + target));
            }
        }
        v.expect(404, get("/raw/forward").with("X-Target: /missing"));
        v.expect(500, get("/raw/forward").with("X-Target: /mvc/throw"));
        v.expect(200, post("/raw/forward").form("a=1").with("X-Target: /raw/describe?a=2"), "a=[2, 1]");
        v.expect(200, get("/raw/forward").with("X-Target: /async/callable"), "called");
        v.expect(200, get("/raw/forward-late"), "forward=IllegalStateException");
        v.expect(200, get("/raw/forward-by-name?a=1"), "dispatch=FORWARD");
    }
}
