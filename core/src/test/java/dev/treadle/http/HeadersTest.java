package dev.treadle.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HeadersTest {
    private final Headers headers = Headers.of("Vary", "Origin, Accept", "X-Id", "7", "vary", "Cookie");

    private static List<String> lines(Headers fields) {
        List<String> lines = new ArrayList<>();
        fields.forEach((name, value) -> lines.add(name + "=" + value));
        return lines;
    }

    @Test
    void findsNamesInAnyCaseAndKeepsRepeatsApart() {
        assertThat(headers.size()).isEqualTo(3);
        assertThat(headers.contains("x-ID")).isTrue();
        assertThat(headers.first("VARY")).contains("Origin, Accept");
        assertThat(headers.all("VARY")).containsExactly("Origin, Accept", "Cookie");
        assertThat(headers.first("X-I")).isEmpty();
        assertThat(headers.all("X-Idd")).isEmpty();
        assertThat(headers.toMap())
                .containsExactly(
                        Map.entry("vary", List.of("Origin, Accept", "Cookie")), Map.entry("x-id", List.of("7")));
    }

    @Test
    void findsWholeTokensInEveryFieldOfAList() {
        assertThat(List.of("origin", "ACCEPT", "Cookie")).allMatch(token -> headers.lists("Vary", token));
        assertThat(List.of("Orig", "Accept-Encoding", "7")).noneMatch(token -> headers.lists("Vary", token));
    }

    @Test
    void changesMakeCopies() {
        assertThat(lines(headers.with("VARY", "*"))).containsExactly("X-Id=7", "VARY=*");
        assertThat(lines(headers.without("VARY"))).containsExactly("X-Id=7");
        assertThat(headers.withAdded("x-id", "8").all("X-Id")).containsExactly("7", "8");
        assertThat(headers.without("vary").without("x-id").isEmpty()).isTrue();
        assertThat(lines(headers)).containsExactly("Vary=Origin, Accept", "X-Id=7", "vary=Cookie");
    }

    @Test
    void aBuilderGoesOnWithoutChangingWhatItBuilt() {
        Headers.Builder builder = Headers.builder().add("A", "1");
        Headers first = builder.build();
        for (int i = 0; i < 100; i++) {
            builder.addAll(headers);
        }
        assertThat(lines(first)).containsExactly("A=1");
        assertThat(lines(builder.build())).hasSize(301).startsWith("A=1").endsWith("X-Id=7", "vary=Cookie");
    }

    @Test
    void trimsAValueAndKeepsItsTabsAndLatin1() {
        assertThat(lines(Headers.of("A", " \tcafé\tau lait ", "B", ""))).containsExactly("A=café\tau lait", "B=");
    }

    // The low bytes of the last two are CR and LF.
    @ParameterizedTest(name = "{index}")
    @ValueSource(strings = {"a\r\nSet-Cookie: b", "a\n", "\ra", "a\0", "a\177", "€", "ač", "aĊ"})
    void refusesAValueThatCouldAddAField(String value) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> headers.with("X", value))
                .withMessageMatching("value of header 'X' has [ -~]+");
        assertThatIllegalArgumentException().isThrownBy(() -> headers.withAdded("X", value));
        assertThatIllegalArgumentException().isThrownBy(() -> Headers.of("X", value));
    }

    @ParameterizedTest(name = "{index}")
    @ValueSource(strings = {"", "a b", "a:", ":path", "a\r\nb", "é"})
    void refusesANameThatIsNotAToken(String name) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Headers.of(name, "v"))
                .withMessageEndingWith("is not a token");
    }

    @Test
    void refusesANameWithNoValue() {
        assertThatIllegalArgumentException().isThrownBy(() -> Headers.of("A", "1", "B"));
    }

    @Test
    void equalityDependsOnlyOnTheOrderWithinAName() {
        Headers same = Headers.of("x-id", "7", "VARY", "Origin, Accept", "VARY", "Cookie");
        assertThat(headers).isEqualTo(same).hasSameHashCodeAs(same);
        assertThat(headers).isNotEqualTo(Headers.of("vary", "Cookie", "Vary", "Origin, Accept", "X-Id", "7"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"Authorization", "Proxy-Authorization", "COOKIE", "Set-Cookie"})
    void hidesCredentialsFromItsText(String name) {
        assertThat(Headers.of(name, "secret", "X", "shown").toString())
                .contains("shown")
                .doesNotContain("secret");
    }
}
