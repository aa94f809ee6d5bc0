package driver;

/** A running application. {@code ping} is a path that always succeeds. */
record Target(int port, int managementPort, String ping) {}
