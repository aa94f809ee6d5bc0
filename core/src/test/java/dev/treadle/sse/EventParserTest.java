package dev.treadle.sse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class EventParserTest {
    static Stream<Arguments> streams() {
        return Stream.of(
                arguments("data: a\ndata:b\ndata:  c\n\n", List.of(Event.of("a\nb\n c"))),
                arguments(
                        "data: a\r\ndata: b\r\n\r\ndata: c\r\rdata: d\n\r",
                        List.of(Event.of("a\nb"), Event.of("c"), Event.of("d"))),
                arguments("\uFEFFdata: é€\n\n\uFEFFdata: no\n\n", List.of(Event.of("é€"))),
                arguments("data\n\ndata\ndata\n\ndata:", List.of(Event.of(""), Event.of("\n"))),
                arguments(": note\n\nData: no\ndata : no\nother: no\n\ndata: a:b\n\n", List.of(Event.of("a:b"))),
                arguments(
                        "event: lost\n\ndata: a\n\nevent: n\ndata: b\n\ndata: c\n\n",
                        List.of(Event.of("a"), Event.of("b").withName("n"), Event.of("c"))),
                arguments(
                        "id: 1\n\ndata: a\n\nid: 2\0\ndata: b\n\nid\ndata: c\n\n",
                        List.of(Event.of("a").withId("1"), Event.of("b").withId("1"), Event.of("c"))));
    }

    private static List<Event> feed(EventParser parser, byte[] bytes, int from, int to) throws IOException {
        parser.feed(Arrays.copyOfRange(bytes, from, to), to - from);
        List<Event> events = new ArrayList<>();
        for (Event event; (event = parser.next()) != null; ) {
            events.add(event);
        }
        return events;
    }

    private static List<Event> feed(EventParser parser, String latin1) throws IOException {
        return feed(parser, latin1.getBytes(StandardCharsets.ISO_8859_1), 0, latin1.length());
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("streams")
    void everyWayToSplitAStreamInThreeGivesTheSameEvents(String stream, List<Event> expected) throws IOException {
        byte[] bytes = stream.getBytes(StandardCharsets.UTF_8);
        for (int first = 0; first <= bytes.length; first++) {
            for (int second = first; second <= bytes.length; second++) {
                EventParser parser = new EventParser(100, "");
                List<Event> events = feed(parser, bytes, 0, first);
                events.addAll(feed(parser, bytes, first, second));
                events.addAll(feed(parser, bytes, second, bytes.length));
                assertThat(events).isEqualTo(expected);
            }
        }
    }

    @Test
    void onlyDigitsSetTheDelay() throws IOException {
        EventParser parser = new EventParser(100, "");
        feed(parser, "retry: 250\nretry: -1\nretry: 1s\nretry\nretry:  7\n");
        assertThat(parser.retry()).contains(Duration.ofMillis(250));
    }

    @Test
    void bytesThatAreNotUtf8AreReplaced() throws IOException {
        assertThat(feed(new EventParser(100, ""), "data: aÿb\n\n")).containsExactly(Event.of("a\uFFFDb"));
    }

    @Test
    void theLimitIsForOneEventAndCoversALineWithNoEnd() throws IOException {
        EventParser parser = new EventParser(20, "");
        assertThat(feed(parser, "data: 0123456789\n\n".repeat(50))).hasSize(50);
        assertThatThrownBy(() -> feed(parser, "x".repeat(21))).isInstanceOf(EventParser.TooLarge.class);
    }
}
