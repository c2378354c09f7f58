# shellcheck shell=bash
# For common.sh on macOS: Homebrew's forms of the Debian packages. This must run in bash 3.2.

homebrew=$(brew --prefix)
export CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$homebrew
# Apple's make tells times apart only to the second.
export PATH=$homebrew/opt/make/libexec/gnubin:$PATH

# Prints the formula that stands for a Debian package, if one is needed.
formula_for() {
  case $1 in
    # macOS has these, with the Command Line Tools that Homebrew installs.
    gcc | g++ | libc6-dev | libexpat1-dev | locales | man-db | git) ;;
    # There is no formula, so cmake/Fetch.cmake fetches their sources.
    libmeshoptimizer-dev | libstb-dev) ;;
    ninja-build) echo ninja ;;
    nodejs | npm) echo node ;;
    libdraco-dev) echo draco ;;
    libturbojpeg0-dev | libjpeg-dev | libjpeg-turbo-progs) echo jpeg-turbo ;;
    libwebp-dev) echo webp ;;
    libzstd-dev) echo zstd ;;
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
  [[ ${#missing[@]} -gt 0 ]] || return 0
  say "Installing missing formulae: ${missing[*]}"
  brew install --formula "${missing[@]}" >&2 </dev/null
}
