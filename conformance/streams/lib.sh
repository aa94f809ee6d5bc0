# start_stream_server [CERTIFICATE KEY]: starts server/StreamServer.java. Sets $port.
start_stream_server() {
  start server "$JAVA_HOME/bin/java" -Xmx256m -XX:+ExitOnOutOfMemoryError -cp core/target/quick/classes \
    conformance/server/StreamServer.java "$@"
  await server grep -q '^ready ' "$work/server.log"
  port=$(sed -n 's/^ready //p' "$work/server.log")
}
