# The flags that all of the project's own targets are built with.

if(CMAKE_C_BYTE_ORDER STREQUAL "BIG_ENDIAN")
  message(FATAL_ERROR "Meshwright needs a little-endian machine")
endif()

function(meshwright_configure target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11
    C_EXTENSIONS OFF
    CXX_STANDARD 17
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  # Strict C11 hides what is beyond the standard. With MinGW, the first also selects C99's printf.
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE $<$<BOOL:${APPLE}>:_DARWIN_C_SOURCE>)

  # A fused multiply-add rounds differently, and results must not depend on the processor.
  target_compile_options(${target} PRIVATE
    -ffp-contract=off -fno-math-errno
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wdouble-promotion -Wformat=2 -Wundef -Wvla
    $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes -Wmissing-prototypes>
    $<$<BOOL:${MESHWRIGHT_WERROR}>:-Werror>)

  if(CMAKE_C_COMPILER_ID MATCHES Clang)
    # Constants are enums here, and recent versions warn of arithmetic between one and a double.
    target_compile_options(${target} PRIVATE -Wno-enum-float-conversion)
  endif()
  if(MINGW)
    # Its isfinite and isnan have a branch for float, which warns though it is not taken.
    target_compile_options(${target} PRIVATE -Wno-float-conversion)
  endif()

  if(MESHWRIGHT_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${MESHWRIGHT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${MESHWRIGHT_SANITIZE})
  endif()
endfunction()
