# What .ci/run and .ci/release share. They need Python 3.11, and `newest` a later one.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export HF_DATASETS_OFFLINE=1 TF_CPP_MIN_LOG_LEVEL=3
unset PYTHONPATH PYTHONDONTWRITEBYTECODE

# Prints the first of these versions that runs, from the PATH or from pyenv.
find_python() {
  local version candidate
  for version in "$@"; do
    for candidate in "python$version" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version".*/bin/python; do
      "$candidate" -c 'import sys; print(sys.executable)' 2>/dev/null && return
    done
  done
  echo "Install one of these Python versions: $*" >&2
  return 1
}

# Most of an install's time would go to compiling modules that are never imported.
install() { pip install --quiet --no-compile "$@"; }

# environment NAME "PYTHON VERSIONS" [PIP ARGUMENTS]: activates it, and makes it on first use.
environment() {
  local folder=$scratch/$1 python
  if [[ -d $folder ]]; then
    source "$folder/bin/activate"
  else
    python=$(find_python $2)
    "$python" -m venv "$folder"
    source "$folder/bin/activate"
    install --upgrade pip
    install ".[test]" "${@:3}"
  fi
}

# For long, uneven tests. The default keeps each class on one worker.
spread() { pytest -q -n 2 --dist=worksteal --durations=10 "$@"; }

# Runs the functions named in the arguments, or else all of those in `steps`.
main() {
  local step
  for step in "$@"; do
    if [[ " ${steps[*]} " != *" $step "* ]]; then
      echo "There is no step '$step'. The steps are: ${steps[*]}" >&2
      return 2
    fi
  done
  for step in "${@:-${steps[@]}}"; do
    printf '\n== %s (%d s)\n' "$step" "$SECONDS"
    cd "$checkout"
    "$step"
  done
  printf '\n== Passed (%d s)\n' "$SECONDS"
}
