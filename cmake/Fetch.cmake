# meshoptimizer and stb_image from their own repositories, for systems that have no package of them.
# They are compiled into the library, so an installed copy needs neither.

include(FetchContent)

# Sets `folder` to the sources. Their own CMake files are not read.
function(meshwright_fetch name repository commit)
  set(folder ${PROJECT_BINARY_DIR}/fetched/${name})
  FetchContent_Declare(meshwright_${name} GIT_REPOSITORY ${repository} GIT_TAG ${commit}
    SOURCE_DIR ${folder} SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(meshwright_${name})
  set(folder ${folder} PARENT_SCOPE)
endfunction()

# Adds the files to `sources`, and the headers' folder to `include_folders`.
macro(meshwright_use_fetched headers)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "-w;-fwrapv")
  list(APPEND sources ${ARGN})
  list(APPEND include_folders ${headers})
endmacro()

# Version 0.18, as in the packages, so that the same bytes are written.
macro(meshwright_fetch_meshoptimizer)
  meshwright_fetch(meshoptimizer https://github.com/zeux/meshoptimizer.git
    e62c41e47cfdaf014c1e2a98dfeb571dd60c271f)
  file(GLOB fetched_sources ${folder}/src/*.cpp)
  set(MESHWRIGHT_meshoptimizer_INCLUDE ${folder}/src PARENT_SCOPE) # for the tests
  meshwright_use_fetched(${folder}/src ${fetched_sources})
endmacro()

# Version 2.30.
macro(meshwright_fetch_stb)
  meshwright_fetch(stb https://github.com/nothings/stb.git 013ac3beddff3dbffafd5177e7972067cd2b5083)
  file(CONFIGURE OUTPUT ${folder}_image.c CONTENT
    "#define STB_IMAGE_IMPLEMENTATION\n#define STBI_NO_STDIO\n#include <stb/stb_image.h>\n")
  meshwright_use_fetched(${PROJECT_BINARY_DIR}/fetched ${folder}_image.c)
endmacro()
