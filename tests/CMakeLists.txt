find_package(GTest REQUIRED)
include(GoogleTest)

add_library(edgepipe_test_pictures STATIC support/image.cpp support/process.cpp)
target_link_libraries(edgepipe_test_pictures PUBLIC edgepipe_runtime opencv)
target_compile_definitions(edgepipe_test_pictures PUBLIC EDGEPIPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(edgepipe-tests
  base/pending_file_test.cpp
  checkup/doctor_test.cpp
  checkup/selftest_test.cpp
  cli/batch_test.cpp
  cli/calibrate_test.cpp
  cli/commands_test.cpp
  cli/containers_test.cpp
  cli/damage_test.cpp
  cli/differential_test.cpp
  cli/failure_test.cpp
  cli/fidelity_test.cpp
  cli/offline_test.cpp
  cli/pictures_test.cpp
  cli/repair_test.cpp
  cli/sound_test.cpp
  cli/sources_test.cpp
  cli/video_test.cpp
  graph/endpoints_test.cpp
  graph/event_links_test.cpp
  graph/optimizer_test.cpp
  graph/pipeline_file_test.cpp
  graph/plan_test.cpp
  graph/random_graphs_test.cpp
  kernels/cpu_loops_test.cpp
  kernels/detection_test.cpp
  kernels/random_pictures_test.cpp
  kernels/regions_test.cpp
  media/archive_test.cpp
  media/camera_clocks_test.cpp
  media/camera_test.cpp
  media/full_disk_test.cpp
  media/clip_gate_test.cpp
  media/codecs_test.cpp
  media/gst_pipeline_test.cpp
  media/live_source_test.cpp
  media/nvmm_test.cpp
  media/ring_test.cpp
  media/rtp_fragments_test.cpp
  media/source_test.cpp
  media/structure_test.cpp
  runtime/executor_test.cpp
  runtime/lane_test.cpp
  runtime/links_test.cpp
  runtime/toy_stages.cpp
  service/board_test.cpp
  service/monitoring_test.cpp
  stages/color_test.cpp
  stages/composition_test.cpp
  stages/deep_test.cpp
  stages/denoise_test.cpp
  stages/files_test.cpp
  stages/filters_test.cpp
  stages/geometry_test.cpp
  stages/kernel_test.cpp
  stages/motion_test.cpp
  stages/picture_test.cpp
  stages/same_pixels_test.cpp
  stages/tones_test.cpp
  support/chessboards.cpp
  support/clips.cpp
  support/library_leaks.cpp
  support/stand_ins.cpp
  support/workspace.cpp)
target_link_libraries(edgepipe-tests PRIVATE edgepipe_test_pictures edgepipe_cli GTest::gmock_main
                                             PkgConfig::ffmpeg PkgConfig::gstreamer PkgConfig::pictures
                                             opencv_calib3d)
# Optimising the tests' own code would take longer than running it does.
target_compile_options(edgepipe-tests PRIVATE -O0)
edgepipe_unite(edgepipe-tests)
# Their Stream is the kernels', and everybody else's is the device's.
set_source_files_properties(kernels/random_pictures_test.cpp kernels/regions_test.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Its reference maps and corner searches would be slow under qemu.
if(NOT CMAKE_CROSSCOMPILING)
  target_sources(edgepipe-tests PRIVATE stages/lens_test.cpp)
endif()
add_subdirectory(service)
add_subdirectory(stand_in)
add_dependencies(edgepipe-tests edgepipe edgepipe-on-stand-ins)

set(chosen "*")
if(CMAKE_CXX_FLAGS MATCHES "fsanitize=address")
  target_sources(edgepipe PRIVATE support/library_leaks.cpp)
  target_sources(edgepipe-on-stand-ins PRIVATE support/library_leaks.cpp)
elseif(CMAKE_CXX_FLAGS MATCHES "fsanitize=thread")
  foreach(program edgepipe edgepipe-tests)
    target_sources(${program} PRIVATE support/library_locks.cpp)
    target_include_directories(${program} SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR})
  endforeach()
  # It declares GLib's functions in its own way.
  set_source_files_properties(support/library_locks.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set(chosen "Execut*:*Lanes.*:*Links.*:Sources.*:LiveSources.*:*SeveralSources*:Junctions.*:Rings.*-*cuda*")
  set(labelled LABELS race)
  get_target_property(files edgepipe-tests SOURCES)
  list(FILTER files EXCLUDE REGEX "^(base|checkup|graph|kernels|service|stages)/")
  set_target_properties(edgepipe-tests PROPERTIES SOURCES "${files}")
endif()
gtest_discover_tests(edgepipe-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                     TEST_FILTER ${chosen} PROPERTIES TIMEOUT 900 ${labelled})

if(EDGEPIPE_WITH_CUDA)
  add_subdirectory(bench)
endif()
