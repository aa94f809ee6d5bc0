# The README's program, as it stands there but on a free port.
need curl curl

start_server
stop "$pid"
sed -n '/^```java/,/^```$/{/^```/d;p}' README.md | sed "s/port(8080)/port(${url##*:})/" >"$work/Hello.java"

start readme "$JAVA_HOME/bin/java" -cp core/target/quick/classes "$work/Hello.java"
await readme grep -q 'listening on' "$work/readme.log"
check "it greets" "Hello you" fetch "$url/hello/you"
check "it blocks" Done fetch "$url/slow"
stop "$pid"
