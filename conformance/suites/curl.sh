need curl curl
data=$work/data
head -c 3000000 /dev/urandom >"$data"
sum=$(cksum <"$data")
start_server

# The statuses of every reply, interim ones included. curl would wait past its time limit for a missing 100.
statuses() {
  fetch --header 'Expect: 100-continue' --expect100-timeout 90 --dump-header - --output /dev/null "$@" |
    awk '/^HTTP/ { print $2 }' | xargs
}

head_length() {
  fetch --head "$1" | tr -d '\r' | sed -n 's/^content-length: //Ip'
}

exit_status_of() {
  "$@" >/dev/null || echo $?
}

check "GET" hello fetch "$url/hello"
check "a second request reuses the connection" hello1hello0 fetch --write-out '%{num_connects}' "$url/hello" "$url/hello"
check "HEAD has the length of GET" 3000000 head_length "$url/file/data"
check "an unknown path is a problem document" "404 application/problem+json" \
  fetch_facts '%{http_code} %{content_type}' "$url/nowhere"
check "HTTP/1.0" HTTP/1.0 fetch --http1.0 "$url/version"
check "HTTP/1.0 gets a stream with no chunks" "$sum" fetch_sum --http1.0 --raw "$url/streamed/data"
check "HTTP/1.0 uploads" "$sum" fetch_sum --http1.0 --data-binary "@$data" "$url/echo"
check "Expect gets a 100 from a handler that reads" "100 200" statuses --upload-file "$data" "$url/echo"
check "Expect gets a refusal with no 100" 403 statuses --upload-file "$data" "$url/refuse"
check "an upload in chunks" "$sum" fetch_sum --upload-file - "$url/echo" <"$data"
check "a Unix socket" hello fetch --unix-socket "$socket" http://localhost/hello
check "a file over a Unix socket" "$sum" fetch_sum --unix-socket "$socket" http://localhost/file/data
check_server_log

check "a cut-off chunked body is a partial transfer" 18 exit_status_of fetch "$url/cut-off"
check "a cut-off HTTP/1.0 body is a reset" 56 exit_status_of fetch --http1.0 "$url/cut-off"
