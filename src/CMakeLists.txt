file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
meshwright_choose_platform(sources)

# A parent project may have variables of these names.
set(include_folders "")
set(libraries "")
set(library_names "")
set(runtime m)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# Distributions differ in which CMake packages they ship for the codecs, so look for the files.
macro(meshwright_use_library name header)
  find_path(MESHWRIGHT_${name}_INCLUDE ${header})
  find_library(MESHWRIGHT_${name}_LIBRARY ${name})
  if(NOT MESHWRIGHT_${name}_INCLUDE OR NOT MESHWRIGHT_${name}_LIBRARY)
    message(FATAL_ERROR "lib${name} was not found: install it, or turn its option off")
  endif()
  list(APPEND include_folders ${MESHWRIGHT_${name}_INCLUDE})
  list(APPEND libraries ${MESHWRIGHT_${name}_LIBRARY})
  list(APPEND library_names ${name})
endmacro()

if(NOT WIN32)
  find_package(Iconv REQUIRED)
  if(NOT Iconv_IS_BUILT_IN)
    meshwright_use_library(iconv iconv.h)
  endif()
endif()
if(MESHWRIGHT_UNICODE)
  meshwright_use_library(utf8proc utf8proc.h)
endif()
if(MESHWRIGHT_DRACO)
  meshwright_use_library(draco draco/compression/decode.h)
  list(FILTER sources EXCLUDE REGEX "draco_absent\\.c$")
  list(APPEND sources formats/gltf/codecs/draco.cpp formats/gltf/codecs/draco_encode.cpp)
endif()
if(MESHWRIGHT_MESHOPT)
  meshwright_use_library(meshoptimizer meshoptimizer.h)
  list(APPEND sources optimize/geometry/vertex_cache.cpp)
endif()
if(MESHWRIGHT_DRACO OR MESHWRIGHT_MESHOPT)
  # What the C++ compiler would link and the C compiler would not, for projects that have only C.
  set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(FILTER cxx_runtime INCLUDE REGEX "^(std)?c\\+\\+")
  list(PREPEND runtime ${cxx_runtime})
endif()
if(MESHWRIGHT_DEFLATE)
  meshwright_use_library(deflate libdeflate.h)
endif()
if(MESHWRIGHT_XML)
  meshwright_use_library(expat expat.h)
endif()
if(MESHWRIGHT_LZ4)
  meshwright_use_library(lz4 lz4.h)
endif()
if(MESHWRIGHT_ZIP)
  meshwright_use_library(minizip minizip/unzip.h)
endif()
if(MESHWRIGHT_IMAGES)
  meshwright_use_library(tiff tiffio.h)
  meshwright_use_library(spng spng.h)
  meshwright_use_library(turbojpeg turbojpeg.h)
  meshwright_use_library(jpeg jpeglib.h)
  meshwright_use_library(webp webp/encode.h)
  meshwright_use_library(zstd zstd.h)
  if(MESHWRIGHT_STB)
    meshwright_use_library(stb stb/stb_image.h)
  endif()
endif()
# An archive does not bring what it needs itself.
if(MESHWRIGHT_ZIP OR MESHWRIGHT_spng_LIBRARY MATCHES "\\.a$")
  meshwright_use_library(z zlib.h)
endif()
if(MESHWRIGHT_AMD)
  meshwright_use_library(amd suitesparse/amd.h)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  set_source_files_properties(mesh/kernels_avx2.c physics/solver/kernels_avx2.c
    PROPERTIES COMPILE_OPTIONS -mavx2)
else()
  list(FILTER sources EXCLUDE REGEX "_avx2\\.c$")
endif()

