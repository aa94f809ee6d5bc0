package dev.treadle.grpc;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ClassPathTest {
    /** The build writes the list. */
    @Test
    void theRuntimeClassPathHasGrpcApiAndNoTransport() throws Exception {
        String path = Files.readString(
                Path.of(getClass().getResource("/runtime-class-path").toURI()));
        List<String> names = Stream.of(path.split(File.pathSeparator))
                .map(entry -> Path.of(entry).getFileName().toString())
                .toList();
        assertThat(names).noneMatch(name -> name.contains("netty"));
        assertThat(names)
                .filteredOn(name -> name.startsWith("grpc-"))
                .singleElement()
                .asString()
                .startsWith("grpc-api-");
    }
}
