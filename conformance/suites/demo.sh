# ./run, as the README has a new user start it. Headless Chromium uses its page, driven by demo/page.js.
need curl curl
need chromium chromium
need node nodejs

unknown_name() {
  ! ./run nothing 2>"$work/unknown.log" && grep -c "no example named 'nothing'.* demo " "$work/unknown.log"
}
check "an unknown name lists the examples" 1 unknown_name

# A port that was free a moment ago: the one that another server of ours has just left.
start_server
stop "$pid"
port=${url##*:}

start demo env PORT="$port" ./run
await demo grep -q 'demo is at' "$work/demo.log"
check "it prints its URL, with the port from PORT" "$url/" sed -n 's/.*demo is at //p' "$work/demo.log"
check "a path parameter" "Hello you" fetch "$url/hello/you"
check "a bad query value is a 400" 400 fetch_facts '%{http_code}' "$url/sum?n=x"
check "a fan-out behind a limit" $'tea: 3\nmilk: 4' fetch "$url/stock?item=tea&item=milk"
check "an echo" ping fetch --data ping "$url/echo"

timeout 180 node conformance/demo/page.js "$work/profile" "$url/" >"$work/seen"
seen() {
  sed -n "s/^$1: //p" "$work/seen"
}
check "the page shows a JSON reply" "Hello Ada" seen json
check "the feed brings the limit's counts" "0 / 200" seen feed
check "markup in the chat stays text" "<img src=x onerror=alert(1)> &lt; café" seen chat
check "and makes no element" 0 seen injected
check "gRPC answers on the same port" SERVING seen grpc
check "the load fills the limit and queues" "10 / 10" seen queued
check "/observe sees the queue" true seen observed
check "the load stops by itself, with every request answered" 1000 seen sent
check "the queue drains" "0 / 200" seen drained
check "a narrow window does not scroll sideways" true seen narrow
check "the console is empty" "[]" seen problems

second_demo() {
  ! PORT=$port timeout 60 "$JAVA_HOME/bin/java" -jar examples/demo/target/quick/treadle-demo.jar 2>"$work/second.log" &&
    grep -c "$port.*in use.*PORT" "$work/second.log"
}
check "a taken port says so" 1 second_demo

stop "$pid"
check "SIGTERM ends it" 143 echo "$exit_status"
