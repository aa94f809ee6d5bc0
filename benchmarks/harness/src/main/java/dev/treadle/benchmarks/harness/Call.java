package dev.treadle.benchmarks.harness;

import dev.treadle.benchmarks.common.Setup;
import java.io.IOException;
import java.util.function.Supplier;

/** A request and the reply body it must get. It is a POST if it has a body, which is that many {@code x}. */
record Call(String path, int bodyBytes, Supplier<String> reply) {
    static final Call HELLO = greeting("/plaintext");
    static final Call SLEEP = greeting("/sleep");
    static final Call CPU = greeting("/cpu");
    static final Call DOWNSTREAM = greeting("/call");
    static final Call SERVLET = greeting("/servlet");
    static final Call JSON_GREETING = new Call("/greeting", 0, () -> "{\"message\":\"Hello, World!\"}");
    static final Call QUERY = new Call("/items/42", 0, () -> "{\"id\":42,\"name\":\"item 42\"}");
    static final Call PAGE = greeting("/pages/article");
    static final Call FILE = new Call("/file", 0, () -> "x".repeat(Setup.FILE_BYTES));
    static final Call STREAM = new Call("/stream", 0, FILE.reply);
    static final Call ITEM = new Call("/api/r199/42/items/spool", 0, () -> "route 199, id 42, item spool");

    static Call bytes(int size) {
        return new Call("/bytes/" + size, 0, () -> "x".repeat(size));
    }

    static Call echo(int size) {
        return new Call("/echo", size, () -> "x".repeat(size));
    }

    static Call upload(int size) {
        return new Call("/upload", size, () -> Integer.toString(size));
    }

    static Call publish(int size) {
        return new Call("/publish", size, HELLO.reply);
    }

    static Call subscribers(int count) {
        return new Call("/subscribers", 0, () -> Integer.toString(count));
    }

    void expect(boolean condition, String seen) throws IOException {
        if (!condition) {
            throw new IOException(path + " was answered with " + seen);
        }
    }

    private static Call greeting(String path) {
        return new Call(path, 0, () -> "Hello, World!");
    }
}
