# The server of `meshwright view`, and its page, which is bundled from viewer/ and built in.

find_path(MESHWRIGHT_microhttpd_INCLUDE microhttpd.h)
find_library(MESHWRIGHT_microhttpd_LIBRARY microhttpd)
find_program(MESHWRIGHT_NODE node)
find_program(MESHWRIGHT_NPM npm)
if(NOT MESHWRIGHT_microhttpd_INCLUDE OR NOT MESHWRIGHT_microhttpd_LIBRARY OR NOT MESHWRIGHT_NODE
   OR NOT MESHWRIGHT_NPM)
  message(FATAL_ERROR
    "The viewer needs libmicrohttpd, node and npm: install them, or turn MESHWRIGHT_VIEWER off")
endif()

set(viewer ${PROJECT_SOURCE_DIR}/viewer)
set(page ${CMAKE_CURRENT_BINARY_DIR}/page)
file(GLOB server_sources CONFIGURE_DEPENDS view/*.c)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${viewer}/src/*)

add_custom_command(OUTPUT ${page}.c ${page}-licences.txt
  COMMAND ${CMAKE_COMMAND} -DVIEWER=${viewer} -DPAGE=${page} -DNODE=${MESHWRIGHT_NODE}
    -DNPM=${MESHWRIGHT_NPM} -P ${CMAKE_CURRENT_LIST_DIR}/Page.cmake
  DEPENDS ${page_sources} ${viewer}/build.mjs ${viewer}/package-lock.json
    ${PROJECT_SOURCE_DIR}/src/render/studio.def
    ${CMAKE_CURRENT_LIST_DIR}/Page.cmake
  COMMENT "Bundling the viewer's page"
  VERBATIM)

set_target_properties(meshwright PROPERTIES MESHWRIGHT_VIEWER_LICENCES ${page}-licences.txt)
target_sources(meshwright PRIVATE ${server_sources} ${page}.c)
target_include_directories(meshwright SYSTEM PRIVATE ${MESHWRIGHT_microhttpd_INCLUDE})

if(MESHWRIGHT_microhttpd_LIBRARY MATCHES "microhttpd\\.a$" OR APPLE)
  target_link_libraries(meshwright PRIVATE ${MESHWRIGHT_microhttpd_LIBRARY}
    $<$<BOOL:${WIN32}>:ws2_32>)
else()
  # The program loads libmicrohttpd when `view` starts, by its soname.
  get_filename_component(http_library ${MESHWRIGHT_microhttpd_LIBRARY} REALPATH)
  get_filename_component(http_library ${http_library} NAME)
  string(REGEX REPLACE "(\\.so\\.[0-9]+).*" "\\1" http_library ${http_library})
  set_source_files_properties(view/http.c PROPERTIES
    COMPILE_DEFINITIONS CLI_HTTP_LIBRARY="${http_library}")
  set_target_properties(meshwright PROPERTIES MESHWRIGHT_HTTP_LIBRARY ${http_library})
endif()
