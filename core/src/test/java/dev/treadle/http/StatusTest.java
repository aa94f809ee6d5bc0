package dev.treadle.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.lang.reflect.Field;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StatusTest {
    @Test
    void eachConstantIsTheOneInstanceOfItsCodeAndIsNamedAfterItsPhrase() throws Exception {
        assertThat(Status.class.getFields()).isNotEmpty();
        for (Field field : Status.class.getFields()) {
            Status status = (Status) field.get(null);
            assertThat(Status.of(status.code())).isSameAs(status);
            assertThat(status.reason().toUpperCase(Locale.ROOT).replaceAll("[ -]", "_"))
                    .isEqualTo(field.getName());
        }
    }

    @ParameterizedTest
    @CsvSource({
        "100, 1, 100 Continue",
        "199, 1, 199",
        "200, 2, 200 OK",
        "299, 2, 299",
        "300, 3, 300 Multiple Choices",
        "413, 4, 413 Content Too Large",
        "499, 4, 499",
        "500, 5, 500 Internal Server Error",
        "599, 5, 599"
    })
    void everyCodeHasOneClass(int code, int kind, String text) {
        Status status = Status.of(code);
        assertThat(status).hasToString(text).isSameAs(Status.of(code));
        assertThat(List.of(
                        status.isInformational(),
                        status.isSuccess(),
                        status.isRedirection(),
                        status.isClientError(),
                        status.isServerError()))
                .containsExactly(kind == 1, kind == 2, kind == 3, kind == 4, kind == 5);
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, 0, 99, 600})
    void refusesACodeOutsideTheRange(int code) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Status.of(code))
                .withMessage("status " + code + " is not between 100 and 599");
    }
}
