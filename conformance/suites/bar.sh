# ./run bar on a PostgreSQL server of its own, which lives in $work and listens on loopback.
need curl curl

# Debian keeps the server's programs off the PATH. A server of another origin is used if its initdb is on it.
find_postgres() {
  local initdb
  initdb=$(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1)
  [[ -x $initdb ]] || initdb=$(command -v initdb) || return 1
  bin=$(dirname "$(readlink -f "$initdb")")
}
if ! find_postgres; then
  need initdb postgresql
  find_postgres
fi

# PostgreSQL refuses to run as root.
owner=()
mkdir "$work/postgres"
if ((EUID == 0)); then
  owner=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
  chown nobody "$work/postgres"
  chmod go+x "$work" "$work/.."
fi
owner+=(env --chdir="$work/postgres")

export DATASOURCE_USER=bartender DATASOURCE_PASSWORD=$SRANDOM$SRANDOM$SRANDOM
(umask 077 && echo "$DATASOURCE_PASSWORD" >"$work/postgres/password")
((EUID != 0)) || chown nobody "$work/postgres/password"
"${owner[@]}" "$bin/initdb" --pgdata=data --username="$DATASOURCE_USER" --pwfile=password --auth=scram-sha-256 \
  --no-locale --encoding=UTF8 --no-sync >"$work/initdb.log"

# A port that was free a moment ago: the one that another server of ours has just left.
start_server
stop "$pid"
port=${url##*:}
export DATASOURCE_URL=jdbc:postgresql://127.0.0.1:$port/postgres

start_postgres() {
  start postgres "${owner[@]}" "$bin/postgres" -D data -h 127.0.0.1 -p "$port" -k '' -c fsync=off
  postgres=$pid
  await postgres "$bin/pg_isready" --quiet --host=127.0.0.1 --port="$port"
}
# SIGTERM would wait for the pool to close its connections.
stop_postgres() {
  kill -INT "$postgres"
  stop "$postgres"
}
sql() {
  PGPASSWORD=$DATASOURCE_PASSWORD "$bin/psql" --no-psqlrc --no-align --tuples-only --host=127.0.0.1 --port="$port" \
    --username="$DATASOURCE_USER" --dbname=postgres --command="$1"
}
start_postgres
trap 'kill -INT "$postgres" 2>/dev/null || true; stop_all' EXIT

BAR_POUR_MILLIS=20 timeout 300 ./run bar >"$work/report"

# Prints the status of each of a style's rows, and how many drinks it stored.
rows() {
  awk -v style="$1" '$1 == style { print $2, $(NF - 3), $NF }' "$work/report"
}
for style in blocking reactive structured; do
  check "$style: each round is stored, and a failed one is not" \
    $'one 200 1\nsequence 200 3\nparallel 200 3\nparallel 409 0' rows "$style"
done
check "the routes that pin and hog answer, as do their fixes" 4 grep -cE '^/(menu|cocktail)/[a-z]+ +200 ' "$work/report"
# The first drink only loads the classes. A row's xmin is the transaction that wrote it.
check "PostgreSQL has 22 drinks, from one transaction for each round" "22|10" \
  sql 'select count(*), count(distinct xmin::text) from drink'

start bar env PORT=0 BAR_POUR_MILLIS=20 ./run bar serve
bar=$pid
await bar grep -q '^curl ' "$work/bar.log"
round=$(sed -n "s/^curl -X POST '\(.*\)'/\1/p" "$work/bar.log")
url=${round%/structured/*}
check "the drinks outlast the application" 22 fetch "$url/tab"

# Prints how many of 100 rounds at once got each status.
crowd() {
  fetch --parallel --parallel-immediate --parallel-max 100 --request POST --output /dev/null \
    --write-out '%{http_code}\n' --no-progress-meter "$1&guest=[1-100]" | sort | uniq -c | xargs
}
check "a crowd larger than the pool is served" "100 200" crowd "$round"
check "and one that orders from the empty keg is refused" "100 409" crowd "$round&drink=mead"
check "only the first crowd's drinks are stored" "322|110" sql 'select count(*), count(distinct xmin::text) from drink'
check "the pool keeps to 20 connections, and leaves none in a transaction" "t|0" \
  sql "select count(*) <= 20, count(xact_start) from pg_stat_activity where application_name like '%JDBC%'"

sql "alter table drink add constraint no_stout check (name <> 'stout') not valid" >/dev/null
check "a round whose last drink the database refuses is a 500" 500 fetch_facts '%{http_code}' --request POST "$round"
check "and is rolled back whole" 322 fetch "$url/tab"

stop_postgres
check "without its database it answers 500" 500 fetch_facts '%{http_code}' "$url/tab"
start_postgres
check "and it recovers when that is back" 322 fetch --fail --retry 25 --retry-delay 1 "$url/tab"

stop "$bar"
check "SIGTERM ends it" 143 echo "$exit_status"
