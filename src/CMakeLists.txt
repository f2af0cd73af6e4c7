add_custom_target(check-includes VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake)

edgepipe_library(edgepipe_base FOLDER base
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE spdlog::spdlog PkgConfig::glib PkgConfig::yaml)

set(version_file ${CMAKE_CURRENT_BINARY_DIR}/generated/version.cpp)
add_custom_target(write-version BYPRODUCTS ${version_file} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
          -DOUTPUT=${version_file} -P ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake)
edgepipe_library(edgepipe_version SOURCES ${version_file})

set(other_back_end "/cuda_|/nvdec")
if(EDGEPIPE_WITH_CUDA)
  set(other_back_end "/no_cuda_")
endif()
edgepipe_library(edgepipe_device FOLDER device EXCEPT ${other_back_end}
  PUBLIC edgepipe_kernels
  PRIVATE ${CMAKE_DL_LIBS})

edgepipe_library(edgepipe_keys FOLDER keys PUBLIC edgepipe_base)

edgepipe_library(edgepipe_stage_support FOLDER stages/support
  PUBLIC edgepipe_device edgepipe_keys nlohmann_json::nlohmann_json
  PRIVATE edgepipe_media opencv PkgConfig::ffmpeg PkgConfig::gstreamer PkgConfig::pango PkgConfig::tinyxml2)
add_subdirectory(stages/custom)
add_subdirectory(stages/detection)
edgepipe_library(edgepipe_stages OBJECT FOLDER stages EXCEPT "/(support|custom|detection)/"
  PUBLIC edgepipe_custom_kernels edgepipe_detection
  PRIVATE opencv)

edgepipe_library(edgepipe_media FOLDER media EXCEPT abi_check
  PUBLIC edgepipe_device
  PRIVATE PkgConfig::ffmpeg PkgConfig::gstreamer PkgConfig::pictures ${CMAKE_DL_LIBS})
find_path(NVBUFSURFACE_INCLUDE_DIR nvbufsurface.h PATHS /usr/src/jetson_multimedia_api/include)
if(NVBUFSURFACE_INCLUDE_DIR)
  target_sources(edgepipe_media PRIVATE media/nvmm/abi_check.cpp)
  set_source_files_properties(media/nvmm/abi_check.cpp PROPERTIES COMPILE_OPTIONS
                              "-isystem${NVBUFSURFACE_INCLUDE_DIR}")
endif()

edgepipe_library(edgepipe_sources OBJECT FOLDER sources
  PUBLIC edgepipe_keys edgepipe_media
  PRIVATE PkgConfig::ffmpeg PkgConfig::gstreamer)

edgepipe_library(edgepipe_outputs OBJECT FOLDER outputs
  PUBLIC edgepipe_stage_support edgepipe_media edgepipe_version
  PRIVATE PkgConfig::ffmpeg PkgConfig::gstreamer PkgConfig::mosquitto)

# Stages, sources and outputs register themselves, so from an archive they would not be linked.
edgepipe_library(edgepipe_graph FOLDER graph PUBLIC edgepipe_stages edgepipe_sources edgepipe_outputs)
target_link_libraries(edgepipe_graph INTERFACE
  $<TARGET_OBJECTS:edgepipe_stages> $<TARGET_OBJECTS:edgepipe_sources> $<TARGET_OBJECTS:edgepipe_outputs>)

edgepipe_library(edgepipe_runtime FOLDER runtime
  PUBLIC edgepipe_graph edgepipe_version
  PRIVATE PkgConfig::ffmpeg PkgConfig::gstreamer)
edgepipe_library(edgepipe_calibrate FOLDER calibrate
  PUBLIC edgepipe_runtime opencv
  PRIVATE opencv_calib3d PkgConfig::yaml)
edgepipe_library(edgepipe_checkup FOLDER checkup PUBLIC edgepipe_runtime)
edgepipe_library(edgepipe_footage FOLDER footage
  PUBLIC edgepipe_checkup
  PRIVATE PkgConfig::ffmpeg PkgConfig::gstreamer)
edgepipe_library(edgepipe_batch FOLDER batch PUBLIC edgepipe_runtime)
add_subdirectory(service)

edgepipe_library(edgepipe_cli FOLDER cli EXCEPT /main.cpp
  PUBLIC edgepipe_batch edgepipe_calibrate edgepipe_footage edgepipe_service)
cmake_path(ABSOLUTE_PATH EDGEPIPE_PIPELINES_DIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
           OUTPUT_VARIABLE pipelines)
file(RELATIVE_PATH pipelines_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${pipelines})
target_compile_definitions(edgepipe_cli PRIVATE EDGEPIPE_PIPELINES_FROM_BIN="${pipelines_from_bin}")

edgepipe_unite(edgepipe_base edgepipe_keys edgepipe_stage_support edgepipe_custom_kernels edgepipe_detection
               edgepipe_stages edgepipe_media edgepipe_sources edgepipe_outputs edgepipe_graph edgepipe_runtime
               edgepipe_calibrate edgepipe_checkup edgepipe_footage edgepipe_batch edgepipe_service
               edgepipe_cli)

edgepipe_library(edgepipe_main OBJECT SOURCES cli/main.cpp PUBLIC edgepipe_cli PRIVATE CLI11::CLI11)

add_executable(edgepipe)
target_link_libraries(edgepipe PRIVATE edgepipe_main)
add_dependencies(edgepipe check-includes)
