# The client against nginx and nghttpd, on a 64 MiB heap. client/Gateway.java makes the calls, and curl tells it which.
need curl curl
need nginx nginx-light
need nghttpd nghttp2-server
need openssl openssl

issue ca "${ec[@]}"
issue localhost "${ec[@]}" "${leaf[@]}" -addext subjectAltName=IP:127.0.0.1
issue alice "${ec[@]}" "${leaf[@]}"
"$JAVA_HOME/bin/java" conformance/server/Sample.java "$work/big" 100000000 >/dev/null
big_sum=$(cksum <"$work/big")
seq 400000 >"$work/text"
sum=$(cksum <"$work/text")
echo small >"$work/small"

start server "$JAVA_HOME/bin/java" -Xmx64m -XX:+ExitOnOutOfMemoryError -cp core/target/quick/classes \
  conformance/client/Gateway.java "$work"
await server grep -q '^ready ' "$work/server.log"
read -r url http1 h2c tls nghttpd_h2c nghttpd_h2 < <(sed -n 's/^ready //p' "$work/server.log")

cat >"$work/nginx.conf" <<CONF
daemon off;
master_process off;
pid $work/nginx.pid;
error_log stderr warn;
events { worker_connections 1000; }
http {
  access_log off;
  log_format target \$request_uri;
  log_format ratio \$gzip_ratio;
  client_max_body_size 0;
  $(for kind in client_body proxy fastcgi uwsgi scgi; do echo "${kind}_temp_path $work/$kind;"; done)
  keepalive_requests 50;
  http2_max_concurrent_streams 10;
  server {
    listen 127.0.0.1:$http1 backlog=1024;
    listen unix:$work/nginx.sock backlog=16;
    listen 127.0.0.1:$h2c http2;
    listen 127.0.0.1:$tls ssl http2;
    ssl_protocols TLSv1.2 TLSv1.3;
    ssl_certificate $work/localhost.crt;
    ssl_certificate_key $work/localhost.key;
    ssl_client_certificate $work/ca.crt;
    ssl_verify_client optional;
    root $work;
    location = /version { return 200 \$server_protocol; }
    location = /who { return 200 \$ssl_client_s_dn; }
    location = /moved { absolute_redirect off; return 302 /small; }
    location = /drop { return 444; }
    location = /stored { dav_methods PUT; }
    location = /gzip { alias $work/text; gzip on; gzip_types *; access_log $work/gzip.log ratio; }
    location /once/ { access_log $work/once.log target; return 200 ok; }
  }
}
CONF
start nginx nginx -e stderr -p "$work" -c "$work/nginx.conf"
await nginx test -s "$work/nginx.pid"

listens() {
  (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}
nghttpd=(nghttpd --address 127.0.0.1 --htdocs "$work" --echo-upload --trailer 'sum: 1' --max-concurrent-streams 10)
start nghttpd-h2c "${nghttpd[@]}" --no-tls --padding 200 --window-bits 14 --header-table-size 0 "$nghttpd_h2c"
await nghttpd-h2c listens "$nghttpd_h2c"
start nghttpd-h2 "${nghttpd[@]}" "$nghttpd_h2" "$work/localhost.key" "$work/localhost.crt"
await nghttpd-h2 listens "$nghttpd_h2"

# ask PEER TASK TARGET [CURL_OPTION...]
ask() {
  fetch --fail --header "Peer: $1" --header "Task: $2" "${@:4}" "$url$3"
}

ask_sum() {
  ask "$@" | cksum
}

slow_sum() {
  ask "$@" | { sleep 1 && cksum; }
}

stored_sum() {
  rm -f "$work/stored"
  ask "$@" >/dev/null && cksum <"$work/stored"
}

# Prints how many of a peer's POSTs nginx has logged exactly once. A line can come after its reply.
run_once() {
  local deadline=$((SECONDS + 10))
  while (($(grep -c "^/once/$1?" "$work/once.log") < 1000 && SECONDS < deadline)); do sleep 0.1; done
  grep "^/once/$1?" "$work/once.log" | sort | uniq --unique | wc -l
}

for peer in http1 unix tls h2c h2; do
  version=HTTP/1.1
  [[ $peer != h2* ]] || version=HTTP/2.0
  check "$peer: the version" "$version" ask "$peer" get /version
  check "$peer: a redirect" small ask "$peer" get /moved
  check "$peer: gzip" "$sum" ask_sum "$peer" get /gzip
  check "$peer: a burst of POSTs, 50 to a connection" "1000 succeeded" ask "$peer" burst "/once/$peer"
  check "$peer: a call that is dropped" DISCONNECTED ask "$peer" failure /drop
  check "$peer: each POST ran once" 1000 run_once "$peer"
done
check "nginx did compress" 5 grep -c '^[0-9]' "$work/gzip.log"
check "a client certificate" CN=alice ask alice get /who
check "an authority that is not trusted" TLS ask untrusting failure /version

for peer in http1 h2; do
  check "$peer: an upload of a large file" "$big_sum" stored_sum "$peer" put /stored
  check "$peer, as a proxy: a large download to a slow reader" "$big_sum" slow_sum "$peer" forward /big
  check "$peer, as a proxy: a large upload in chunks" "$big_sum" stored_sum "$peer" forward /stored --upload-file - <"$work/big"
  check "$peer, as a proxy: gzip passes through" "$sum" ask_sum "$peer" forward /gzip --compressed
  check "$peer, as a proxy: a range" mal ask "$peer" forward /small --range 1-3
  check "$peer, as a proxy: HEAD keeps its length" 6 ask "$peer" forward /small --head --output /dev/null --write-out '%header{content-length}'
  check "$peer, as a proxy: a redirect passes through" 302 ask "$peer" forward /moved --output /dev/null --write-out '%{http_code}'
done

for peer in nghttpd-h2c nghttpd-h2; do
  check "$peer: a large download" "$big_sum" ask_sum "$peer" get /big
  check "$peer: trailers" "{sum=[1]}" ask "$peer" trailers /small
  check "$peer: a burst of POSTs on 10 streams" "1000 succeeded" ask "$peer" burst /small
  check "$peer, as a proxy: an echo" "$sum" ask_sum "$peer" forward /small --upload-file "$work/text"
done
check "nginx logged no warning or error" "" cat "$work/nginx.log"
check_server_log
