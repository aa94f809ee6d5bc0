/** JSON bodies for Treadle's server and client, on Jackson. */
module dev.treadle.json {
    requires transitive dev.treadle;
    requires transitive tools.jackson.databind;
    requires static org.jspecify;

    exports dev.treadle.json;
}
