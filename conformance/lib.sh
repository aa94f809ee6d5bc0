# What a suite can use. It runs from the project's root, with $work as a scratch folder of its own.

PATH=$PATH:/usr/sbin
started=()

# need COMMAND PACKAGE: installs the Debian package if the command is missing.
need() {
  command -v "$1" >/dev/null && return
  if ! command -v apt-get >/dev/null; then
    echo "The $suite suite needs $1: install it (on Debian it is in $2)." >&2
    return 1
  fi
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  echo "Installing $2..." >&2
  "${apt[@]}" update >&2
  "${apt[@]}" install --yes --no-install-recommends "$2" >&2
}

# check SENTENCE EXPECTED COMMAND...: passes if the command succeeds and prints exactly what is expected.
check() {
  local sentence=$1 expected=$2 actual status=0
  actual=$("${@:3}" 2>"$work/stderr") || status=$?
  if [[ $status == 0 && $actual == "$expected" ]]; then
    echo "ok   $suite: $sentence" | tee -a "$results"
  else
    echo "FAIL $suite: $sentence" | tee -a "$results"
    printf '     expected: %s\n     got:      %.500s (exit status %d)\n' "$expected" "$actual" "$status"
    tail -n 10 "$work/stderr" | sed 's/^/     /'
  fi
}

# start NAME COMMAND...: runs a program until the suite ends, with its output in $work/NAME.log. Sets $pid.
start() {
  : >"$work/$1.log"
  "${@:2}" >>"$work/$1.log" 2>&1 </dev/null &
  pid=$!
  started+=("$pid")
}

# await NAME COMMAND...: waits until the command succeeds, while the program started last is alive.
await() {
  local deadline=$((SECONDS + 90))
  until "${@:2}"; do
    if ! kill -0 "$pid" 2>/dev/null || ((SECONDS > deadline)); then
      echo "$1 did not start:" >&2
      tail -n 20 "$work/$1.log" >&2
      return 1
    fi
    sleep 0.1
  done
}

# stop PID: sends SIGTERM, and SIGKILL if that has not ended it in 10 s. Sets $exit_status.
stop() {
  local deadline=$((SECONDS + 10)) i
  kill "$1" 2>/dev/null || true
  while kill -0 "$1" 2>/dev/null; do
    ((SECONDS < deadline)) || kill -KILL "$1" || true
    sleep 0.1
  done
  exit_status=0
  wait "$1" || exit_status=$?
  for i in "${!started[@]}"; do
    [[ ${started[i]} != "$1" ]] || unset 'started[i]'
  done
}

stop_all() {
  local each
  for each in "${started[@]}"; do stop "$each"; done
}
trap stop_all EXIT

# Starts server/ConformanceServer.java on a 64 MiB heap. Sets $url and $socket. It serves the files in $work.
start_server() {
  socket=$work/server.sock
  start server "$JAVA_HOME/bin/java" -Xmx64m -XX:+ExitOnOutOfMemoryError -cp core/target/quick/classes \
    conformance/server/ConformanceServer.java "$work" "$socket"
  await server grep -q '^ready ' "$work/server.log"
  url=$(sed -n 's/^ready //p' "$work/server.log")
}

# issue NAME OPTION...: writes NAME.key and NAME.crt. The two arrays hold its options for a P-256 key, and for a
# leaf of the authority named ca.
issue() {
  openssl req -x509 -nodes -days 1 -subj "/CN=$1" -keyout "$work/$1.key" -out "$work/$1.crt" "${@:2}" 2>"$work/stderr"
}
ec=(-newkey ec -pkeyopt ec_paramgen_curve:P-256)
leaf=(-CA "$work/ca.crt" -CAkey "$work/ca.key" -addext basicConstraints=CA:FALSE)

check_server_log() {
  check "the server logged no warning or error" "" sed -nE '/WARNING|SEVERE|Exception|Error/p' "$work/server.log"
}

# curl with a time limit, and with no proxy or settings of the user's.
fetch() {
  curl --disable --silent --show-error --noproxy '*' --max-time 60 "$@"
}

# Prints the POSIX checksum and the size of what curl receives.
fetch_sum() {
  fetch --fail "$@" | cksum
}

# fetch_facts FORMAT ARGUMENT...: prints curl's --write-out in place of the body.
fetch_facts() {
  fetch --output /dev/null --write-out "$@"
}
