package dev.treadle.grpc;

import static dev.treadle.grpc.Caller.UNARY;
import static dev.treadle.grpc.Echo.answer;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.Client;
import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Version;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Requests that no stock client would send. */
class WireTest {
    private static final String PATH = "/" + UNARY.getFullMethodName();

    /** A message whose text is "a". */
    private static final String MESSAGE = "00000000030a0161";

    @RegisterExtension
    final Rig rig = new Rig();

    private Client client;

    @BeforeEach
    void start() throws IOException {
        client = rig.client(rig.serve().port()).withVersion(Version.HTTP_2);
    }

    private static Request call(String hex) {
        return Request.post(PATH, Body.of(HexFormat.of().parseHex(hex))).withHeader("content-type", "application/grpc");
    }

    private String status(Request request) throws IOException {
        Response response = client.send(request);
        assertThat(response.status().code()).isEqualTo(200);
        Headers fields = response.headers().contains("grpc-status")
                ? response.headers()
                : response.body().trailers();
        return fields.first("grpc-status").orElseThrow() + " "
                + fields.first("grpc-message").orElse("");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                               | 13 Half-closed without a request
            000000                           | 13 the stream ends in the middle of a message
            00000000030a01                   | 13 the stream ends in the middle of a message
            0000ffffff                       | 13 the stream ends in the middle of a message
            00ffffffff                       | 8 a message exceeds 16777216 bytes (maxMessageBytes): it has 4294967295
            01000000030a0161                 | 13 a message is compressed, but no grpc-encoding says how
            80000000030a0161                 | 13 a message has unknown flags
            0000000002ffff                   | 13 a message of the request cannot be parsed
            00000000030a016100000000030a0161 | 13 Too many requests
            """)
    void aMalformedFrameGetsAStatus(String hex, String expected) throws Exception {
        assertThat(status(call(hex))).isEqualTo(expected);
        assertThat(status(call(MESSAGE))).isEqualTo("0 ");
    }

    @Test
    void aMalformedHeaderGetsAStatus() throws Exception {
        for (String timeout : List.of("", "5", "S", "-1S", "1s", "123456789n")) {
            assertThat(status(call(MESSAGE).withHeader("grpc-timeout", timeout)))
                    .startsWith("13 grpc-timeout");
        }
        assertThat(status(call(MESSAGE).withHeader("x-bin", "*"))).isEqualTo("13 binary metadata is not base64");
        assertThat(status(call(MESSAGE).withHeader("grpc-encoding", "snappy"))).startsWith("12 ");
        assertThat(status(call("01000000030a0161").withHeader("grpc-encoding", "gzip")))
                .startsWith("13 a message cannot be decompressed");
    }

    @Test
    void whatTheProtocolAllowsIsAccepted() throws Exception {
        assertThat(status(call(MESSAGE).withHeader("x-bin", "AQ==, AQ,"))).isEqualTo("0 ");
        assertThat(status(call(MESSAGE).withHeader("content-type", "application/grpc+proto")))
                .isEqualTo("0 ");
        for (String timeout : List.of("99999999H", "99999999M", "2000000H")) {
            assertThat(status(call(MESSAGE).withHeader("grpc-timeout", timeout)))
                    .isEqualTo("0 ");
        }
    }

    @Test
    void theServerEnforcesATimeoutForAClientThatDoesNot() throws Exception {
        rig.echo.unary = (_, _) -> {};
        for (String timeout : List.of("0n", "1n", "50m")) {
            assertThat(status(call(MESSAGE).withHeader("grpc-timeout", timeout)))
                    .startsWith("4 ");
        }
    }

    @Test
    void aReplyIsCompressedOnlyForAClientThatAcceptsIt() throws Exception {
        rig.echo.unary = (text, out) -> {
            out.setCompression("gzip");
            answer(out, text);
        };
        assertThat(client.send(call(MESSAGE)).body().bytes()).asHexString().isEqualToIgnoringCase(MESSAGE);
        assertThat(client.send(call(MESSAGE).withHeader("grpc-accept-encoding", "deflate, gzip"))
                        .body()
                        .bytes())
                .startsWith(1);
    }

    @Test
    void whatIsNotACallGetsAnHttpError() throws Exception {
        for (String type : List.of("application/json", "application/grpc-web")) {
            assertThat(client.send(call(MESSAGE).withHeader("content-type", type))
                            .status()
                            .code())
                    .isEqualTo(415);
        }
        assertThat(client.withVersion(Version.HTTP_1_1)
                        .send(call(MESSAGE))
                        .status()
                        .code())
                .isEqualTo(505);
        assertThat(client.send(Request.get(PATH)).status().code()).isEqualTo(405);
        rig.endings.expect();
    }
}
