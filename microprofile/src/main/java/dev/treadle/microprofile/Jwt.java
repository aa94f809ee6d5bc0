package dev.treadle.microprofile;

import io.smallrye.jwt.auth.AbstractBearerTokenExtractor;
import io.smallrye.jwt.auth.cdi.ClaimValueProducer;
import io.smallrye.jwt.auth.cdi.CommonJwtProducer;
import io.smallrye.jwt.auth.cdi.JWTCallerPrincipalFactoryProducer;
import io.smallrye.jwt.auth.cdi.JsonValueProducer;
import io.smallrye.jwt.auth.cdi.OptionalClaimTypeProducer;
import io.smallrye.jwt.auth.cdi.PrincipalProducer;
import io.smallrye.jwt.auth.cdi.RawClaimTypeProducer;
import io.smallrye.jwt.auth.principal.DefaultJWTParser;
import io.smallrye.jwt.auth.principal.JWTAuthContextInfo;
import io.smallrye.jwt.auth.principal.JWTParser;
import io.smallrye.jwt.auth.principal.ParseException;
import io.smallrye.jwt.config.JWTAuthContextInfoProvider;
import jakarta.enterprise.inject.Instance;
import jakarta.enterprise.inject.spi.BeanManager;
import jakarta.ws.rs.NotAuthorizedException;
import jakarta.ws.rs.Priorities;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.container.ContainerRequestFilter;
import jakarta.ws.rs.container.PreMatching;
import jakarta.ws.rs.core.Cookie;
import jakarta.ws.rs.core.SecurityContext;
import java.security.Principal;
import org.eclipse.microprofile.jwt.JsonWebToken;
import org.glassfish.jersey.server.ResourceConfig;
import org.jboss.weld.environment.se.Weld;
import org.jspecify.annotations.Nullable;

/** SmallRye JWT: a valid token becomes the security context, and any other is a 401. */
final class Jwt implements Part {
    private record Bearer(JsonWebToken token, boolean isSecure) implements SecurityContext {
        @Override
        public Principal getUserPrincipal() {
            return token;
        }

        @Override
        public boolean isUserInRole(String role) {
            return token.getGroups() != null && token.getGroups().contains(role);
        }

        @Override
        public String getAuthenticationScheme() {
            return "MP-JWT";
        }
    }

    /** Before matching, since that makes the resource, whose claims are injected then. */
    @PreMatching
    private static final class Authentication implements ContainerRequestFilter {
        private final JWTAuthContextInfo settings;
        private final JWTParser parser;
        private final PrincipalProducer current;

        Authentication(Instance<Object> beans) {
            settings = beans.select(JWTAuthContextInfo.class).get();
            parser = beans.select(JWTParser.class).get();
            current = beans.select(PrincipalProducer.class).get();
        }

        @Override
        public void filter(ContainerRequestContext request) {
            String text = new Extractor(settings, request).getBearerToken();
            if (text == null) {
                Reply.of(request.getProperty(Reply.PROPERTY))
                        .challengeWith(() -> request.getSecurityContext().getUserPrincipal() == null ? "Bearer" : null);
                return;
            }
            try {
                JsonWebToken token = parser.parse(text);
                current.setJsonWebToken(token);
                request.setSecurityContext(
                        new Bearer(token, request.getSecurityContext().isSecure()));
            } catch (ParseException e) {
                MicroProfile.LOG.log(System.Logger.Level.DEBUG, "a token is refused", e);
                throw new NotAuthorizedException(e, "Bearer error=\"invalid_token\"");
            }
        }
    }

    private static final class Extractor extends AbstractBearerTokenExtractor {
        private final ContainerRequestContext request;

        Extractor(JWTAuthContextInfo settings, ContainerRequestContext request) {
            super(settings);
            this.request = request;
        }

        @Override
        protected @Nullable String getHeaderValue(String name) {
            return request.getHeaderString(name);
        }

        @Override
        protected @Nullable String getCookieValue(String name) {
            Cookie cookie = BadRequests.cookies(request).get(name);
            return cookie == null ? null : cookie.getValue();
        }
    }

    @Override
    public void addTo(Weld cdi) {
        cdi.addBeanClasses(
                JWTAuthContextInfoProvider.class,
                JWTCallerPrincipalFactoryProducer.class,
                DefaultJWTParser.class,
                PrincipalProducer.class,
                CommonJwtProducer.class,
                ClaimValueProducer.class,
                JsonValueProducer.class,
                RawClaimTypeProducer.class,
                OptionalClaimTypeProducer.class);
    }

    @Override
    public void addTo(ResourceConfig rest, BeanManager beans) {
        rest.register(new Authentication(beans.createInstance()), Priorities.AUTHENTICATION);
    }
}
