# ./run, as the README has a new user start it.
need curl curl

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

second_demo() {
  ! PORT=$port timeout 60 "$JAVA_HOME/bin/java" -jar examples/demo/target/quick/treadle-demo.jar 2>"$work/second.log" &&
    grep -c "$port.*in use.*PORT" "$work/second.log"
}
check "a taken port says so" 1 second_demo

stop "$pid"
check "SIGTERM ends it" 143 echo "$exit_status"
