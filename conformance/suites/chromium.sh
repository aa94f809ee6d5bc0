# Headless Chromium runs streams/page.html, which posts what it saw to the server's log.
source conformance/streams/lib.sh
need chromium chromium
need openssl openssl

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test \
  -addext subjectAltName=IP:127.0.0.1 -keyout "$work/key.pem" -out "$work/cert.pem" 2>/dev/null
pin=$(openssl pkey -in "$work/key.pem" -pubout -outform der | openssl dgst -sha256 -binary | base64)

seen() {
  sed -n "s/^$1: //p" "$work/server.log"
}

# browse SCHEME ALPN VERSION [CERTIFICATE KEY]
browse() {
  start_stream_server "${@:4}"
  local server=$pid
  # It resolves no name, so it reaches nothing but the server. Its sandbox does not start as root or in a container.
  start chromium chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-first-run \
    --no-proxy-server --disable-background-networking --disable-component-update \
    --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --user-data-dir="$work/profile-$1" \
    --ignore-certificate-errors-spki-list="$pin" "$1://127.0.0.1:$port/"
  await chromium grep -q '^done' "$work/server.log"
  stop "$pid"
  check "$2: the page loads" "$2" seen page
  check "$2: a WebSocket uses that version, and the server closes it cleanly" "$3 1000 true" seen version
  check "$2: large messages come back, and the page closes cleanly" \
    "chat permessage-deflate true true 4001 bye true" seen echo
  check "$2: events keep their lines, and resume from the last id" '[" a\nb\nc\n\nid: forged",true]' seen events
  check_server_log
  stop "$server"
}

browse http http/1.1 HTTP_1_1
browse https h2 HTTP_2 "$work/cert.pem" "$work/key.pem"
