package driver;

import static driver.MvcCases.HTML;
import static driver.Request.field;
import static driver.Request.file;
import static driver.Request.get;
import static driver.Request.post;

import java.util.Map;

/** Spring Security, and the sessions under it. */
final class SecurityCases {
    static final String ANN = "Authorization: Basic YW5uOnNlY3JldA==";

    private SecurityCases() {}

    static void addTo(Map<String, Case> cases) {
        cases.put("form login", SecurityCases::formLogin);
        cases.put("basic login", SecurityCases::basicLogin);
        cases.put("sessions", SecurityCases::sessions);
        cases.put("session in the URL", SecurityCases::sessionInUrl);
        cases.put("session expiry", SecurityCases::expiry);
    }

    static String token(Reply page) {
        return page.find("name=\"_csrf\"[^>]* value=\"([^\"]+)");
    }

    private static void formLogin(Visitor v) {
        v.expect(302, get("/account/me?tab=1").with(HTML), "/login");
        String token = token(v.expect(200, get("/login")));
        v.expect(403, post("/login").form("username=ann&password=secret"));
        v.expect(302, post("/login").form("username=ann&password=wrong&_csrf=" + token), "/login?error");
        v.expect(
                302,
                post("/login").form("username=ann&password=secret&_csrf=" + token),
                "/account/me?tab=1",
                "<session 2>");
        v.expect(200, get("/account/me?tab=1&continue"), "ann user=true admin=false");
        v.expect(403, get("/account/admin"));
        v.expect(200, get("/account/later"), "body ann");
        v.expect(403, post("/account/note").form("text=stale&_csrf=" + token));
        token = token(v.expect(200, get("/account/token")));
        v.expect(200, post("/account/note").form("text=%C3%A9&_csrf=" + token), "noted \\xc3\\xa9");
        v.expect(200, post("/account/note").form("text=a").with("X-CSRF-TOKEN: " + token));
        v.expect(
                200,
                post("/account/photo").multipart("the token first", field("_csrf", token), file("a.png", 50_000)),
                "stored 50000");
        v.expect(
                200,
                post("/account/photo").multipart("the token last", file("a.png", 50_000), field("_csrf", token)),
                "stored 50000");
        v.expect(403, post("/account/photo").multipart("no token", file("a.png", 10)));
        v.expect(413, post("/account/photo").multipart("too large", field("_csrf", token), file("a.png", 1_100_000)));
        v.expect(302, post("/logout").form("_csrf=" + token), "/login?logout");
        v.expect(302, get("/account/me").with(HTML), "<session 3>");
    }

    private static void basicLogin(Visitor v) {
        v.expect(401, get("/basic/me"), "www-authenticate: Basic");
        v.expect(401, get("/basic/me").with("Authorization: Basic YW5uOm5v"));
        v.expect(200, get("/basic/me").with(ANN), "ann user=true");
    }

    private static void sessions(Visitor v) {
        v.expect(200, get("/raw/session?do=look&do=change"), "session=false");
        v.expect(200, get("/raw/session?do=flush&do=create"), "create=IllegalStateException");
        v.expect(200, get("/raw/session?do=create"), "new=true");
        v.expect(200, get("/raw/session?do=look"), "new=false");
        v.expect(200, get("/raw/session?do=change"), "<session 2>", "names=[kept]");
        v.expect(200, get("/raw/session?do=invalidate&do=create&do=change"), "<session 3>");
        v.expect(200, get("/raw/session?do=bind&do=use-invalid"), "use-invalid=IllegalStateException");
        v.expect(200, get("/events/unbound"));
        v.expect(200, get("/raw/session?do=look"), "session=false");
        v.forgetCookie("JSESSIONID");
        v.expect(200, get("/raw/session?do=create").with("Cookie: JSESSIONID=chosen"), "new=true");
        String id = v.forgetCookie("JSESSIONID");
        v.expect(200, get("/raw/session?do=look").with("Cookie: JSESSIONID=old; JSESSIONID=" + id), "valid=true");
        v.expect(200, get("/raw/session?do=create&do=reset"));
    }

    private static void sessionInUrl(Visitor v) {
        v.expect(200, get("/raw/session-links"), "/next;jsessionid=");
        v.expect(200, get("/raw/session;jsessionid=" + v.forgetCookie("JSESSIONID") + "?do=look"), "fromUrl=true");
    }

    private static void expiry(Visitor v) throws InterruptedException {
        v.expect(200, get("/raw/session?do=bind&do=shorten"), "timeout=1");
        // Asking sooner would renew it.
        Thread.sleep(3000);
        v.expect(200, get("/raw/session?do=look"), "session=false");
        v.expect(200, get("/events/unbound"));
    }
}
