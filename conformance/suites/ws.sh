# permessage-deflate, against npm's ws.
source conformance/streams/lib.sh
need npm npm
npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$work" ws@8.23.4 >&2
start_stream_server

ws() {
  NODE_PATH=$work/node_modules timeout 30 node conformance/streams/ws.js "$port" "$1"
}

check "text and random bytes of many sizes come back" "permessage-deflate 16" ws sizes
check "so they do with windows of 512 bytes" "permessage-deflate 16" ws windows
check "what the server sends is compressed" true ws shrinks
check "a compressed message in fragments, around a ping" "a€b" ws fragments
check "a message that inflates past the limit closes with 1009" 1009 ws bomb
check "a broadcast reaches sockets with and without compression" 3 ws broadcast
check_server_log
