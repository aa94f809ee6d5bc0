# ApacheBench speaks HTTP/1.0, and counts a reply whose length differs from the first as failed.
need ab apache2-utils
head -c 50000 /dev/urandom >"$work/data"
start_server

bench() {
  timeout 60 ab -q -n 2000 -c 20 "$@" | awk -F': *' '
    { seen[$1] = $2 + 0 }
    END {
      printf "%d of %d bytes, %d failed, %d kept alive", seen["Complete requests"], seen["Document Length"],
        seen["Failed requests"] + seen["Non-2xx responses"], seen["Keep-Alive requests"]
    }'
}

check "a connection for each request" "2000 of 5 bytes, 0 failed, 0 kept alive" bench "$url/hello"
check "keep-alive" "2000 of 5 bytes, 0 failed, 2000 kept alive" bench -k "$url/hello"
check "POST with keep-alive" "2000 of 50000 bytes, 0 failed, 2000 kept alive" bench -k -p "$work/data" "$url/echo"
check "a file with keep-alive" "2000 of 50000 bytes, 0 failed, 2000 kept alive" bench -k "$url/file/data"
check "a stream ends by the close, even with -k" "2000 of 50000 bytes, 0 failed, 0 kept alive" \
  bench -k "$url/streamed/data"
check_server_log
