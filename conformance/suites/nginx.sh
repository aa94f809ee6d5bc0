# nginx as a reverse proxy: with HTTP/1.0 upstream, long its default, and with a pool of HTTP/1.1 connections.
need curl curl
need nginx nginx-light
data=$work/data
head -c 3000000 /dev/urandom >"$data"
sum=$(cksum <"$data")
start_server

cat >"$work/nginx.conf" <<CONF
daemon off;
master_process off;
pid $work/nginx.pid;
error_log stderr warn;
events {}
http {
  access_log off;
  client_max_body_size 0;
  client_body_buffer_size 4m;
  proxy_max_temp_file_size 0;
  $(for kind in client_body proxy fastcgi uwsgi scgi; do echo "${kind}_temp_path $work/$kind;"; done)
  upstream pool {
    server ${url#http://};
    keepalive 4;
  }
  server {
    listen unix:$work/nginx.sock;
    location /closing/ {
      proxy_pass $url/;
      proxy_http_version 1.0;
      proxy_set_header Connection close;
    }
    location /pooled/ {
      proxy_pass http://pool/;
      proxy_http_version 1.1;
      proxy_set_header Connection "";
      proxy_request_buffering off;
    }
  }
}
CONF
start nginx nginx -e stderr -p "$work" -c "$work/nginx.conf"
await nginx test -s "$work/nginx.pid"
via=(--unix-socket "$work/nginx.sock")

upstream_connections() {
  fetch --fail "${via[@]}" "http://localhost/$1/peer?[1-5]" | sort -u | wc -l
}

check "closing: the request is HTTP/1.0" HTTP/1.0 fetch "${via[@]}" http://localhost/closing/version
check "pooled: the request is HTTP/1.1" HTTP/1.1 fetch "${via[@]}" http://localhost/pooled/version
check "pooled: five requests share a connection" 1 upstream_connections pooled
for mode in closing pooled; do
  front=http://localhost/$mode
  check "$mode: a file" "$sum" fetch_sum "${via[@]}" "$front/file/data"
  check "$mode: a stream" "$sum" fetch_sum "${via[@]}" "$front/streamed/data"
  check "$mode: HEAD" 200 fetch_facts '%{http_code}' "${via[@]}" --head "$front/streamed/data"
  check "$mode: an upload with a length" "$sum" fetch_sum "${via[@]}" --upload-file "$data" "$front/echo"
  check "$mode: an upload in chunks" "$sum" fetch_sum "${via[@]}" --upload-file - "$front/echo" <"$data"
  check "$mode: an error" 404 fetch_facts '%{http_code}' "${via[@]}" "$front/nowhere"
done
check "nginx logged no warning or error" "" cat "$work/nginx.log"
check_server_log
