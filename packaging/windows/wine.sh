# shellcheck shell=bash
# Running Windows programs under Wine. Source packaging/common.sh first.

# Sets $wine. Its server stays for a while, since a start without one takes seconds.
need_wine() {
  # The preloader reserves Windows's fixed addresses, where Linux may otherwise put the heap.
  need_packages wine64 wine64-preloader
  wine=/usr/lib/wine/wine64
  export WINEPREFIX=$MESHWRIGHT_CACHE/wine WINEDEBUG=-all,err+virtual
  export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe=' # nothing that waits
  export LC_ALL=C.UTF-8 # the encoding in which Wine reads names and arguments
  once "$WINEPREFIX" make_wine_prefix
  /usr/lib/wine/wineserver64 -p600 &>/dev/null </dev/null || true # it fails if there is one
  quietly_apart "$wine" cmd /c exit
}

# Wine's services outlive the program that starts them, and would keep a pipe or a lock open.
quietly_apart() {
  "$@" &>/dev/null </dev/null 9>&-
}

make_wine_prefix() {
  quietly_apart "$wine" wineboot --init
  /usr/lib/wine/wineserver64 --wait
}
