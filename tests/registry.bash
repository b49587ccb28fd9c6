# Starts a throw-away registry on loopback, and leaves its address in REGISTRY and its process in registry.
start_registry() {
  local dir=$BATS_FILE_TMPDIR deadline=$((SECONDS + 60))
  REGISTRY=127.0.0.1:$(python3 -c '
import socket
print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  jq -n --arg addr "$REGISTRY" --arg rootdirectory "$dir/storage" \
    '{version: "0.1", http: {$addr}, storage: {filesystem: {$rootdirectory}}}' >"$dir/registry.yml"
  docker-registry serve "$dir/registry.yml" >"$dir/registry.log" 2>&1 3>&- 4>&- &
  registry=$!
  until oras repo ls --plain-http "$REGISTRY" 2>/dev/null; do
    if ((SECONDS > deadline)) || ! kill -0 "$registry"; then
      cat "$dir/registry.log"
      return 1
    fi
    sleep 0.25
  done
}
