package dev.treadle.web;

import dev.treadle.http.Attribute;
import dev.treadle.http.Filter;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.Principal;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Filters that let a request through only if the application's check accepts its credentials. Anything else gets a 401 with
 * a challenge. Both schemes send their secret as it is, so they need TLS.
 */
public final class Auth {
    private static final Attribute<Principal> PRINCIPAL = Attribute.named("principal");

    /** Checks a user's password. It runs on the request's thread, and may block. */
    @FunctionalInterface
    public interface PasswordCheck {
        boolean accepts(String user, String password) throws Exception;
    }

    /** Finds whom a token stands for. It runs on the request's thread, and may block. */
    @FunctionalInterface
    public interface TokenCheck {
        /** Empty if the token is not valid. */
        Optional<? extends Principal> identify(String token) throws Exception;
    }

    /** Somebody who is known only by a name. */
    public record User(String name) implements Principal {
        @Override
        public String getName() {
            return name;
        }
    }

    private Auth() {}

    /** RFC 7617, in UTF-8. */
    public static Filter basic(String realm, PasswordCheck check) {
        Objects.requireNonNull(check);
        Response refusal = challenge("Basic", realm, ", charset=\"UTF-8\"");
        return (request, next) -> {
            String[] pair =
                    credentials(request, "Basic").map(Auth::decode).orElse("").split(":", 2);
            return pair.length == 2 && check.accepts(pair[0], pair[1])
                    ? next.handle(request.withAttribute(PRINCIPAL, new User(pair[0])))
                    : refusal;
        };
    }

    /** RFC 6750, from the {@code Authorization} header alone. */
    public static Filter bearer(String realm, TokenCheck check) {
        Objects.requireNonNull(check);
        Response missing = challenge("Bearer", realm, "");
        Response invalid = challenge("Bearer", realm, ", error=\"invalid_token\"");
        return (request, next) -> {
            String token = credentials(request, "Bearer").orElse(null);
            if (token == null) {
                return missing;
            }
            Optional<? extends Principal> principal = check.identify(token);
            return principal.isEmpty() ? invalid : next.handle(request.withAttribute(PRINCIPAL, principal.get()));
        };
    }

    /** Whom one of these filters has let the request through as. */
    public static Optional<Principal> principal(Request request) {
        return request.attribute(PRINCIPAL);
    }

    /** Compares secrets in a time that says nothing of the expected one. */
    public static boolean matches(String given, String expected) {
        return MessageDigest.isEqual(given.getBytes(StandardCharsets.UTF_8), expected.getBytes(StandardCharsets.UTF_8));
    }

    private static Response challenge(String scheme, String realm, String rest) {
        return Response.problem(Status.UNAUTHORIZED)
                .withHeader(
                        "WWW-Authenticate",
                        scheme + " realm=\"" + realm.replace("\\", "\\\\").replace("\"", "\\\"") + "\"" + rest);
    }

    /** With two headers, a proxy may have checked the other. */
    private static Optional<String> credentials(Request request, String scheme) {
        List<String> fields = request.headers().all("Authorization");
        boolean given =
                fields.size() == 1 && fields.getFirst().regionMatches(true, 0, scheme + " ", 0, scheme.length() + 1);
        return given ? Optional.of(fields.getFirst().substring(scheme.length()).trim()) : Optional.empty();
    }

    /** Empty if it is malformed. */
    private static String decode(String base64) {
        try {
            String pair = StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(Base64.getDecoder().decode(base64)))
                    .toString();
            return pair.chars().anyMatch(Character::isISOControl) ? "" : pair;
        } catch (IllegalArgumentException | CharacterCodingException _) {
            return "";
        }
    }
}
