package example.styles;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Request;
import dev.treadle.http.Router;
import org.junit.jupiter.api.Test;

class RoutesTest {
    @Test
    void everyStyleGivesTheSameAnswers() throws Exception {
        Router routes = Routes.create();
        for (String style : Routes.STYLES) {
            assertThat(routes.handle(Request.get("/" + style + "/wait")).body().text())
                    .isEqualTo("1");
            assertThat(routes.handle(Request.get("/" + style + "/compute"))
                            .body()
                            .text())
                    .isEqualTo("5133");
            assertThat(routes.handle(Request.get("/" + style + "/fan-out"))
                            .body()
                            .text())
                    .isEqualTo("10");
        }
    }
}
