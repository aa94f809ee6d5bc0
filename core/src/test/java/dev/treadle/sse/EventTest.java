package dev.treadle.sse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EventTest {
    @Test
    void everyKindOfLineBreakStartsAnotherDataLine() {
        assertThat(Event.of("a\nb\rc\r\n\nid: 1\n"))
                .hasToString("data: a\ndata: b\ndata: c\ndata: \ndata: id: 1\ndata: \n\n");
    }

    @Test
    void anEmptyIdAndALeadingSpaceSurvive() {
        assertThat(Event.of(" €").withId("").withName("n")).hasToString("id: \nevent: n\ndata:  €\n\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a\ndata: b", "a\rb", "a\0b"})
    void anIdOrANameCannotAddAField(String text) {
        assertThatIllegalArgumentException().isThrownBy(() -> Event.of("").withId(text));
        assertThatIllegalArgumentException().isThrownBy(() -> Event.of("").withName(text));
    }
}
