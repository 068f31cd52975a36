# shellcheck shell=bash disable=SC2034
# Shared by the checks in this directory. Enters a temporary directory that is removed at exit.
set -euo pipefail
script_directory=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$script_directory/../.." && pwd)
strict_flags=(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -fno-exceptions -fno-rtti
  "-I$root/include")
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
cd "$temporary_directory"

# expect_failure PATTERN COMMAND...: succeeds if COMMAND fails and its error output matches PATTERN.
expect_failure() {
  if "${@:2}" 2>errors; then
    echo "expected this command to fail: ${*:2}"
    return 1
  fi
  grep -qE "$1" errors || { cat errors && false; }
}
