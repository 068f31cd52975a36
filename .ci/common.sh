# shellcheck shell=bash
# Shared by the steps. Each step installs what it needs and can be run alone.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export CI=true

# configure_build PRESET BUILD_DIRECTORY [CMAKE_OPTION...]
configure_build() {
  cmake --preset "$1" -B "$2" -DNVPROF_STRICT=ON "${@:3}" >/dev/null
}

# run_tests BUILD_DIRECTORY [CTEST_OPTION...]
run_tests() {
  ctest --test-dir "$1" --output-on-failure --no-tests=error --timeout 600 --parallel "$(nproc)" \
    "${@:2}"
}
