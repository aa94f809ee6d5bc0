package dev.treadle.observe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Request;
import dev.treadle.http.Response;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the page does in a browser is for the conformance suite {@code page}. */
class PageTest {
    private final Response page = Page.serve(Request.get("/observe"));

    @Test
    void thePolicyAllowsTheScriptAndTheStyleByTheirHashesAndNothingElse() throws Exception {
        String html = page.body().text();
        String policy = page.header("Content-Security-Policy").orElseThrow();
        for (String tag : List.of("script", "style")) {
            String text = html.substring(html.indexOf("<" + tag + ">") + tag.length() + 2, html.indexOf("</" + tag));
            byte[] hash = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
            assertThat(text).isNotBlank();
            assertThat(policy)
                    .contains(tag + "-src 'sha256-" + Base64.getEncoder().encodeToString(hash) + "'");
        }
        assertThat(policy).startsWith("default-src 'none';").doesNotContain("unsafe");
    }

    @Test
    void thePageNeverParsesTextAsMarkupAndLoadsNothing() throws Exception {
        assertThat(page.body().text())
                .doesNotContain("innerHTML", "outerHTML", "insertAdjacentHTML", "document.write", " src=", "url(");
    }
}
