# shellcheck shell=bash
# For common.sh on macOS: Homebrew's forms of the Debian packages. This must run in bash 3.2.

homebrew=$(brew --prefix)
conda_prefix=$HOME/Library/Caches/meshwright/conda
export CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$homebrew:$conda_prefix
# Apple's make tells times apart only to the second.
export PATH=$homebrew/opt/make/libexec/gnubin:$PATH

# Prints the formula that stands for a Debian package, if one is needed.
formula_for() {
  case $1 in
    # macOS has these, with the Command Line Tools that Homebrew installs.
    gcc | g++ | libc6-dev | libexpat1-dev | zlib1g-dev | locales | man-db | git | python3) ;;
    # There are no formulae. The first comes from conda-forge, and the second is left out.
    libmeshoptimizer-dev) echo micromamba ;;
    libstb-dev) ;;
    ninja-build) echo ninja ;;
    nodejs | npm) echo node ;;
    libdraco-dev) echo draco ;;
    libturbojpeg0-dev | libjpeg-dev | libjpeg-turbo-progs) echo jpeg-turbo ;;
    libwebp-dev) echo webp ;;
    libzstd-dev) echo zstd ;;
    liblz4-dev) echo lz4 ;;
    libminizip-dev) echo minizip ;;
    libsuitesparse-dev) echo suite-sparse ;;
    libutf8proc-dev) echo utf8proc ;;
    libcmocka-dev) echo cmocka ;;
    assimp-utils) echo assimp ;;
    *) echo "${1%-dev}" ;;
  esac
}

# The tests find it through MESHWRIGHT_BROWSER.
need_chrome() {
  local chrome="/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
  [[ -z ${MESHWRIGHT_BROWSER:-} ]] || return 0
  if [[ ! -x $chrome ]]; then
    say "Installing Google Chrome. To test with another Chromium, set MESHWRIGHT_BROWSER."
    brew install --cask google-chrome >&2
  fi
  export MESHWRIGHT_BROWSER=$chrome
}

need_meshoptimizer() {
  [[ ! -e $conda_prefix/include/meshoptimizer.h ]] || return 0
  say "Installing meshoptimizer from conda-forge, in $conda_prefix"
  quietly micromamba create --prefix "$conda_prefix" --yes --no-deps --override-channels \
    --channel conda-forge meshoptimizer
}

# Looks for each formula's folder, since `brew list` would add a second to every run.
need_formulae() {
  local package formula missing=()
  for package; do
    if [[ $package == chromium ]]; then
      need_chrome
      continue
    fi
    formula=$(formula_for "$package")
    if [[ -n $formula && ! -d $homebrew/opt/$formula && " ${missing[*]:-} " != *" $formula "* ]]; then
      missing+=("$formula")
    fi
  done
  if [[ ${#missing[@]} -gt 0 ]]; then
    say "Installing missing formulae: ${missing[*]}"
    brew install --formula "${missing[@]}" >&2 </dev/null
  fi
  [[ " $* " != *" libmeshoptimizer-dev "* ]] || need_meshoptimizer
}
