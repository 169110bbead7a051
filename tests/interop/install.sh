# Sourced from the repository's root. Each environment is rebuilt only when its pins change.

pins=$PWD/tests/interop/pins
cache=$PWD/target/interop

# cached NAME BUILDER FILE...
cached() {
  local dir=$cache/$1 builder=$2 digest
  shift 2
  # A virtual environment holds its own path and its interpreter's, so both are part of the key.
  digest=$({ echo "$dir"; python3 -VV; cat "$@"; } | sha256sum)
  [[ -f $dir/.pins && $(<"$dir/.pins") == "$digest" ]] && return
  echo "Installing $dir" >&2
  rm -rf "$dir"
  mkdir -p "$dir"
  "$builder" "$dir" "$@"
  echo "$digest" >"$dir/.pins"
}

build_python() {
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check --no-deps --requirement "$2"
}

build_node() {
  cp "$2" "$3" "$1"
  (cd "$1" && npm ci --no-audit --no-fund --loglevel=error)
}

install_python() {
  cached "$1" build_python "$pins/$1.txt"
}

install_node() {
  cached node build_node "$pins/package.json" "$pins/package-lock.json"
  # Node and tsc look for packages only above the file that imports them.
  ln -sfn ../../target/interop/node/node_modules tests/interop/node_modules
}
