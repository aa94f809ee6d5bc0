package dev.treadle.json;

import static dev.treadle.json.Json.JSON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Body;
import dev.treadle.http.BodyException;
import dev.treadle.http.Request;
import java.io.IOException;
import java.math.BigInteger;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NumberRangeTest {
    @SuppressWarnings("ArrayRecordComponent")
    record Loose(Object any, Number number, Map<String, Object> extras, byte[] bytes) {}

    private static Loose read(String json) throws IOException {
        return JSON.read(Request.post("/", Body.of(json)).withHeader("Content-Type", "application/json"), Loose.class);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{\"any\":1e999}",
                "{\"any\":[{\"a\":-1e999}]}",
                "{\"number\":1e999}",
                "{\"extras\":{\"a\":[1e999]}}",
                "{\"bytes\":[1,200]}"
            })
    void aNumberThatWouldChangeIsRefusedWhateverHoldsIt(String json) {
        assertThatThrownBy(() -> read(json)).isInstanceOf(BodyException.class).hasMessageContaining("is out of range");
    }

    @ParameterizedTest
    @ValueSource(strings = {"{\"bytes\":[1,null]}", "{\"bytes\":[1.5]}", "{\"bytes\":[1"})
    void bytesThatAreNotAllSmallIntegersAreRefused(String json) {
        assertThatThrownBy(() -> read(json)).isInstanceOf(BodyException.class).hasMessageContaining("'bytes");
    }

    @Test
    void numbersThatFitArriveAsTheyWereSent() throws IOException {
        String huge = "9".repeat(400);
        Loose loose = read("{\"any\":[1.5,{\"a\":null}],\"number\":" + huge + ",\"bytes\":[-128,127]}");

        assertThat(loose.any()).hasToString("[1.5, {a=null}]");
        assertThat(loose.number()).isEqualTo(new BigInteger(huge));
        assertThat(loose.bytes()).containsExactly(-128, 127);
        assertThat(read("{\"bytes\":\"yA==\"}").bytes()).containsExactly(-56);
    }
}
