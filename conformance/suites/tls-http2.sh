# HTTP/2, TLS and the PROXY protocol, on keys that openssl makes here. The routes are in server/SecureServer.java.
need curl curl
need nghttp nghttp2-client
need openssl openssl

issue ca "${ec[@]}"
issue localhost "${ec[@]}" "${leaf[@]}" -addext subjectAltName=DNS:localhost,IP:127.0.0.1
issue other.test -newkey rsa:2048 "${leaf[@]}" -addext subjectAltName=DNS:other.test
issue alice "${ec[@]}" "${leaf[@]}"
issue stranger "${ec[@]}"

big=$work/big
crc=$("$JAVA_HOME/bin/java" conformance/server/Sample.java "$big" 150000000)
big_sum=$(cksum <"$big")
head -c 3000000 /dev/urandom >"$work/data"
sum=$(cksum <"$work/data")

start server "$JAVA_HOME/bin/java" -Xmx64m -XX:+ExitOnOutOfMemoryError -cp core/target/quick/classes \
  conformance/server/SecureServer.java "$work"
await server grep -q '^ready ' "$work/server.log"
read -r plain_port tls_port mutual_port proxied_port proxied_tls_port < <(sed -n 's/^ready //p' "$work/server.log")
http=http://127.0.0.1:$plain_port
https=https://127.0.0.1:$tls_port
trust=(--cacert "$work/ca.crt")

fails() {
  ! "$@" >/dev/null
}

check "curl: HTTP/2 by ALPN" HTTP/2 fetch "${trust[@]}" "$https/version"
check "curl: HTTP/1.1 by ALPN" HTTP/1.1 fetch "${trust[@]}" --http1.1 "$https/version"
check "curl: HTTP/1.1 with no ALPN" HTTP/1.1 fetch "${trust[@]}" --no-alpn "$https/version"
check "curl: HTTP/2 by prior knowledge" HTTP/2 fetch --http2-prior-knowledge "$http/version"
check "curl: HTTP/2 by an upgrade" HTTP/2 fetch --http2 "$http/version"
check "curl: a large reply to the request that upgrades" "$sum" fetch_sum --http2 "$http/file/data"
check "curl: plain HTTP on the TLS port" 400 fetch_facts '%{http_code}' "http://127.0.0.1:$tls_port/version"

# large NAME URL OPTION...
large() {
  check "curl: 150 MB up over $1" "$crc" fetch "${@:3}" --upload-file "$big" "$2/sum"
  check "curl: 150 MB down over $1" "$big_sum" fetch_sum "${@:3}" "$2/file/big"
  check "curl: both ways at once over $1" "$sum" fetch_sum "${@:3}" --upload-file "$work/data" "$2/relay"
}
large "HTTP/2" "$http" --http2-prior-knowledge
large "HTTP/1.1 with TLS 1.2" "$https" "${trust[@]}" --http1.1 --tls-max 1.2
large "HTTP/2 with TLS 1.3" "$https" "${trust[@]}" --tlsv1.3

h2() {
  nghttp --timeout=30 --no-verify-peer "$@"
}

h2_sum() {
  h2 "$@" | cksum
}

h2_successes() {
  h2 --null-out --stat "$@" | awk '$5 == 200' | wc -l
}

check "nghttp: TLS" HTTP/2 h2 "$https/version"
check "nghttp: an upgrade" HTTP/2 h2 --upgrade "$http/version"
check "nghttp: padding, CONTINUATION and no header table" HTTP/2 \
  h2 --padding=200 --continuation --header-table-size=0 "$https/version"
check "nghttp: windows of 4 KiB" "$sum" h2_sum --window-bits=12 --connection-window-bits=12 "$https/file/data"
check "nghttp: an upload with trailers" "$sum" h2_sum --data="$work/data" --trailer='x-end: 1' "$https/relay"
check "nghttp: 500 streams" 500 h2_successes --multiply=500 "$https/version"

# s_client PORT PATH OPTION...: prints the facts of the handshake and the reply. It fails if close_notify is missing.
s_client() {
  printf 'GET %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n' "$2" |
    timeout 30 openssl s_client -connect "127.0.0.1:$1" -CAfile "$work/ca.crt" -verify_return_error -ign_eof "${@:3}"
}

# first PATTERN COMMAND...: prints the first match in what a command prints.
first() {
  "${@:2}" >"$work/output" && grep -aoE -m 1 "$1" "$work/output"
}

negotiate() {
  timeout 30 openssl s_client -connect "127.0.0.1:$tls_port" "$@" </dev/null
}

# Prints the alert that ends a connection.
alert() {
  { s_client "$@" 2>&1 || true; } | grep -aoE -m 1 'alert [a-z ]+' | head -n 1
}

