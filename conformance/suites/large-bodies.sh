# More than 2 GiB each way through a 64 MiB heap: past both the heap and the range of an int.
need curl curl
big=$work/big
crc=$("$JAVA_HOME/bin/java" conformance/server/Sample.java "$big" 2200000000)
sum=$(cksum <"$big")
start_server

# Reads nothing at first, then a little at a time, and then the rest.
slow_sum() {
  fetch --fail "$@" | {
    sleep 2
    for _ in {1..20}; do
      dd bs=64K count=16 iflag=fullblock status=none
      sleep 0.05
    done
    cat
  } | cksum
}

check "an upload with a length" "$crc sized" fetch --upload-file "$big" "$url/sum"
check "an upload in chunks" "$crc chunked" fetch --upload-file - "$url/sum" <"$big"
check "an upload to a handler that is slow to read" "$crc sized" fetch --upload-file "$big" "$url/sum?pause=2"
check "a download with a length" "$sum" fetch_sum "$url/sized/big"
check "a download in chunks" "$sum" fetch_sum "$url/streamed/big"
check "a download to a slow reader" "$sum" slow_sum "$url/streamed/big"
check "a file" "$sum" fetch_sum "$url/file/big"
check "a file to a slow reader" "$sum" slow_sum "$url/file/big"
check "both ways at once" "$sum" fetch_sum --upload-file "$big" "$url/relay"
check_server_log
