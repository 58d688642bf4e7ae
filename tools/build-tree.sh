# shellcheck shell=bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# For scripts that make a build tree and run things from it.

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# build FOLDER TOOLKIT [MESON_OPTION...]: the options count only when the folder is new.
# It builds BUILD_TARGET, if that is set, and otherwise everything.
build() {
  local folder=$1 toolkit=$2 log
  shift 2
  if [[ ! -e $folder/build.ninja ]] &&
    ! log=$(meson setup "$folder" "$source_dir" -Dtoolkit="$toolkit" "$@" 2>&1); then
    echo "$log" >&2
    return 1
  fi
  echo "Building in $folder"
  if [[ -t 1 ]]; then
    ninja -C "$folder" "${BUILD_TARGET:-all}"
  elif ! log=$(ninja -C "$folder" "${BUILD_TARGET:-all}" 2>&1); then
    grep -v '^\[[0-9]*/[0-9]*\]' <<<"$log" >&2
    return 1
  fi
}

has_gpu() {
  python3 - 2>/dev/null <<'END'
import ctypes, sys
driver = ctypes.CDLL("libcuda.so.1")
sys.exit(hasattr(driver, "cudapipe_emulator_get_count") or driver.cuInit(0) != 0)
END
}

# build_example FOLDER TOOLKIT [MESON_OPTION...]: as `build`. With no GPU it leaves out the machine
# code, which takes most of the build's time and which the emulator cannot run.
build_example() {
  if has_gpu; then build "$@"; else build "$@" -Darchitectures=; fi
}

# choose_driver FOLDER auto|gpu|emulator: sets `launcher`, the words to put before a command.
# shellcheck disable=SC2034
choose_driver() {
  local folder=$1 wanted=$2
  # cudapipe-emulate makes another name from this one.
  export GST_REGISTRY=$folder/registry.bin
  unset GST_REGISTRY_1_0
  if [[ $wanted != emulator ]] && has_gpu; then
    echo "Running on the GPU"
    launcher=(env)
  elif [[ $wanted == gpu ]]; then
    echo "There is no usable NVIDIA GPU" >&2
    return 1
  else
    [[ $wanted == emulator ]] || echo "There is no usable NVIDIA GPU"
    echo "Running on the CPU emulator, which is far slower than a GPU"
    export CUDAPIPE_EMULATOR_CACHE=${CUDAPIPE_EMULATOR_CACHE:-$folder/emulator-cache}
    launcher=("$folder/emulator/cudapipe-emulate")
  fi
}
