#!/usr/bin/env bats
# docs/getting-started.md works as it is written.

load helpers
load manual

setup_file() { start_without_inlay; }

teardown_file() { remove_inlay; }

@test "each file and command of the page gives what the page shows" {
  cd "$BATS_FILE_TMPDIR"
  open_page docs/getting-started.md
  follow_to_end
  run kubectl -n hello get deployment web
  said NotFound
}

@test "the same with server-side apply" {
  cd "$BATS_TEST_TMPDIR"
  open_page docs/getting-started.md
  page=("${page[@]//kubectl apply/kubectl apply --server-side}")
  page=("${page[@]//web created/web serverside-applied}")
  # The first namespace may still be terminating.
  page=("${page[@]//hello/hello-again}")
  follow_to_end
}

# This suite is given what they build. tests/push.bats runs `make push`.
@test "only the two commands that build Inlay are not run" {
  output=$(sed -n '/^```sh$/,/^```$/p' "$ROOT/docs/getting-started.md" | grep -v '^```' | cut -d ' ' -f 1,2)
  [[ $output == $'cargo install\nmake push' ]] || fail "$output"
}

@test "a page that shows other output, or a command that fails, fails its test" {
  run_session '$ seq 3' 1 2 3 '$ seq 5' 1 ... 5 '$ false # exit code 1'
  for shown in 1 $'2\n...' $'...\n2' $'3\n...\n1' $'1\n2\n3\n4'; do
    ! matches $'1\n2\n3' "$shown" || fail "matches: $shown"
  done
  run run_command 'false | cat' ''
  said 'exit code 1, not 0'
}
