# shellcheck shell=bash

# The compiler's own libraries are linked in as well.
runtime_notices() {
  local package
  for package in mingw-w64-common gcc-mingw-w64-base; do
    echo "==== The runtime of $package $(dpkg-query -W -f '${Version}' $package), from Debian ===="
    echo
    cat "/usr/share/doc/$package/copyright"
  done
}
