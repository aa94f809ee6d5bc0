# grpc-java's interop cases in both directions, then grpcurl. The README lists the cases that are left out.
need openssl openssl

interop=(
  empty_unary large_unary very_large_request client_streaming server_streaming ping_pong empty_stream
  client_compressed_unary_noprobe client_compressed_streaming_noprobe server_compressed_unary server_compressed_streaming
  custom_metadata status_code_and_message special_status_message unimplemented_method unimplemented_service
  cancel_after_begin cancel_after_first_response timeout_on_sleeping_server rpc_soak channel_soak
)
# The further tests that grpc-java holds its own transports to.
transport=(
  full_duplex_call_should_succeed half_duplex_call_should_succeed server_streaming_should_be_flow_controlled
  very_large_response exchange_metadata_unary_call exchange_metadata_streaming_call deadline_not_exceeded
  max_inbound_size_exact max_outbound_size_exact graceful_shutdown
)
channel_cases=("${interop[@]}" "${transport[@]}")
server_cases=("${channel_cases[@]}" pick_first_unary orca_per_rpc orca_oob deadline_exceeded)

mvn --batch-mode --quiet -Dquick --projects grpc --also-make compile >&2
mvn --batch-mode --quiet --file conformance/grpc/pom.xml \
  org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath -Dmdep.outputFile="$work/jars" >&2
classes=$work/classes
treadle=core/target/quick/classes:grpc/target/quick/classes
# Their side has no Treadle, and ours has none of their transports, so neither can carry the other's calls.
theirs=$classes:$(<"$work/jars")
ours=$classes:$treadle:$(tr : '\n' <"$work/jars" | grep -vE '/(netty|grpc-netty|grpc-okhttp|grpc-inprocess)[^/]*$' | paste -sd:)
"$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 -proc:none -cp "$treadle:$theirs" -d "$classes" conformance/grpc/*.java

# Their programs read keys from the class path. These hide those in their jar, which expire and do not name loopback.
certs=$classes/certs
mkdir "$certs"
issue=(openssl req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:P-256)
"${issue[@]}" -subj /CN=ca -keyout "$certs/ca.key" -out "$certs/ca.pem" 2>"$work/stderr"
"${issue[@]}" -subj /CN=localhost -keyout "$certs/server1.key" -out "$certs/server1.pem" -CA "$certs/ca.pem" \
  -CAkey "$certs/ca.key" -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1 2>"$work/stderr"

# Their server also listens on the address of the machine's name, so that is made loopback too.
echo "127.0.0.1 localhost $(uname -n)" >"$work/hosts"
java=("$JAVA_HOME/bin/java" -Xmx512m -XX:+ExitOnOutOfMemoryError -XX:TieredStopAtLevel=1 -Djdk.net.hosts.file="$work/hosts"
  --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow)
package=io.grpc.testing.integration

start server "${java[@]}" -cp "$ours" $package.OurServer "$certs/server1.pem" "$certs/server1.key"
await server grep -q '^ready ' "$work/server.log"
read -ra our_ports < <(sed -n 's/^ready //p' "$work/server.log")
start client timeout 600 "${java[@]}" -cp "$theirs" $package.TheirClient "${our_ports[@]}" "${server_cases[@]}"
client=$pid

start peer "${java[@]}" -cp "$theirs" $package.TheirServer
await peer grep -q '^ready ' "$work/peer.log"
read -ra their_ports < <(sed -n 's/^ready //p' "$work/peer.log")
start channel timeout 600 "${java[@]}" -cp "$ours" $package.OurChannel "$certs/ca.pem" "${their_ports[@]}" "${channel_cases[@]}"
channel=$pid

# check_cases SUBJECT NAME PID CASE...: waits for the program. A case with no verdict in its log fails.
check_cases() {
  local each over
  wait "$3" || tail -n 20 "$work/$2.log" >&2
  stop "$3"
  for over in cleartext TLS; do
    for each in "${@:4}"; do
      check "$1, $over: $each" passed sed -n "s/^case $over $each //p" "$work/$2.log"
    done
  done
}
check_cases "our channel" channel "$channel" "${channel_cases[@]}"
check_cases "our server" client "$client" "${server_cases[@]}"

source conformance/grpc/grpcurl.sh
check_grpcurl cleartext "${our_ports[0]}" -plaintext
check_grpcurl TLS "${our_ports[1]}" -cacert "$certs/ca.pem"

# Some cases let a deadline pass, which the server reports.
check "the server logged no other warning or error" "" \
  sed -nE '/^WARNING: .* \(deadline\)$| [a-z.]+ErrorReplies warn$/d; /WARNING|SEVERE|Exception|Error/p' "$work/server.log"
