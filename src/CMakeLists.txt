edgepipe_library(edgepipe_base
  SOURCES base/format.cpp base/log.cpp base/pending_file.cpp base/text.cpp
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE spdlog::spdlog)

edgepipe_library(edgepipe_device
  SOURCES device/cpu_device.cpp device/pool.cpp device/profiler_range.cpp
          device/$<IF:$<BOOL:${EDGEPIPE_WITH_CUDA}>,cuda_device,no_cuda_device>.cpp
  PUBLIC edgepipe_kernels
  PRIVATE ${CMAKE_DL_LIBS})

add_subdirectory(stages)

edgepipe_library(edgepipe_graph
  SOURCES graph/arguments.cpp graph/document.cpp graph/draft.cpp graph/endpoints.cpp graph/graph.cpp
          graph/overrides.cpp graph/placement.cpp graph/plan.cpp
  PUBLIC edgepipe_stages edgepipe_device
  PRIVATE PkgConfig::yaml)

edgepipe_library(edgepipe_media
  SOURCES media/decoder_feed.cpp media/gst_caps.cpp media/gst_pipeline.cpp media/output.cpp
          media/packing.cpp media/pool_offer.cpp media/shared_allocator.cpp media/source.cpp
          media/task_threads.cpp media/test_feed.cpp media/y4m.cpp media/y4m_feed.cpp
  PUBLIC edgepipe_graph
  PRIVATE PkgConfig::gstreamer)

edgepipe_library(edgepipe_runtime
  SOURCES runtime/executor.cpp runtime/job.cpp runtime/lane.cpp runtime/report.cpp
          runtime/run_files.cpp runtime/trace.cpp
  PUBLIC edgepipe_media)

edgepipe_library(edgepipe_cli
  SOURCES cli/check.cpp cli/progress_bar.cpp cli/run.cpp cli/set_up.cpp cli/stages.cpp
  PUBLIC edgepipe_runtime)
cmake_path(ABSOLUTE_PATH EDGEPIPE_PIPELINES_DIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
           OUTPUT_VARIABLE pipelines)
file(RELATIVE_PATH pipelines_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${pipelines})
target_compile_definitions(edgepipe_cli PRIVATE EDGEPIPE_PIPELINES_FROM_BIN="${pipelines_from_bin}")

edgepipe_library(edgepipe_main OBJECT SOURCES cli/main.cpp PUBLIC edgepipe_cli PRIVATE CLI11::CLI11)
target_compile_definitions(edgepipe_main PRIVATE EDGEPIPE_VERSION="${PROJECT_VERSION}")

add_executable(edgepipe)
target_link_libraries(edgepipe PRIVATE edgepipe_main)
