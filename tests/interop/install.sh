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
  # OpenCode is pinned by its package for this platform, which declares no command.
  (cd "$1/node_modules/.bin" && ln -s ../opencode-linux-*/bin/opencode .)
}

install_python() {
  cached "$1" build_python "$pins/$1.txt"
}

install_node() {
  cached node build_node "$pins/package.json" "$pins/package-lock.json"
  # Node and tsc look for packages only above the file that imports them.
  ln -sfn ../../target/interop/node/node_modules tests/interop/node_modules
}

build_conda() {
  rmdir "$1"
  micromamba create --quiet --yes --root-prefix "$cache/mamba" --prefix "$1" \
    --override-channels --channel conda-forge --file "$2"
}

# Sets `valkey` to the pinned server, or without micromamba to the one on PATH.
install_valkey() {
  if command -v micromamba >/dev/null; then
    cached valkey build_conda "$pins/valkey.txt"
    valkey=$cache/valkey/bin/valkey-server
  elif ! valkey=$(command -v valkey-server); then
    echo "These tests need valkey-server on PATH, or micromamba to install it with." >&2
    return 1
  fi
}

# install_debian COMMAND PACKAGE...
# Installs the packages unless COMMAND is on PATH. Their services start neither now nor at boot.
install_debian() {
  local wanted=$1 as_root=()
  shift
  command -v "$wanted" >/dev/null && return
  ((EUID == 0)) || as_root=(sudo)
  if command -v apt-get >/dev/null; then
    echo "Installing $*" >&2
    "${as_root[@]}" bash -ec "$(declare -f apt_without_services); apt_without_services \"\$@\"" \
      bash "$@" >&2 && command -v "$wanted" >/dev/null && return
  fi
  echo "These tests need $wanted on PATH. On Debian, run as root: apt-get install $*" >&2
  return 1
}

# Runs as root, in a shell of its own.
apt_without_services() {
  # A package asks this program before it starts a service, and 101 means no.
  policy=/usr/sbin/policy-rc.d
  if [[ -e $policy ]]; then
    mv "$policy" "$policy.$$"
    trap 'mv "$policy.$$" "$policy"' EXIT
  else
    trap 'rm "$policy"' EXIT
  fi
  printf '#!/bin/sh\nexit 101\n' >"$policy"
  chmod 755 "$policy"

  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
  for package; do
    [[ ! -e /etc/init.d/$package ]] || update-rc.d "$package" disable
  done
}
