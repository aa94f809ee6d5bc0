package driver;

/** Some requests that share their cookies. */
interface Case {
    void play(Visitor visitor) throws Exception;
}
