# shellcheck shell=bash
# Installs what tests, linters and benchmarks need. Each function returns whether it succeeded.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Outside the checkout, so that a new clone does not install everything again.
TOOLS=${TENURE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/tenure-tools}
export TENURE_TOOLS=$TOOLS
export VISUALVM=/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar
cd "$ROOT" || exit

# Installs run side by side, so each waits here for others of its kind, and holds the lock until its
# subshell ends.
lock() {
  mkdir -p "$TOOLS" && exec 9>"$TOOLS/.$1.lock" || return
  ! command -v flock >/dev/null || flock 9
}

debian_packages() (
  local missing=() package as_root=()
  command -v dpkg-query >/dev/null && lock apt || return
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]} == 0)) && return
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null 9>&-
)

# Their programs end up in $TOOLS/python/bin.
python_packages() (
  local stamp=$TOOLS/python/.installed-${1%%=*}
  lock pip || return
  [[ $(cat "$stamp" 2>/dev/null) == "$*" ]] && return
  if [[ ! -x $TOOLS/python/bin/pip ]]; then
    python3 -m venv "$TOOLS/python" 2>/dev/null ||
      { debian_packages python3-venv && python3 -m venv "$TOOLS/python"; } || return
  fi
  "$TOOLS/python/bin/pip" install --quiet --disable-pip-version-check "$@" && echo "$*" >"$stamp"
)

# conda_packages NAME PACKAGE...: their programs end up in $TOOLS/NAME/bin.
conda_packages() (
  local prefix=$TOOLS/$1 wanted=${*:2} conda
  lock conda || return
  [[ $(cat "$prefix/.installed" 2>/dev/null) == "$wanted" ]] && return
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    { echo "Installing $wanted needs micromamba, mamba or conda" >&2 && return 1; }
  echo "Installing $wanted" >&2
  rm -rf "$prefix"
  "$conda" create --yes --quiet --prefix "$prefix" --channel conda-forge "${@:2}" >/dev/null &&
    echo "$wanted" >"$prefix/.installed"
)

# npm_packages NAME PACKAGE...: they end up in $TOOLS/NAME/node_modules.
npm_packages() (
  local prefix=$TOOLS/$1 wanted=${*:2}
  conda_packages node24 nodejs=24 && lock "npm-$1" || return
  [[ $(cat "$prefix/.installed" 2>/dev/null) == "$wanted" ]] && return
  echo "Installing $wanted" >&2
  mkdir -p "$prefix"
  PATH=$TOOLS/node24/bin:$PATH npm install --prefix "$prefix" --silent --ignore-scripts "${@:2}" &&
    echo "$wanted" >"$prefix/.installed"
)

# python_environment NAME PACKAGE...: a virtual environment of Python 3.14 in $TOOLS/NAME.
python_environment() (
  local prefix=$TOOLS/$1 wanted=${*:2}
  conda_packages python314 python=3.14 pip && lock "pip-$1" || return
  [[ $(cat "$prefix/.installed" 2>/dev/null) == "$wanted" ]] && return
  echo "Installing $wanted" >&2
  "$TOOLS/python314/bin/python3" -m venv --clear --without-pip "$prefix" &&
    "$TOOLS/python314/bin/python3" -m pip --python "$prefix/bin/python" install --quiet \
      --disable-pip-version-check "${@:2}" && echo "$wanted" >"$prefix/.installed"
)

install_devtools() {
  npm_packages devtools chrome-devtools-frontend@1.0.1705227 esbuild@0.28.2
}

install_real_node() {
  local version
  for version in ${TENURE_FULL:+16 18 20 22 26}; do
    conda_packages "node$version" "nodejs=$version" || return
  done
  npm_packages node-programs jest@29.7.0 esbuild@0.28.2 && install_devtools &&
    install_real_terminal
}

# The libraries that workloads/leaks shows at fault, in the versions that had the fault.
install_leak_cases() {
  npm_packages leak-cases @react-router/node@7.17.0 ajv@8.17.1 debug@4.1.1 debug-fixed@npm:debug@4.3.4 \
    lru-cache@10.4.3 p-map@7.0.2 && install_real_jdk && install_real_dart && install_system_lua
}

