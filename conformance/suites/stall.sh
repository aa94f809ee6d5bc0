# Every carrier is held for 10 s, with the default watchdog, while a listener on platform threads is asked for snapshots.
need curl curl

"$JAVA_HOME/bin/javac" -cp core/target/quick/classes -d "$work/classes" core/src/test/java/shop/TroubledShop.java

declare -A shop diagnosis process
declare -A doing=([spin]='running' [upcall]='waiting for CountDownLatch.await while pinned')
declare -A cause=([spin]='is computing' [upcall]='is waiting while pinned by a native frame')

holds() { (($(grep -c '^holding' "$work/$1.log") >= $2)); }

# stall ROUTE-CARRIERS: starts a server, and gives each of its carriers a request that holds it.
stall() {
  local name=$1 route=${1%-*} carriers=${1#*-} main second i
  start "$name" "$JAVA_HOME/bin/java" -Xmx64m --enable-native-access=ALL-UNNAMED \
    -Djdk.virtualThreadScheduler.parallelism="$carriers" -cp "core/target/quick/classes:$work/classes" shop.TroubledShop
  process[$name]=$pid
  await "$name" grep -q '^ports .*\.$' "$work/$name.log"
  read -r main second < <(sed -n 's/^ports \(.*\)\.$/\1/p' "$work/$name.log")
  shop[$name]=http://127.0.0.1:$main
  diagnosis[$name]=http://127.0.0.1:$second
  for ((i = 1; i <= carriers; i++)); do
    start "$name-client-$i" curl --disable --silent --noproxy '*' --max-time 60 "${shop[$name]}/$route/$i"
    await "$name" holds "$name" "$i"
  done
}

# Asks each server for snapshots until it has been stalled for 10 s, and prints each that is wrong.
watch_snapshots() {
  local name snapshot pending=$# deadline=$((SECONDS + 40))
  while ((pending > 0)); do
    ((SECONDS < deadline)) || return 1
    pending=0
    for name; do
      snapshot=$(fetch --fail --max-time 5 "${diagnosis[$name]}/snapshot") || return 1
      (($(grep -c "s  GET /${name%-*}/{id}, ${doing[${name%-*}]}\$" <<<"$snapshot") == ${name#*-})) || echo "$snapshot"
      (($(fetch --fail "${diagnosis[$name]}/stalled") >= 10000)) || pending=$((pending + 1))
    done
    sleep 0.5
  done
}

released() { fetch --fail --output /dev/null "${diagnosis[$1]}/release" && fetch "${shop[$1]}/stock"; }

cases=(upcall-1 upcall-2 spin-1 spin-2)
for name in "${cases[@]}"; do stall "$name"; done
check "snapshots are served for 10 s while one carrier or two spin or are pinned" "" watch_snapshots "${cases[@]}"
for name in "${cases[@]}"; do
  check "$name: the watchdog logged the route and the cause once" 1 \
    grep -c "${name#*-} by GET /${name%-*}/{id}, which ${cause[${name%-*}]}" "$work/$name.log"
  check "$name: the server recovers" "[1, 2]" released "$name"
  stop "${process[$name]}"
done
