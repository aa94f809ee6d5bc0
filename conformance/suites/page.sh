# Headless Chromium shows the live page of observe/Shop.java, which observe/page.js loads and then kills.
need chromium chromium
need node nodejs

mvn --batch-mode --quiet -Dquick --projects observe --also-make compile \
  org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath \
  -DincludeScope=runtime -Dmdep.outputFile="$work/jars" >&2
start server "$JAVA_HOME/bin/java" -Xmx256m -XX:TieredStopAtLevel=1 -Djdk.virtualThreadScheduler.parallelism=3 \
  -cp "observe/target/quick/classes:$(<"$work/jars")" conformance/observe/Shop.java
await server grep -q '^ready ' "$work/server.log"
read -ra ports < <(sed -n 's/^ready //p' "$work/server.log")
disown "$pid" # Or the shell would report the kill.
timeout 120 node conformance/observe/page.js "$work/profile" "$pid" "${ports[@]}" >"$work/seen"

seen() {
  sed -n "s/^$1: //p" "$work/seen"
}

check "under a prefix, an idle server is ready and the page leaves out its own requests" "No request in flight" seen idle
check "the largest group is first, with its wait, route and call site" \
  "Waiting for limit 'orders-db' | GET /orders/{id} | Shop.query" seen group
check "calls to a slow downstream are a group" true seen downstream
check "a limit shows what runs and what is queued" "orders-dbfull20 / 20 running200 / 3,000 queued" seen limit
check "each chart has a line" 4 seen charts
check "a hog is named by its call site" Shop.render seen hog
check "so is a pin" 'Shop$Rates.load' seen pin
check "markup in a limit's name stays text" '<img src=x onerror=alert(1)>"</script>' seen name
check "markup in a path stays text" "GET '/<img/src=x>&lt;'" seen path
check "neither makes an element" 0 seen injected
check "a stack stays open across a refresh" Shop.query seen stack
check "a narrow window does not scroll sideways" true seen narrow
check "the colours follow the system's" true seen dark
check "the page can be paused" Paused seen paused
check "the console is empty" "[]" seen problems
check "a health check that is down is named" "Health checks that are down: database." seen unready
check "a server whose carriers are all held is frozen, and what holds them comes first" Running seen frozen
check "when the server is gone, its last state stays and is marked" true seen gone
