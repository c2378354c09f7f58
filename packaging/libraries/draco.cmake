# Draco's codec, without its file readers, tools and tests. As a few large units it compiles in a
# third of the time.
set(draco ${sources}/draco/src/draco)
set(folders attributes compression core mesh metadata point_cloud)
list(TRANSFORM folders REPLACE ".+" "${draco}/\\0/*.cc")
file(GLOB_RECURSE files ${folders})
list(FILTER files EXCLUDE REGEX "_test(_utils)?\\.cc$")
add_library(draco STATIC ${files})
set_target_properties(draco PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 24)
target_include_directories(draco PRIVATE ${draco}/..)
target_compile_options(draco PRIVATE -include cstdint)

set(features
  MESH_COMPRESSION POINT_CLOUD_COMPRESSION NORMAL_ENCODING STANDARD_EDGEBREAKER
  PREDICTIVE_EDGEBREAKER BACKWARDS_COMPATIBILITY ATTRIBUTE_INDICES_DEDUPLICATION
  ATTRIBUTE_VALUES_DEDUPLICATION)
list(TRANSFORM features REPLACE ".+" "#define DRACO_\\0_SUPPORTED\n")
file(WRITE ${generated}/draco/draco_features.h ${features})

install(TARGETS draco DESTINATION lib)
install(DIRECTORY ${draco} ${generated}/draco DESTINATION include FILES_MATCHING PATTERN *.h)
install_notice(draco LICENSE)
