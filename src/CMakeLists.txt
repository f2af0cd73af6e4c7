edgepipe_library(edgepipe_base
  SOURCES base/address.cpp base/descriptors.cpp base/document.cpp base/document_text.cpp base/format.cpp base/health.cpp
          base/log.cpp base/numbered_name.cpp base/pending_file.cpp base/secrets.cpp base/text.cpp base/text_file.cpp
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE spdlog::spdlog PkgConfig::glib PkgConfig::yaml)

set(version_file ${CMAKE_CURRENT_BINARY_DIR}/generated/version.cpp)
add_custom_target(write-version BYPRODUCTS ${version_file} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
          -DOUTPUT=${version_file} -P ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake)
edgepipe_library(edgepipe_version SOURCES ${version_file})

edgepipe_library(edgepipe_device
  SOURCES device/cpu_device.cpp device/egl_image.cpp device/pool.cpp device/profiler_range.cpp
  PUBLIC edgepipe_kernels
  PRIVATE ${CMAKE_DL_LIBS})
if(EDGEPIPE_WITH_CUDA)
  target_sources(edgepipe_device PRIVATE device/cuda_device.cpp device/cuda_graph.cpp device/cuda_module.cpp
                 device/nvdec.cpp)
else()
  target_sources(edgepipe_device PRIVATE device/no_cuda_device.cpp)
endif()

add_subdirectory(stages)

edgepipe_library(edgepipe_graph
  SOURCES graph/access.cpp graph/arguments.cpp graph/broker_spec.cpp graph/building.cpp graph/costs.cpp
          graph/draft.cpp graph/event_links.cpp graph/graph.cpp graph/masks.cpp graph/output_spec.cpp
          graph/overrides.cpp graph/pipeline_text.cpp graph/placement.cpp graph/plan.cpp graph/schema.cpp
          graph/service_file.cpp graph/source_spec.cpp graph/tuning.cpp graph/unseen.cpp graph/uri.cpp
          graph/stream_spec.cpp graph/uri_variables.cpp
          graph/optimizer/batches.cpp graph/optimizer/composition.cpp graph/optimizer/flow.cpp
          graph/optimizer/folding.cpp graph/optimizer/joining.cpp graph/optimizer/lifetimes.cpp
          graph/optimizer/pruning.cpp graph/optimizer/views.cpp
  PUBLIC edgepipe_stages edgepipe_device)

add_subdirectory(media)

edgepipe_library(edgepipe_runtime
  SOURCES runtime/decoupled_output.cpp runtime/event_desk.cpp runtime/event_tracker.cpp
          runtime/executor.cpp runtime/frame_memory.cpp runtime/job.cpp runtime/junction.cpp runtime/lane.cpp
          runtime/lookout.cpp runtime/meter.cpp runtime/report.cpp runtime/route.cpp
          runtime/run_files.cpp runtime/step_clock.cpp runtime/trace.cpp
  PUBLIC edgepipe_media edgepipe_version)

add_subdirectory(service)

edgepipe_library(edgepipe_batch
  SOURCES batch/batch.cpp batch/inputs.cpp batch/ledger.cpp batch/naming.cpp batch/treatment.cpp
  PUBLIC edgepipe_runtime)

edgepipe_library(edgepipe_checkup
  SOURCES checkup/board.cpp checkup/checkup.cpp checkup/checkup_json.cpp checkup/checkup_text.cpp
          checkup/codec_checks.cpp checkup/codec_trials.cpp checkup/groups.cpp checkup/problems.cpp
          checkup/stage_cases.cpp checkup/stage_checks.cpp checkup/workbench.cpp
  PUBLIC edgepipe_runtime)

add_subdirectory(calibrate)

edgepipe_library(edgepipe_cli
  SOURCES cli/batch.cpp cli/calibrate.cpp cli/check.cpp cli/doctor.cpp cli/hardware.cpp
          cli/pipelines.cpp cli/preview.cpp cli/progress_bar.cpp cli/repair.cpp cli/run.cpp cli/schema.cpp
          cli/selftest.cpp cli/serve.cpp cli/signals.cpp cli/stages.cpp cli/standard_output.cpp
          cli/step_list.cpp
  PUBLIC edgepipe_batch edgepipe_calibrate edgepipe_checkup edgepipe_service)
cmake_path(ABSOLUTE_PATH EDGEPIPE_PIPELINES_DIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
           OUTPUT_VARIABLE pipelines)
file(RELATIVE_PATH pipelines_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${pipelines})
target_compile_definitions(edgepipe_cli PRIVATE EDGEPIPE_PIPELINES_FROM_BIN="${pipelines_from_bin}")

edgepipe_unite(edgepipe_base edgepipe_stage_support edgepipe_custom_kernels edgepipe_stage_types
               edgepipe_graph edgepipe_media edgepipe_runtime
               edgepipe_service edgepipe_batch edgepipe_checkup edgepipe_cli)

edgepipe_library(edgepipe_main OBJECT SOURCES cli/main.cpp PUBLIC edgepipe_cli PRIVATE CLI11::CLI11)

add_executable(edgepipe)
target_link_libraries(edgepipe PRIVATE edgepipe_main)
