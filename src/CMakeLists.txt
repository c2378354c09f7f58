file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
set(libraries Threads::Threads m)

# Distributions differ in which CMake packages they ship for the codecs, so look for the files.
macro(meshwright_use_library name header)
  find_path(MESHWRIGHT_${name}_INCLUDE ${header})
  find_library(MESHWRIGHT_${name}_LIBRARY ${name})
  if(NOT MESHWRIGHT_${name}_INCLUDE OR NOT MESHWRIGHT_${name}_LIBRARY)
    message(FATAL_ERROR "lib${name} was not found: install it, or turn its option off")
  endif()
  list(APPEND include_folders ${MESHWRIGHT_${name}_INCLUDE})
  list(APPEND libraries ${MESHWRIGHT_${name}_LIBRARY})
endmacro()

if(MESHWRIGHT_DRACO)
  meshwright_use_library(draco draco/compression/decode.h)
  list(FILTER sources EXCLUDE REGEX "draco_absent\\.c$")
  list(APPEND sources formats/gltf/codecs/draco.cpp formats/gltf/codecs/draco_encode.cpp)
endif()
if(MESHWRIGHT_MESHOPT)
  meshwright_use_library(meshoptimizer meshoptimizer.h)
endif()
if(MESHWRIGHT_DEFLATE)
  meshwright_use_library(deflate libdeflate.h)
endif()
if(MESHWRIGHT_XML)
  meshwright_use_library(expat expat.h)
endif()
if(MESHWRIGHT_IMAGES)
  meshwright_use_library(spng spng.h)
  meshwright_use_library(turbojpeg turbojpeg.h)
  meshwright_use_library(webp webp/encode.h)
  meshwright_use_library(stb stb/stb_image.h)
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
target_compile_options(meshwright_objects PRIVATE -fno-semantic-interposition)
target_include_directories(meshwright_objects PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_include_directories(meshwright_objects SYSTEM PRIVATE ${include_folders})
target_compile_definitions(meshwright_objects PRIVATE
  MWI_WITH_AMD=$<BOOL:${MESHWRIGHT_AMD}>
  MWI_WITH_DEFLATE=$<BOOL:${MESHWRIGHT_DEFLATE}>
  MWI_WITH_XML=$<BOOL:${MESHWRIGHT_XML}>
  MWI_WITH_IMAGES=$<BOOL:${MESHWRIGHT_IMAGES}>
  MWI_WITH_DRACO=$<BOOL:${MESHWRIGHT_DRACO}>
  MWI_WITH_MESHOPT=$<BOOL:${MESHWRIGHT_MESHOPT}>)

foreach(kind static shared)
  string(TOUPPER ${kind} keyword)
  add_library(meshwright_${kind} ${keyword} $<TARGET_OBJECTS:meshwright_objects>)
  add_library(meshwright::${kind} ALIAS meshwright_${kind})
  meshwright_configure(meshwright_${kind})
  set_target_properties(meshwright_${kind} PROPERTIES OUTPUT_NAME meshwright)
  target_include_directories(meshwright_${kind} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(meshwright_${kind} PRIVATE ${libraries})
endforeach()

set_target_properties(meshwright_shared PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})
