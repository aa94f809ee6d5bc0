/** Treadle's settings from files, environment variables and system properties, on SmallRye Config. */
module dev.treadle.config {
    requires transitive dev.treadle;
    requires transitive io.smallrye.config;
    requires org.yaml.snakeyaml;
    requires static org.jspecify;

    exports dev.treadle.config;
}
