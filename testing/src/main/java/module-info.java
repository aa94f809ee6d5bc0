/** JUnit extensions for code that runs on Treadle. */
module dev.treadle.testing {
    requires transitive dev.treadle;
    requires transitive org.junit.jupiter.api;
    requires jdk.jfr;
    requires jdk.management;
    requires static org.jspecify;

    exports dev.treadle.testing;

    // JUnit constructs the extension behind the pin annotations, which is not public.
    opens dev.treadle.testing to
            org.junit.platform.commons;
}
