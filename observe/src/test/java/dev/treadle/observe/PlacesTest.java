package dev.treadle.observe;

import static dev.treadle.concurrent.Snapshot.NOTHING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.treadle.concurrent.Snapshot;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** How snapshots become places, and places hogs. */
class PlacesTest {
    private final Hogs hogs = new Hogs();

    private static Snapshot.InFlight request(String route, long millis, String waitingFor, boolean pinned, int line) {
        List<StackTraceElement> stack = List.of(
                new StackTraceElement("app", "shop", "1.0", "shop.Orders", "find", "Orders.java", line),
                new StackTraceElement("shop.Routes", route, null, -1));
        return new Snapshot.InFlight(
                route, Duration.ofMillis(millis), new Snapshot.Activity("", waitingFor, pinned, stack, List.of()));
    }

    private static Snapshot.InFlight running(int line) {
        return request("a", 900, NOTHING, false, line);
    }

    private static List<Place> places(Snapshot.InFlight... requests) {
        return Place.of(new Snapshot(List.of(requests)));
    }

    private void note(long millis, Snapshot.InFlight... requests) {
        hogs.note(places(requests), Duration.ofMillis(millis).toNanos());
    }

    @Test
    void threadsThatWaitAlikeAtOneLineShareAPlaceWhateverTheirRoute() {
        List<Place> places = places(
                request("a", 900, "a socket", false, 7),
                request("b", 500, "a socket", false, 7),
                request("b", 400, "a socket", false, 7),
                request("b", 300, "a socket", false, 8),
                request("b", 200, "a socket", true, 7),
                request("b", 100, "sleep", false, 7));
        assertThat(places).extracting(Place::threads).containsExactly(3, 1, 1, 1);
        Place first = places.getFirst();
        assertThat(first.callSite()).isEqualTo("shop.Orders.find(Orders.java:7)");
        assertThat(first.oldest()).hasMillis(900);
        assertThat(first.routes()).containsExactly(Map.entry("b", 2), Map.entry("a", 1));
        assertThat(Place.text(first.largest().stack().getLast())).isEqualTo("shop.Routes.b(Unknown Source)");
    }

    @Test
    void theOldestRequestsAreOneOfEachKind() {
        Snapshot snapshot = new Snapshot(List.of(running(1), running(2), request("b", 5, "sleep", true, 1)));
        assertThat(LiveView.describe(snapshot))
                .containsEntry("count", 3)
                .containsEntry(
                        "oldest",
                        List.of(
                                Map.of("route", "a", "ageMillis", 900L, "waitingFor", NOTHING, "pinned", false),
                                Map.of("route", "b", "ageMillis", 5L, "waitingFor", "sleep", "pinned", true)));
    }

    @Test
    void aRunningRequestIsListedHoweverManyLargerGroupsThereAre() {
        List<Snapshot.InFlight> requests = new ArrayList<>(List.of(running(1)));
        for (int i = 0; i < 120; i++) {
            requests.add(request("a", 1, "sleep", false, i / 2));
        }
        var described = LiveView.describe(new Snapshot(requests));
        assertThat(described).containsEntry("moreGroups", 10);
        assertThat((List<?>) described.get("groups"))
                .hasSize(51)
                .last()
                .asString()
                .contains("waitingFor=nothing");
    }

    @Test
    void aHogIsOneSiteOnAnyLineAndItsTimeDoesNotDependOnHowOftenOneLooks() {
        for (int millis = 0; millis <= 2000; millis += 50) {
            note(millis, running(millis), running(millis + 1), request("b", 900, "sleep", true, 1));
        }
        assertThat(hogs.sites())
                .extracting(site -> site.place().largest().pinned(), Hogs.Site::held)
                .containsExactly(tuple(false, Duration.ofSeconds(4)), tuple(true, Duration.ofSeconds(2)));
    }

    @Test
    void aRequestThatIsYoungOrWaitsOrIsSeenRunningOnceIsNoHog() {
        note(0, running(1));
        note(1000, request("a", 100, NOTHING, false, 1), request("a", 900, "sleep", false, 1));
        note(2000, request("a", 100, NOTHING, false, 1), request("a", 900, "sleep", false, 1));
        note(3000, running(1));
        note(60_000, running(1));
        assertThat(hogs.sites()).isEmpty();
    }

    @Test
    void aHogIsForgottenAfterFiveMinutes() {
        note(0, running(1));
        note(1000, running(1));
        note(300_000);
        assertThat(hogs.sites()).hasSize(1);
        note(302_000);
        assertThat(hogs.sites()).isEmpty();
    }
}
