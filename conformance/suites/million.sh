# ./run million at a twentieth of its size. MILLION_ALL=1 runs all of it, which takes 9 GB and minutes.
count=50,000
[[ -z ${MILLION_ALL:-} ]] || count=1,000,000

# One carrier would leave a request nowhere to move to.
JDK_JAVA_OPTIONS=-Djdk.virtualThreadScheduler.parallelism=2 timeout 900 ./run million "${count//,/}" >"$work/report"

check "every request waits at once, and is answered" "$count requests waited at once, and $count were answered." \
  head -n 1 "$work/report"
check "one resumes on another carrier" 1 grep -c 'resumed on another carrier' "$work/report"

# A short run ends before the compiler has made its frames small, so only the whole one is held to the target.
if [[ -n ${MILLION_ALL:-} ]]; then
  check "each takes under 4 KB of heap" 1 awk '/^Waiting request/ { gsub(",", ""); print $4 + 0 < 4000 }' "$work/report"
fi
