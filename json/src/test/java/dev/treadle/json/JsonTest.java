package dev.treadle.json;

import static dev.treadle.json.Json.JSON;
import static dev.treadle.json.Served.detail;
import static dev.treadle.json.Served.typed;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.treadle.http.Body;
import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.DeserializationFeature;

class JsonTest {
    enum Size {
        SMALL,
        LARGE
    }

    record Line(String sku, int count) {
        Line {
            if (count < 0) {
                throw new IllegalArgumentException("not for clients");
            }
            if (count > 99) {
                throw new HttpException(Status.of(422), "count is at most 99");
            }
        }
    }

    record Named(@JsonProperty(required = true) String name) {}

    @JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "type")
    @JsonSubTypes(@JsonSubTypes.Type(Circle.class))
    sealed interface Shape {}

    record Circle(double radius) implements Shape {}

    @SuppressWarnings("ArrayRecordComponent")
    record Order(
            String note,
            Long id,
            Byte tiny,
            Short small,
            Double weight,
            Float ratio,
            double[] series,
            BigDecimal price,
            Boolean paid,
            Size size,
            UUID key,
            Instant at,
            OffsetDateTime local,
            @JsonFormat(shape = JsonFormat.Shape.NUMBER) Instant epoch,
            LocalDate day,
            Duration lasts,
            Optional<String> coupon,
            List<Line> lines,
            Map<Integer, String> byId,
            Named owner,
            Shape shape) {}

    record Page<T>(List<T> items, boolean more) {}

    private static final TypeReference<Page<Line>> PAGE = new TypeReference<>() {};

    private static Served served;

    @BeforeAll
    static void start() throws IOException {
        Json closed = Json.using(JSON.mapper()
                .rebuild()
                .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .build());
        served = Served.by(Router.builder()
                .post("/order", request -> JSON.reply(JSON.read(request, Order.class)))
                .post("/page", request -> JSON.reply(Status.CREATED, JSON.read(request, PAGE)))
                .post("/closed", request -> JSON.reply(closed.read(request, Order.class)))
                .post("/abstract", request -> JSON.reply(JSON.read(request, Runnable.class)))
                .post(
                        "/echo",
                        request -> Response.ok(Body.of(request.body().bytes()))
                                .withHeader("Content-Type", "application/json"))
                .post(
                        "/relay",
                        request -> JSON.reply(
                                JSON.read(served.post("/echo", request.body().text()), Line.class)))
                .build());
    }

    @AfterAll
    static void stop() {
        served.close();
    }

    private static Response send(String type, byte[] body) throws IOException {
        return served.client().send(typed("/order", type, Body.of(body)));
    }

    @Test
    void aGenericRecordGoesThereAndBack() throws IOException {
        Page<Line> page = new Page<>(List.of(new Line("é€😀\n", 2)), true);
        Response reply = served.client().send(JSON.post("/page", page));
        assertThat(reply.status()).isEqualTo(Status.CREATED);
        assertThat(reply.headers().first("Content-Type")).hasValue("application/json");
        assertThat(JSON.read(reply, PAGE)).isEqualTo(page);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "\"id\":9007199254740993",
                "\"tiny\":-128",
                "\"note\":\"\"",
                "\"weight\":0.1",
                "\"series\":[1.5,2.0]",
                "\"price\":12345678901234567890.10",
                "\"size\":\"LARGE\"",
                "\"at\":\"2026-01-02T03:04:05.123456789Z\"",
                "\"local\":\"2026-01-02T03:04:05+02:00\"",
                "\"epoch\":1700000000.500000000",
                "\"day\":\"2024-02-29\"",
                "\"lasts\":\"PT1H30M\"",
                "\"coupon\":\"x\"",
                "\"byId\":{\"7\":\"x\"}",
                "\"shape\":{\"type\":\"Circle\",\"radius\":2.0}"
            })
    void aValueComesBackAsItWasSent(String member) throws IOException {
        assertThat(served.post("/order", "{" + member + "}").body().text()).contains(member);
    }

    @Test
    void anIntegerIsANumberAndAbsentReferencesAreEmpty() throws IOException {
        Order order = JSON.read(served.post("/order", "{\"weight\":2,\"price\":3,\"other\":[1]}"), Order.class);
        assertThat(order.weight()).isEqualTo(2.0);
        assertThat(order.price()).isEqualTo("3");
        assertThat(order.note()).isNull();
        assertThat(order.coupon()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {"id":1.5}                            | field 'id' must be an integer
            {"id":"1"}                            | field 'id' must be an integer
            {"id":""}                             | field 'id' must be an integer
            {"id":true}                           | field 'id' must be an integer
            {"id":[1]}                            | field 'id' must be an integer
            {"id":9223372036854775808}            | field 'id' is out of range
            {"tiny":200}                          | field 'tiny' is out of range
            {"small":40000}                       | field 'small' is out of range
            {"weight":1e999}                      | field 'weight' is out of range
            {"weight":"NaN"}                      | field 'weight' is out of range
            {"weight":"1.5"}                      | field 'weight' must be a number
            {"ratio":1e39}                        | field 'ratio' is out of range
            {"series":[1,1e999]}                  | field 'series' is out of range
            {"series":[1,null]}                   | field 'series[1]' must not be null
            {"paid":1}                            | field 'paid' must be true or false
            {"paid":"true"}                       | field 'paid' must be true or false
            {"note":1.10}                         | field 'note' must be a string
            {"note":{}}                           | field 'note' must be a string
            {"size":"HUGE"}                       | field 'size' must be one of the allowed values
            {"size":1}                            | field 'size' must be one of the allowed values
            {"size":"1"}                          | field 'size' must be one of the allowed values
            {"size":""}                           | field 'size' must be one of the allowed values
            {"key":"x"}                           | field 'key' must be a UUID
            {"key":""}                            | field 'key' must be a UUID
            {"at":1700000000000}                  | field 'at' must be in ISO 8601 form
            {"at":"1700000000000"}                | field 'at' must be in ISO 8601 form
            {"at":"yesterday"}                    | field 'at' must be in ISO 8601 form
            {"at":""}                             | field 'at' must be in ISO 8601 form
            {"day":"2023-02-29"}                  | field 'day' must be in ISO 8601 form
            {"day":"2023-02-01T23:00:00Z"}        | field 'day' must be in ISO 8601 form
            {"lasts":30}                          | field 'lasts' must be in ISO 8601 form
            {"lines":{}}                          | field 'lines' must be an array
            {"lines":[7]}                         | field 'lines[0]' must be an object
            {"lines":[{"count":1},{"count":null}]}| field 'lines[1].count' must not be null
            {"lines":[{"sku":"a"}]}               | field 'lines[0].count' is missing
            {"lines":[{"count":2147483648}]}      | field 'lines[0].count' is out of range
            {"lines":[{"count":-1}]}              | field 'lines[0]' is not valid
            {"lines":[{"count":1,"count":2}]}     | field 'lines[0]' has 'count' twice
            {"byId":{"x":"y"}}                    | field 'byId' has a name that is not valid
            {"owner":{}}                          | field 'owner.name' is missing
            {"shape":{"type":"Square"}}           | field 'shape' does not name a known type
            {"shape":{"type":"Circle"}}           | field 'shape.radius' is missing
            {"shape":{"radius":1e999,"type":"Circle"}} | field 'shape.radius' is out of range
            {"id":1,"id":2}                       | the body has 'id' twice
            {"id":1} {}                           | the body has more after its value
            {"id":1}x                             | the body is not valid JSON
            {"id":1,}                             | the body is not valid JSON
            {id:1}                                | the body is not valid JSON
            {"id":1                               | the body is cut short
            {"note":"a                            | field 'note' is cut short
            []                                    | the body must be an object
            "text"                                | the body must be an object
            """)
    void badJsonIsA400ThatNamesTheFieldAndThePosition(String json, String problem) throws IOException {
        assertThat(detail(served.post("/order", json), 400)).matches("\\Q" + problem + "\\E, at line 1, column \\d+");
    }

    @JsonIgnoreProperties("seen")
    record Stored(
            boolean seen,
            @JsonIgnore int hash,

            @JsonProperty(access = JsonProperty.Access.READ_ONLY)
            long id,

            @JsonProperty("n") int count) {}

    @Test
    void aPrimitiveIsRequiredUnlessItIsNeverRead() throws IOException {
        assertThat(JSON.read(JSON.reply(Map.of("n", 1)), Stored.class)).isEqualTo(new Stored(false, 0, 0, 1));
        assertThatThrownBy(() -> JSON.read(JSON.reply(Map.of()), Stored.class)).hasMessageContaining("'n' is missing");
    }

    @Test
    void thePositionIsThatOfTheValue() throws IOException {
        assertThat(detail(served.post("/order", "{\n  \"note\": \"x\",\n  \"id\": true\n}"), 400))
                .isEqualTo("field 'id' must be an integer, at line 3, column 9");
    }

    @Test
    void aBodyMustHoldAValue() throws IOException {
        assertThat(detail(served.post("/order", " "), 400)).isEqualTo("the body is empty, but must be JSON");
        assertThat(detail(served.post("/order", "null"), 400)).isEqualTo("the body must not be null");
    }

    @Test
    void depthAndLengthsAreBounded() throws IOException {
        assertThat(detail(served.post("/order", "{\"x\":" + "[".repeat(100_000)), 400))
                .contains("nested too deeply");
        assertThat(detail(served.post("/order", "{\"price\":" + "9".repeat(100_000) + "}"), 400))
                .contains("too long");
        assertThat(detail(served.post("/closed", "{\"\\n" + "x".repeat(5000) + "\":1}"), 400))
                .startsWith("field '?xxx")
                .contains("...' is not known")
                .hasSizeLessThan(300);
    }

    @Test
    void aRecordCanChooseItsOwnRefusal() throws IOException {
        assertThat(detail(served.post("/order", "{\"lines\":[{\"count\":100}]}"), 422))
                .isEqualTo("count is at most 99");
    }

    @Test
    void aTypeThatNoJsonFitsIsTheServersFault() throws IOException {
        assertThat(detail(served.post("/abstract", "{}"), 500)).doesNotContain("Runnable");
    }

    @ParameterizedTest
    @ValueSource(strings = {"e9", "c0af", "e080af", "eda080", "f4908080", "80", "e282", "00"})
    void bytesThatAreNotUtf8AreRefused(String hex) throws IOException {
        String bad = new String(HexFormat.of().parseHex(hex), ISO_8859_1);
        assertThat(detail(send("application/json", ("{\"note\":\"" + bad + "\"}").getBytes(ISO_8859_1)), 400))
                .startsWith("field 'note' is not UTF-8, at line 1");
    }

    @Test
    void theUtf8CheckAgreesWithTheJdk() {
        byte[] edges = HexFormat.of().parseHex("41417f808f909fa0bfc0c1c2dfe0e1edeff0f1f4f5ff");
        Random random = new Random(1);
        for (int round = 0; round < 100_000; round++) {
            byte[] bytes = new byte[24];
            Arrays.fill(bytes, (byte) 'a');
            for (int at = 1 + random.nextInt(16), end = at + 1 + random.nextInt(4); at < end; at++) {
                bytes[at] = edges[random.nextInt(edges.length)];
            }
            if (Utf8Input.isClean(bytes) != Arrays.equals(new String(bytes, UTF_8).getBytes(UTF_8), bytes)) {
                throw new AssertionError(HexFormat.of().formatHex(bytes));
            }
        }
    }

    @Test
    void aByteOrderMarkIsSkippedButUtf16IsRefused() throws IOException {
        assertThat(JSON.read(served.post("/order", "\uFEFF{\"id\":1}"), Order.class)
                        .id())
                .isEqualTo(1);
        assertThat(detail(send("application/json", "{}".getBytes(UTF_16)), 400)).startsWith("the body is not UTF-8");
        assertThat(detail(send("application/json", "{}".getBytes(UTF_16LE)), 400))
                .startsWith("the body is not UTF-8");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Application/JSON; charset="UTF-8"    | 200
            application/merge-patch+json         | 200
            text/plain                           | 415
            application/x-www-form-urlencoded    | 415
            application/x-ndjson                 | 415
            application/json; charset=iso-8859-1 | 415
            json                                 | 415
            """)
    void onlyJsonInUtf8IsTaken(String type, int status) throws IOException {
        assertThat(send(type, "{}".getBytes(UTF_8)).status().code()).isEqualTo(status);
    }

    @Test
    void aMissingTypeOrAnUndecodedBodyIsA415() throws IOException {
        assertThat(detail(served.client().send(Request.post("/order", Body.of("{}"))), 415))
                .isEqualTo("Content-Type must be application/json in UTF-8, but is missing");
        assertThat(detail(
                        served.client().send(JSON.post("/order", Map.of()).withHeader("Content-Encoding", "br")), 415))
                .isEqualTo("the body must have no Content-Encoding");
    }

    @ParameterizedTest
    @ValueSource(strings = {"{", "", "{\"count\":\"x\"}", "{\"count\":100}"})
    void aBadReplyFromAnotherServerIsA502(String json) throws IOException {
        assertThat(detail(served.post("/relay", json), 502)).doesNotContain("count");
    }

    @Test
    void aReplyThatIsNoSuccessOrNoJsonIsNotRead() {
        assertThatThrownBy(() -> JSON.read(served.post("/nowhere", "{}"), Order.class))
                .isInstanceOfSatisfying(
                        JsonReplyException.class, e -> assertThat(e.status()).isEqualTo(Status.NOT_FOUND));
        assertThatThrownBy(() -> JSON.read(Response.text("{}"), Order.class))
                .isInstanceOf(JsonReplyException.class)
                .hasMessage("the reply is text/plain, not application/json in UTF-8");
    }
}