# command_then_request LETTER OPTION...: s_client takes a line as a command only if it reads that line on its own.
command_then_request() {
  local log=$work/interactive
  : >"$log"
  shows() {
    timeout 20 bash -c 'until grep -qaE "$0" "$1"; do sleep 0.05; done' "$1" "$log"
  }
  {
    echo "$1"
    shows 'KEYUPDATE|RENEGOTIATING'
    printf 'GET /version HTTP/1.1\r\nHost: localhost\r\n\r\n'
    shows '200 OK|:error:|errno'
  } | timeout 30 openssl s_client -connect "127.0.0.1:$tls_port" "${@:2}" >>"$log" 2>&1 || true
  grep -aoE 'KEYUPDATE|RENEGOTIATING|200 OK' "$log" | xargs
}

for version in 1.2 1.3; do
  only=-tls${version/./_}
  name="openssl, TLS $version"
  check "$name: a request, then close_notify" "New, TLSv$version" \
    first 'New, TLSv1\..' s_client "$tls_port" /version "$only" -sess_out "$work/session"
  check "$name: resumption" "Reused, TLSv$version" \
    first '(New|Reused), TLSv1\..' s_client "$tls_port" /version "$only" -sess_in "$work/session"
  check "$name: ALPN prefers h2" "ALPN protocol: h2" first 'ALPN protocol: .*' negotiate "$only" -alpn http/1.1,h2
  check "$name: ALPN with no overlap" "alert no application protocol" alert "$tls_port" /version "$only" -alpn imap
  check "$name: SNI chooses the other key" "200 OK" \
    first '200 OK' s_client "$tls_port" /version "$only" -servername other.test -verify_hostname other.test
  check "$name: an unknown name gets the first key" "200 OK" \
    first '200 OK' s_client "$tls_port" /version "$only" -servername unknown.test -verify_hostname localhost
  check "$name: a client certificate" CN=alice \
    first CN=alice s_client "$mutual_port" /subject "$only" -quiet -cert "$work/alice.crt" -key "$work/alice.key"
  check "$name: no client certificate is refused" "" fails s_client "$mutual_port" /subject "$only"
  check "$name: a stranger's certificate is refused" "" \
    fails s_client "$mutual_port" /subject "$only" -cert "$work/stranger.crt" -key "$work/stranger.key"
done
check "openssl: a key update" "KEYUPDATE 200 OK" command_then_request K -tls1_3
check "openssl: renegotiation is refused" RENEGOTIATING command_then_request R -tls1_2
check "openssl: TLS 1.1 is refused" "alert protocol version" alert "$tls_port" /version -tls1_1 -cipher 'ALL:@SECLEVEL=0'

check "curl: a PROXY line, then HTTP/2" HTTP/2 \
  fetch --haproxy-protocol --http2-prior-knowledge "http://127.0.0.1:$proxied_port/version"

stream_module=/usr/lib/nginx/modules/ngx_stream_module.so
if command -v nginx >/dev/null && [[ -f $stream_module ]]; then
  # nginx cannot pick a free port, so it takes the server's numbers on another loopback address.
  cat >"$work/nginx.conf" <<CONF
load_module $stream_module;
daemon off;
master_process off;
pid $work/nginx.pid;
error_log stderr warn;
events {}
stream {
  proxy_protocol on;
  server { listen 127.0.0.2:$proxied_port; proxy_pass 127.0.0.1:$proxied_port; }
  server { listen 127.0.0.2:$proxied_tls_port; proxy_pass 127.0.0.1:$proxied_tls_port; }
}
CONF
  start nginx nginx -e stderr -p "$work" -c "$work/nginx.conf"
  await nginx test -s "$work/nginx.pid"

  hosts() {
    fetch --interface 127.0.0.3 "$@" | grep -oE '127[0-9.]+' | xargs
  }
  check "nginx: PROXY gives the client's addresses" "127.0.0.3 127.0.0.2" hosts "http://127.0.0.2:$proxied_port/addresses"
  check "nginx: PROXY before TLS" "127.0.0.3 127.0.0.2" \
    hosts "${trust[@]}" --resolve "localhost:$proxied_tls_port:127.0.0.2" "https://localhost:$proxied_tls_port/addresses"
else
  echo "skip $suite: PROXY from nginx needs its stream module (on Debian it is in libnginx-mod-stream)"
fi
check_server_log

check "curl: a cut-off HTTP/2 body fails" "" fails fetch "${trust[@]}" "$https/cut-off"
check "curl: a cut-off HTTP/1.0 body fails over TLS" "" fails fetch "${trust[@]}" --http1.0 --no-alpn "$https/cut-off"
