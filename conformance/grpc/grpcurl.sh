# grpcurl against our server. It has no .proto file, so all that it knows comes from reflection.

if ! command -v grpcurl >/dev/null; then
  prefix=$PWD/target/grpcurl
  if [[ ! -x $prefix/bin/grpcurl ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "The $suite suite needs grpcurl: install it, or micromamba so that the suite can get it from conda-forge." >&2
      exit 1
    fi
    echo "Installing grpcurl..." >&2
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge grpcurl >&2
  fi
  PATH=$PATH:$prefix/bin
fi

# ask ARGUMENT...: runs grpcurl on $port with the options in $security.
ask() {
  grpcurl -max-time 60 "${security[@]}" "127.0.0.1:$port" "$@"
}

# call METHOD REQUESTS OPTION...: prints the replies with no white space.
call() {
  grpcurl -max-time 60 "${security[@]}" -d "$2" "${@:3}" "127.0.0.1:$port" "$1" | tr -d ' \n'
}

# Prints the status of a call that fails.
status_of() {
  ! call "$@" 2>"$work/status" && sed -nE 's/^ *(Code|Message): //p' "$work/status"
}

# check_grpcurl TRANSPORT PORT OPTION...
check_grpcurl() {
  local name="grpcurl, $1" port=$2 security=("${@:3}") service=grpc.testing.TestService
  local one='{"payload":{"body":"AA=="}}' three='{"payload":{"body":"AAAA"}}'
  check "$name: lists the services" \
    "$(printf '%s\n' grpc.health.v1.Health grpc.reflection.v1.ServerReflection $service xds.service.orca.v3.OpenRcaService)" \
    ask list
  check "$name: lists a service's methods" "$(printf 'grpc.health.v1.Health.%s\n' Check Watch)" \
    ask list grpc.health.v1.Health
  check "$name: describes a method" "$service.StreamingOutputCall is a method:
rpc StreamingOutputCall ( .grpc.testing.StreamingOutputCallRequest ) returns ( stream .grpc.testing.StreamingOutputCallResponse );" \
    ask describe $service.StreamingOutputCall
  check "$name: describes a message" "grpc.testing.EchoStatus is a message:
message EchoStatus {
  int32 code = 1;
  string message = 2;
}" ask describe grpc.testing.EchoStatus
  check "$name: a unary call" "$three" call $service/UnaryCall '{"response_size":3}'
  check "$name: a stream of replies" "$one$three" \
    call $service/StreamingOutputCall '{"response_parameters":[{"size":1},{"size":3}]}'
  check "$name: a stream of requests" '{"aggregated_payload_size":4}' call $service/StreamingInputCall "$one$three"
  check "$name: a stream each way" "$three$one" \
    call $service/FullDuplexCall '{"response_parameters":[{"size":3}]} {"response_parameters":[{"size":1}]}'
  check "$name: a status and its message" $'Aborted\n100% café' \
    status_of $service/UnaryCall '{"response_status":{"code":10,"message":"100% café"}}'
  check "$name: health" '{"status":"SERVING"}' call grpc.health.v1.Health/Check '{}'
  check "$name: the health of an unknown service" $'NotFound\nunknown service none' \
    status_of grpc.health.v1.Health/Check '{"service":"none"}'
}
