set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(MESHWRIGHT_HOST aarch64-apple-darwin)
set(zig_target aarch64-macos.11.0)
set(CMAKE_INSTALL_NAME_TOOL true) # nothing that is built here needs it
include(${CMAKE_CURRENT_LIST_DIR}/zig.cmake)

# Zig's linker takes no list of exports, so all else must be hidden when it is compiled.
set(MESHWRIGHT_LINKER_LACKS_EXPORT_LIST ON)
set(CMAKE_C_FLAGS_INIT -DWEBP_EXTERN=extern)

# Otherwise zlib takes this for the Mac OS of the 1990s, which had no fdopen.
string(APPEND CMAKE_C_FLAGS_INIT " -Dfdopen=fdopen")
