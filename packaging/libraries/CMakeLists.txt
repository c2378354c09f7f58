# The libraries that the packages hold, as static archives, from Debian's sources. Their own build
# scripts would spend minutes on probing each cross compiler, so all but one are compiled here.
cmake_minimum_required(VERSION 3.21)
project(libraries C CXX)

set(sources $ENV{MESHWRIGHT_CACHE}/sources)
set(generated ${PROJECT_BINARY_DIR}/generated)
include_directories(${generated})
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_STANDARD 17)
# As Debian builds them. With no fused multiply-add, they give the same bytes on every processor.
set(flags "-O2 -DNDEBUG -ffp-contract=off -ffunction-sections -fdata-sections -w")
set(CMAKE_C_FLAGS_RELEASE ${flags})
set(CMAKE_CXX_FLAGS_RELEASE ${flags})

# install_notice(PACKAGE LICENCE...), with the licence's files in the package's source.
function(install_notice package)
  file(STRINGS ${sources}/${package}/.version version)
  set(notice ${PROJECT_BINARY_DIR}/${package}.txt)
  file(WRITE ${notice} "==== ${package} ${version}, from Debian's source package ====\n\n")
  foreach(name ${ARGN})
    file(READ ${sources}/${package}/${name} licence)
    file(APPEND ${notice} "${licence}\n")
  endforeach()
  install(FILES ${notice} DESTINATION share/notices)
endfunction()

# compile_library(NAME PACKAGE SOURCES GLOB... HEADERS FILE... [INTO FOLDER])
function(compile_library name package)
  cmake_parse_arguments(arg "" INTO "SOURCES;HEADERS" ${ARGN})
  list(TRANSFORM arg_SOURCES PREPEND ${sources}/${package}/)
  list(TRANSFORM arg_HEADERS PREPEND ${sources}/${package}/)
  file(GLOB files ${arg_SOURCES})
  add_library(${name} STATIC ${files})
  target_include_directories(${name} PRIVATE ${sources}/${package})
  install(TARGETS ${name} DESTINATION lib)
  install(FILES ${arg_HEADERS} DESTINATION include/${arg_INTO})
endfunction()

include(draco.cmake)

compile_library(meshoptimizer meshoptimizer SOURCES src/*.cpp HEADERS src/meshoptimizer.h)
install_notice(meshoptimizer LICENSE.md)

compile_library(deflate libdeflate SOURCES lib/*.c lib/*/*.c HEADERS libdeflate.h)
install_notice(libdeflate COPYING)

compile_library(z zlib SOURCES adler32.c compress.c crc32.c deflate.c inf*.c trees.c zutil.c
  HEADERS zlib.h zconf.h)
compile_library(minizip zlib SOURCES contrib/minizip/ioapi.c contrib/minizip/unzip.c
  contrib/minizip/zip.c INTO minizip
  HEADERS contrib/minizip/ioapi.h contrib/minizip/unzip.h contrib/minizip/zip.h)
target_compile_definitions(minizip PRIVATE NOCRYPT NOUNCRYPT IOAPI_NO_64)
install_notice(zlib LICENSE contrib/minizip/MiniZip64_info.txt)

compile_library(lz4 lz4 SOURCES lib/lz4.c HEADERS lib/lz4.h)
target_compile_definitions(lz4 PRIVATE LZ4LIB_VISIBILITY=)
install_notice(lz4 lib/LICENSE)

compile_library(spng libspng SOURCES spng/spng.c HEADERS spng/spng.h)
target_include_directories(spng PRIVATE ${sources}/zlib)
target_compile_definitions(spng PRIVATE SPNG_STATIC)
install_notice(libspng LICENSE)

compile_library(webp libwebp SOURCES src/dec/*.c src/dsp/*.c src/enc/*.c src/utils/*.c sharpyuv/*.c
  HEADERS src/webp/decode.h src/webp/encode.h src/webp/types.h INTO webp)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # It asks the processor before it calls these.
  file(GLOB sse41_files ${sources}/libwebp/src/dsp/*_sse41.c)
  set_source_files_properties(${sse41_files} PROPERTIES COMPILE_OPTIONS -msse4.1)
  target_compile_definitions(webp PRIVATE WEBP_HAVE_SSE41)
elseif(EMSCRIPTEN)
  target_compile_options(webp PRIVATE -msse2 -DEMSCRIPTEN)
endif()
install_notice(libwebp COPYING PATENTS)

compile_library(stb libstb SOURCES stb_image.h HEADERS stb_image.h INTO stb)
set_source_files_properties(${sources}/libstb/stb_image.h PROPERTIES LANGUAGE C)
target_compile_definitions(stb PRIVATE STB_IMAGE_IMPLEMENTATION STBI_NO_STDIO)
target_compile_options(stb PRIVATE -fwrapv)
install_notice(libstb LICENSE)

compile_library(zstd libzstd SOURCES lib/common/*.c lib/compress/*.c lib/decompress/*.c
  HEADERS lib/zstd.h lib/zstd_errors.h)
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM ZSTD_TRACE=0 ZSTDLIB_VISIBLE=
  ZSTDERRORLIB_VISIBLE= DYNAMIC_BMI2=0)
install_notice(libzstd LICENSE)

compile_library(amd suitesparse SOURCES AMD/Source/amd_2.c AMD/Source/amd_post*.c
  HEADERS AMD/Include/amd.h SuiteSparse_config/SuiteSparse_config.h INTO suitesparse)
target_include_directories(amd PRIVATE
  ${sources}/suitesparse/AMD/Include ${sources}/suitesparse/SuiteSparse_config)
install_notice(suitesparse AMD/Doc/License.txt)

compile_library(utf8proc utf8proc SOURCES utf8proc.c HEADERS utf8proc.h)
target_compile_definitions(utf8proc PRIVATE UTF8PROC_STATIC)
install_notice(utf8proc LICENSE.md)

compile_library(expat expat SOURCES expat/lib/xmlparse.c expat/lib/xmlrole.c expat/lib/xmltok.c
  HEADERS expat/lib/expat.h expat/lib/expat_external.h)
file(WRITE ${generated}/expat_config.h "")
target_compile_definitions(expat PRIVATE XML_STATIC XML_DTD=1 XML_NS=1 XML_GE=1
  XML_CONTEXT_BYTES=1024 BYTEORDER=1234)
# What salts its hash tables. On Windows it knows.
if(APPLE)
  target_compile_definitions(expat PRIVATE HAVE_ARC4RANDOM_BUF)
elseif(EMSCRIPTEN)
  target_compile_definitions(expat PRIVATE XML_POOR_ENTROPY)
elseif(NOT WIN32)
  target_compile_definitions(expat PRIVATE HAVE_GETRANDOM)
endif()
install_notice(expat expat/COPYING)

include(jpeg.cmake)
include(tiff.cmake)

if(NOT EMSCRIPTEN)
  include(microhttpd.cmake)
endif()
