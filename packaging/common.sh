# shellcheck shell=bash
# What the packages' scripts share: the cross compilers, and the libraries built with them. A TARGET
# is the name of a file in toolchains/. All is kept in a cache outside the checkout.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

export MESHWRIGHT_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/meshwright-packages
# shellcheck disable=SC2034
version=$(sed -n 's/^#define MW_VERSION "\(.*\)"$/\1/p' "$root/include/meshwright/base.h")

# Debian's source packages. Each is built by libraries/CMakeLists.txt.
source_packages=(draco meshoptimizer libdeflate expat zlib libspng libjpeg-turbo libwebp libstb
  tiff libzstd lz4 suitesparse utf8proc libmicrohttpd)

# once FOLDER COMMAND... runs a command that fills a folder, unless that has been done.
once() {
  local folder=$1
  shift
  mkdir -p "$(dirname "$folder")"
  (
    flock 9
    [[ ! -e $folder/.done ]] || exit 0
    rm -rf "$folder"
    "$@"
    touch "$folder/.done"
  ) 9>"$folder.lock"
}

install_conda_packages() {
  command -v micromamba >/dev/null || fail "This needs micromamba, to install from conda-forge."
  say "Installing from conda-forge: ${*:2}"
  quietly micromamba create --yes --override-channels --channel conda-forge --prefix "$@"
}

# need_conda_packages NAME PACKAGE... installs them in $MESHWRIGHT_CACHE/tools/NAME.
need_conda_packages() {
  local folder=$MESHWRIGHT_CACHE/tools/$1
  [[ $(cat "$folder/.packages" 2>/dev/null) == "${*:2}" ]] || rm -f "$folder/.done"
  once "$folder" install_conda_packages "$folder" "${@:2}"
  echo "${*:2}" >"$folder/.packages"
}

# The binaryen that comes with it is too old for -O2.
need_emscripten() {
  local tools=$MESHWRIGHT_CACHE/tools
  need_conda_packages emscripten emscripten=4.0.9
  need_conda_packages binaryen binaryen=121
  export EM_CONFIG=$root/packaging/toolchains/emscripten.py
  export EMSDK_PYTHON=$tools/emscripten/bin/python
  export PATH=$PATH:$tools/emscripten/lib/emscripten-4.0.9
}

# need_compiler TARGET
need_compiler() {
  need_packages gcc make cmake ninja-build nasm
  case $1 in
    wasm) need_emscripten ;;
    windows) need_packages g++-mingw-w64-x86-64-posix ;;
    *) need_conda_packages zig zig=0.15.2 ;;
  esac
}

# apt-get or apt-cache, with lists of source packages that are made from the machine's own.
apt_for_sources() {
  local lists=$MESHWRIGHT_CACHE/apt
  "$1" -o Dir::Etc::SourceList="$lists/sources.list" -o Dir::Etc::SourceParts=/dev/null \
    -o Dir::State::Lists="$lists/lists" -o Dir::Cache="$lists" "${@:2}"
}

list_sources() {
  local lists=$MESHWRIGHT_CACHE/apt
  mkdir -p "$lists/lists/partial"
  as_root apt-get update -qq >&2
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' |
    sort -u >"$lists/sources.list"
  quietly apt_for_sources apt-get update
}

# The names that apt knows a package's sources by, newest first. The release comes last: where an
# update repeats its version, that version means the update's files.
source_candidates() {
  apt_for_sources apt-cache showsrc --only-source "$1" | sed -n "s/^Version: /$1=/p" |
    sort --reverse --unique --version-sort
  sed -n "s|^VERSION_CODENAME=|$1/|p" /etc/os-release
}

# download_source PACKAGE takes the newest version that the mirror has the files of.
download_source() {
  local folder=$MESHWRIGHT_CACHE/sources/$1 candidate
  once "$MESHWRIGHT_CACHE/apt" list_sources
  make_scratch
  cd "$scratch" || return
  for candidate in $(source_candidates "$1"); do
    rm -f ./*
    if apt_for_sources apt-get source --download-only --only-source "$candidate" &>/dev/null; then
      quietly dpkg-source --extract --no-copy ./*.dsc "$folder"
      dpkg-parsechangelog -l "$folder/debian/changelog" -S Version >"$folder/.version"
      return
    fi
  done
  fail "Debian's source of $1 could not be downloaded."
}

need_sources() {
  local package
  need_packages dpkg-dev
  for package in "${source_packages[@]}"; do
    once "$MESHWRIGHT_CACHE/sources/$package" download_source "$package"
  done
}

# build_libraries TARGET PREFIX
build_libraries() {
  say "Building the libraries for $1, which takes some minutes once"
  need_sources
  # Always in one place, so that the compiler's cache knows the libraries that have not changed.
  local folder=$MESHWRIGHT_CACHE/libraries/$1.build
  rm -rf "$folder"
  quietly cmake -S "$root/packaging/libraries" -B "$folder" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    --toolchain "$root/packaging/toolchains/$1.cmake" --install-prefix "$2"
  quietly cmake --build "$folder" --parallel "$(getconf _NPROCESSORS_ONLN)" --target install
  rm -r "$folder"
}

# need_libraries TARGET sets $libraries to the prefix that has them, as static archives.
need_libraries() {
  local recipe
  recipe=$(cat "$root"/packaging/libraries/* "$root/packaging/toolchains/$1.cmake" | cksum)
  libraries=$MESHWRIGHT_CACHE/libraries/$1-${recipe%% *}
  need_compiler "$1"
  use_compiler_cache
  once "$libraries" build_libraries "$1" "$libraries"
}

# cross_build TARGET CMAKE_TARGET [CMAKE_OPTION...] builds in build-TARGET.
cross_build() {
  need_libraries "$1"
  build "build-$1" "$2" --toolchain "$root/packaging/toolchains/$1.cmake" \
    -U 'MESHWRIGHT_*_LIBRARY' -U 'MESHWRIGHT_*_INCLUDE' \
    -DCMAKE_FIND_ROOT_PATH="$libraries" -DCMAKE_PREFIX_PATH=/ -DMESHWRIGHT_WERROR=ON "${@:3}"
}

# Prints the version and the licence of each library in $libraries.
library_notices() {
  cat "$libraries"/share/notices/*.txt
}
