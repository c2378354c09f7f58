# Zig's Clang, for the platform `zig_target`: it brings the headers and stubs of macOS and of old
# glibc. CMake and configure scripts want each tool as one word, so they get small scripts.
set(tools $ENV{MESHWRIGHT_CACHE}/tools/zig)

function(wrap_zig variable name arguments)
  set(script ${tools}/${zig_target}/${name})
  if(NOT EXISTS ${script})
    file(WRITE ${script} "#!/bin/sh\nexec '${tools}/bin/zig' ${arguments} \"$@\"\n")
    file(CHMOD ${script} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  endif()
  set(${variable} ${script} CACHE FILEPATH "")
endfunction()

# Unlike Clang, Zig adds debug information and, without -O, a sanitizer.
set(defaults "-target ${zig_target} -g0 -fno-sanitize=undefined")
wrap_zig(CMAKE_C_COMPILER clang "cc ${defaults}")
wrap_zig(CMAKE_CXX_COMPILER clang++ "c++ ${defaults}")
wrap_zig(CMAKE_AR ar ar)
wrap_zig(CMAKE_RANLIB ranlib ranlib)

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
