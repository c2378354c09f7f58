# The viewer's HTTP server, for the packages whose program has one.
include(ExternalProject)
set(parts shared https doc examples curl bauth dauth postprocessor httpupgrade)
list(TRANSFORM parts PREPEND --disable-)
ExternalProject_Add(libmicrohttpd SOURCE_DIR ${sources}/libmicrohttpd
  CONFIGURE_COMMAND <SOURCE_DIR>/configure --host=${MESHWRIGHT_HOST} --prefix=${CMAKE_INSTALL_PREFIX}
    --cache-file=$ENV{MESHWRIGHT_CACHE}/libraries/${MESHWRIGHT_HOST}.probes
    ${parts} CC=${CMAKE_C_COMPILER} CFLAGS=-O2 AR=${CMAKE_AR} RANLIB=${CMAKE_RANLIB}
  BUILD_COMMAND make -C src/microhttpd install-libLTLIBRARIES
  INSTALL_COMMAND make -C src/include install-includeHEADERS)
install_notice(libmicrohttpd COPYING)
