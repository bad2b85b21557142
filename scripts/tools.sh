# shellcheck shell=bash
# Installs what tests, linters and benchmarks need. Each function returns whether it succeeded.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Outside the checkout, so that a new clone does not install everything again.
TOOLS=${TENURE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/tenure-tools}
cd "$ROOT" || exit

debian_packages() {
  local missing=() package as_root=()
  command -v dpkg-query >/dev/null || return
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]} == 0)) && return
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Their programs end up in $TOOLS/python/bin.
python_packages() {
  if [[ ! -x $TOOLS/python/bin/pip ]]; then
    python3 -m venv "$TOOLS/python" 2>/dev/null ||
      { debian_packages python3-venv && python3 -m venv "$TOOLS/python"; } || return
  fi
  "$TOOLS/python/bin/pip" install --quiet --disable-pip-version-check "$@"
}

install_system_lua() {
  debian_packages lua5.4 lua-check lua-dkjson lua-filesystem lua-lpeg lua-penlight
}

install_pkg_config() {
  command -v pkg-config >/dev/null || debian_packages pkgconf
}

# The tests build it, so that a fault in the binding is a failure and not a skipped suite.
install_mmtk() {
  cargo fetch --quiet --locked --manifest-path examples/mmtk/Cargo.toml
}
