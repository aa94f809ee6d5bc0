# One Spring Boot application on Tomcat and on Treadle, with every reply compared. Then overload, and cold starts.
need taskset util-linux

spring=conformance/spring
cold_starts=${SPRING_COLD_STARTS:-20}
maven=(mvn --batch-mode --quiet -Dquick --file "$spring/pom.xml" --also-make)
java=("$JAVA_HOME/bin/java" -XX:TieredStopAtLevel=1 -XX:+ExitOnOutOfMemoryError)
driver=("${java[@]}" -cp "$spring/driver/target/classes")

# Quick builds skip Treadle's own tests, so the only one that runs here is that of hello.
report=$spring/hello/target/surefire-reports/hello.RandomPortTest.txt
rm -f "$report"
"${maven[@]}" --projects :shop-on-tomcat,:shop-on-treadle,:hello,:driver -Dmaven.test.failure.ignore package \
  >"$work/maven.log" 2>&1 || { tail -n 40 "$work/maven.log" >&2 && false; }
check "@SpringBootTest runs on a random port" "Tests run: 1, Failures: 0, Errors: 0, Skipped: 0" \
  sed -n 's/, Time elapsed.*//p; /Exception/p' "$report"

servers_in() { "$JAVA_HOME/bin/jar" --list --file "$spring/shop/$1/target/shop-on-$1.jar" | grep -o -e tomcat-embed-core -e treadle-servlet; }
check "one jar holds Tomcat alone" tomcat-embed-core servers_in tomcat
check "the other holds Treadle alone" treadle-servlet servers_in treadle

ports=()
for server in tomcat treadle; do
  # A static resource is as old as its jar.
  cp "$spring/shop/$server/target/shop-on-$server.jar" "$work/$server.jar"
  touch -d 2020-01-01 "$work/$server.jar"
  for profile in default tuned; do
    start "$server-$profile" "${java[@]}" -Xmx1g -Djava.io.tmpdir="$work" -jar "$work/$server.jar" --spring.profiles.active=$profile
    await "$server-$profile" grep -q '^ready ' "$work/$server-$profile.log"
    read -r port management < <(sed -n 's/^ready //p' "$work/$server-$profile.log")
    ports+=("$port")
  done
  ports+=("$management")
done

"${driver[@]}" driver.Comparison "$spring/differences.txt" "${ports[@]}" | tee -a "$results"
check "a client that leaves is no error in the log" "" sed -nE '/ClientAbort|async.ticker/p' "$work/treadle-default.log"
"${driver[@]}" driver.Overload "${ports[3]}" | tee -a "$results"
stop_all

# The port of an application that has just stopped is free. Requests leave as soon as it opens, ahead of any log line.
port=${ports[3]}
core=$(taskset --cpu-list --pid $$ | sed -E 's/.*: ([0-9]+).*/\1/')
for ((round = 1; round <= cold_starts; round++)); do
  start hello taskset --cpu-list "$core" "$JAVA_HOME/bin/java" -Djava.io.tmpdir="$work" -jar "$spring/hello/target/hello.jar" \
    --server.address=127.0.0.1 --server.port="$port"
  check "cold start $round on one core answers 200 requests at once" "200 right of {200=200}" \
    "${driver[@]}" driver.FirstRequests "$port" "$pid"
  stop "$pid"
  cat "$work/hello.log" >>"$work/cold-starts.log"
done
check "the cold starts logged no warning or error" "" sed -nE '/ (WARN|ERROR) |Exception/p' "$work/cold-starts.log"