install_containers() {
  debian_packages iproute2 procps util-linux && conda_packages node24 nodejs=24 && conda_packages jdk17 openjdk=17 &&
    conda_packages python314 python=3.14 pip && unshare --map-root-user --mount --pid --net --fork true
}

install_manual_examples() {
  conda_packages node24 nodejs=24 && install_real_jdk && install_real_dart && install_real_pprof &&
    conda_packages python314 python=3.14 pip
}

install_real_chromium() {
  { command -v chromium >/dev/null || debian_packages chromium; } && install_devtools
}

install_page_tools() {
  npm_packages page esbuild@0.28.2 playwright-core@1.66.1
}

install_real_browser() {
  { command -v chromium-headless-shell >/dev/null || debian_packages chromium-headless-shell; } &&
    install_page_tools && conda_packages jdk17 openjdk=17 && conda_packages python314 python=3.14 pip
}

install_real_bun() {
  npm_packages bun bun@1.5.0 && install_devtools
}

install_real_jdk() {
  local version
  for version in 17 ${TENURE_FULL:+8 21 25}; do
    conda_packages "jdk$version" "openjdk=$version" || return
  done
  debian_packages visualvm maven junit4 libsurefire-java libexec-maven-plugin-java libh2-java tomcat10-common
}

install_jdk_versions() {
  install_real_jdk
}

install_real_dart() {
  conda_packages dart dart-sdk=3.12
}

# The last three are the versions that workloads/python/leaks shows at fault.
install_real_python() {
  local minor
  for minor in 11 13 ${TENURE_FULL:+10 12}; do
    conda_packages "python3$minor" "python=3.$minor" pip || return
  done
  debian_packages python3 && python_environment python-programs flask==3.1.3 gunicorn==27.0.1 \
    guppy3==3.2.0 numpy==2.6.0 pytest==9.2.0 python-dateutil==2.7.0 pickledb==0.9.2 structlog==25.5.0 \
    adaptix==3.0.0b12 cherrypy==18.10.0
}

install_python_versions() {
  conda_packages python39 python=3.9 && conda_packages python314t python-freethreading=3.14 &&
    debian_packages "libpython$(/usr/bin/python3 -c 'import sys; print("3.%d" % sys.version_info[1])')-testsuite"
}

install_real_duckdb() {
  python_packages duckdb==2.0.1 && install_real_jdk
}

install_real_terminal() {
  command -v script >/dev/null || debian_packages bsdutils
}

install_real_mcp() {
  npm_packages mcp @modelcontextprotocol/sdk@1.32.3
}

install_real_pprof() {
  command -v go >/dev/null || debian_packages golang-go
}

install_awkward_shapes() {
  command -v python3 >/dev/null || debian_packages python3
}

install_system_lua() {
  debian_packages lua5.4 lua-check lua-dkjson lua-filesystem lua-lpeg lua-penlight
}

install_pkg_config() {
  command -v pkg-config >/dev/null || debian_packages pkgconf
}

install_valgrind() {
  command -v valgrind >/dev/null || debian_packages valgrind
}

install_packages() {
  python_packages wheel==0.45.1 && conda_packages node24 nodejs=24 &&
    conda_packages jdk17 openjdk=17 && install_real_dart
}

# The oldest that a release runs on, in $TOOLS/glibc/*/sysroot.
install_glibc() {
  conda_packages glibc "sysroot_linux-$(uname -m | sed s/x86_64/64/)=2.28"
}

# The version that a program needs, with the libraries that it carries. We never claim less than 2.28.
needed_glibc() {
  { echo GLIBC_2.28 && LC_ALL=C grep -aoE 'GLIBC_2\.[0-9]+' "$1"; } | cut -d _ -f 2 | sort -V | tail -n 1
}

install_release_build() {
  install_packages && install_glibc
}

install_real_archivers() {
  debian_packages bzip2 xz-utils zip
}

# The tests build it, so that a fault in the binding is a failure and not a skipped suite.
install_mmtk() {
  cargo fetch --quiet --locked --manifest-path examples/mmtk/Cargo.toml
}