add_library(meshwright_objects OBJECT ${sources})
meshwright_configure(meshwright_objects)
set_target_properties(meshwright_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
if(NOT APPLE AND NOT EMSCRIPTEN)
  target_compile_options(meshwright_objects PRIVATE -fno-semantic-interposition)
endif()
if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  # GCC spills AVX2 vectors with moves that need 32-byte alignment, and the stack has only 16.
  target_compile_options(meshwright_objects PRIVATE -Wa,-muse-unaligned-vector-move)
endif()
target_include_directories(meshwright_objects PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_include_directories(meshwright_objects SYSTEM PRIVATE ${include_folders})
target_compile_definitions(meshwright_objects PRIVATE
  MWI_WITH_AMD=$<BOOL:${MESHWRIGHT_AMD}>
  MWI_WITH_DEFLATE=$<BOOL:${MESHWRIGHT_DEFLATE}>
  MWI_WITH_XML=$<BOOL:${MESHWRIGHT_XML}>
  MWI_WITH_LZ4=$<BOOL:${MESHWRIGHT_LZ4}>
  MWI_WITH_ZIP=$<BOOL:${MESHWRIGHT_ZIP}>
  MWI_WITH_IMAGES=$<BOOL:${MESHWRIGHT_IMAGES}>
  MWI_WITH_DRACO=$<BOOL:${MESHWRIGHT_DRACO}>
  MWI_WITH_MESHOPT=$<BOOL:${MESHWRIGHT_MESHOPT}>)

set_source_files_properties(image/decode.c PROPERTIES
  COMPILE_DEFINITIONS MWI_WITH_STB=$<BOOL:${MESHWRIGHT_STB}>)
set_source_files_properties(base/names.c PROPERTIES
  COMPILE_DEFINITIONS MWI_WITH_UNICODE=$<BOOL:${MESHWRIGHT_UNICODE}>)

# Otherwise these two headers declare their functions as a DLL's.
if(WIN32)
  set_property(SOURCE base/names.c APPEND PROPERTY COMPILE_DEFINITIONS UTF8PROC_STATIC)
  set_property(SOURCE image/decode.c image/encode.c APPEND PROPERTY COMPILE_DEFINITIONS SPNG_STATIC)
endif()

foreach(kind static shared)
  string(TOUPPER ${kind} keyword)
  add_library(meshwright_${kind} ${keyword} $<TARGET_OBJECTS:meshwright_objects>)
  add_library(meshwright::${kind} ALIAS meshwright_${kind})
  meshwright_configure(meshwright_${kind})
  set_target_properties(meshwright_${kind} PROPERTIES OUTPUT_NAME meshwright EXPORT_NAME ${kind})
  target_include_directories(meshwright_${kind} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  # The installed package finds these again, by their names.
  foreach(library ${libraries} ${runtime} Threads::Threads)
    target_link_libraries(meshwright_${kind} PRIVATE $<BUILD_INTERFACE:${library}>)
  endforeach()
endforeach()
set_target_properties(meshwright_static PROPERTIES
  MESHWRIGHT_LIBRARY_NAMES "${library_names}"
  MESHWRIGHT_RUNTIME "${runtime}")

if(BUILD_SHARED_LIBS)
  add_library(meshwright::meshwright ALIAS meshwright_shared)
else()
  add_library(meshwright::meshwright ALIAS meshwright_static)
endif()

set_target_properties(meshwright_shared PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})

# Hidden visibility does not reach the templates of the C++ library, or a codec's static archive.
if(APPLE)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.macos)
  if(NOT MESHWRIGHT_LINKER_LACKS_EXPORT_LIST)
    target_link_options(meshwright_shared PRIVATE LINKER:-exported_symbols_list,${exports})
  endif()
else()
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(meshwright_shared PRIVATE LINKER:--version-script=${exports})
endif()
set_target_properties(meshwright_shared PROPERTIES LINK_DEPENDS ${exports})

# The same objects go into the archive, where dllexport would make every program export them. So the
# version script chooses the DLL's exports. It needs no DLL but those of Windows.
if(MINGW)
  target_link_options(meshwright_shared PRIVATE -static LINKER:--export-all-symbols)
  set_target_properties(meshwright_shared PROPERTIES
    PREFIX ""
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
