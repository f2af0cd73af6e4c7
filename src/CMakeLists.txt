edgepipe_library(edgepipe_base
  SOURCES base/address.cpp base/document.cpp base/document_text.cpp base/format.cpp base/health.cpp
          base/log.cpp base/numbered_name.cpp base/pending_file.cpp base/secrets.cpp base/text.cpp base/text_file.cpp
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE spdlog::spdlog PkgConfig::yaml)

edgepipe_library(edgepipe_device
  SOURCES device/cpu_device.cpp device/egl_image.cpp device/pool.cpp device/profiler_range.cpp
  PUBLIC edgepipe_kernels
  PRIVATE ${CMAKE_DL_LIBS})
if(EDGEPIPE_WITH_CUDA)
  target_sources(edgepipe_device PRIVATE device/cuda_device.cpp device/cuda_graph.cpp device/cuda_module.cpp)
else()
  target_sources(edgepipe_device PRIVATE device/no_cuda_device.cpp)
endif()

add_subdirectory(stages)

edgepipe_library(edgepipe_graph
  SOURCES graph/access.cpp graph/arguments.cpp graph/broker_spec.cpp graph/building.cpp graph/costs.cpp
          graph/draft.cpp graph/event_links.cpp graph/graph.cpp graph/output_spec.cpp
          graph/overrides.cpp graph/pipeline_text.cpp graph/placement.cpp graph/plan.cpp graph/schema.cpp
          graph/service_file.cpp graph/source_spec.cpp graph/tuning.cpp graph/unseen.cpp graph/uri.cpp
          graph/optimizer/batches.cpp graph/optimizer/composition.cpp graph/optimizer/flow.cpp
          graph/optimizer/folding.cpp graph/optimizer/joining.cpp graph/optimizer/lifetimes.cpp
          graph/optimizer/pruning.cpp graph/optimizer/views.cpp
  PUBLIC edgepipe_stages edgepipe_device)

edgepipe_library(edgepipe_media
  SOURCES media/argus.cpp media/bitstream_tags.cpp media/camera_setup.cpp media/cameras.cpp
          media/color_tags.cpp media/csi_feed.cpp media/cuda_memory.cpp media/decoder_choice.cpp
          media/decoder_feed.cpp media/decoder_guards.cpp media/decoder_tally.cpp media/encoder.cpp
          media/encoder_types.cpp media/excerpt.cpp media/file_ending.cpp media/file_feed.cpp
          media/file_output.cpp media/frame_maker.cpp
          media/gst_caps.cpp media/gst_feed.cpp media/gst_log.cpp media/gst_pipeline.cpp
          media/gst_source.cpp media/intake.cpp media/lines_output.cpp media/live_source.cpp
          media/muxer.cpp media/output.cpp media/packet_output.cpp media/packing.cpp
          media/picture_feed.cpp media/pool_offer.cpp media/pushing_feed.cpp media/raw_output.cpp
          media/rtsp_feed.cpp media/sender.cpp media/sending_output.cpp media/sequence_output.cpp
          media/shared_allocator.cpp media/source.cpp media/task_threads.cpp media/test_feed.cpp
          media/udp_sink.cpp media/unopened.cpp media/v4l2_feed.cpp media/y4m.cpp media/y4m_feed.cpp
          media/files/byte_file.cpp media/files/container.cpp media/files/mp4_boxes.cpp
          media/files/mp4_edits.cpp media/files/picture_file.cpp media/files/stream_reader.cpp media/files/transport_times.cpp
          media/mqtt/connection.cpp media/mqtt/mqtt_output.cpp
          media/nvmm/importer.cpp media/nvmm/library.cpp media/nvmm/registration.cpp
          media/nvmm/surface.cpp media/nvmm/surface_pool.cpp media/recording/archive.cpp
          media/recording/clip_gate.cpp media/recording/recorder.cpp media/recording/segment.cpp
          media/rtsp/audience.cpp media/rtsp/clients.cpp media/rtsp/server.cpp media/shm/ring.cpp
          media/shm/ring_output.cpp media/sound/sound.cpp media/sound/track_reader.cpp
  PUBLIC edgepipe_graph
  PRIVATE PkgConfig::gstreamer PkgConfig::mosquitto ${CMAKE_DL_LIBS})
find_path(NVBUFSURFACE_INCLUDE_DIR nvbufsurface.h PATHS /usr/src/jetson_multimedia_api/include)
if(NVBUFSURFACE_INCLUDE_DIR)
  target_sources(edgepipe_media PRIVATE media/nvmm/abi_check.cpp)
  set_source_files_properties(media/nvmm/abi_check.cpp PROPERTIES COMPILE_OPTIONS
                              "-isystem${NVBUFSURFACE_INCLUDE_DIR}")
endif()

edgepipe_library(edgepipe_runtime
  SOURCES runtime/decoupled_output.cpp runtime/event_desk.cpp runtime/event_tracker.cpp
          runtime/executor.cpp runtime/frame_memory.cpp runtime/job.cpp runtime/junction.cpp runtime/lane.cpp
          runtime/lookout.cpp runtime/meter.cpp runtime/report.cpp runtime/route.cpp
          runtime/run_files.cpp runtime/step_clock.cpp runtime/trace.cpp
  PUBLIC edgepipe_media)

add_subdirectory(service)

edgepipe_library(edgepipe_batch
  SOURCES batch/batch.cpp batch/inputs.cpp batch/ledger.cpp batch/naming.cpp batch/treatment.cpp
  PUBLIC edgepipe_runtime)

edgepipe_library(edgepipe_checkup
  SOURCES checkup/board.cpp checkup/checkup.cpp checkup/checkup_json.cpp checkup/checkup_text.cpp
          checkup/codec_checks.cpp checkup/codec_trials.cpp checkup/groups.cpp checkup/problems.cpp
          checkup/stage_cases.cpp checkup/stage_checks.cpp checkup/workbench.cpp
  PUBLIC edgepipe_runtime)
target_compile_definitions(edgepipe_checkup PRIVATE EDGEPIPE_VERSION="${PROJECT_VERSION}")

add_subdirectory(calibrate)

edgepipe_library(edgepipe_cli
  SOURCES cli/batch.cpp cli/calibrate.cpp cli/check.cpp cli/doctor.cpp cli/preview.cpp
          cli/progress_bar.cpp cli/run.cpp cli/schema.cpp cli/selftest.cpp cli/serve.cpp cli/set_up.cpp
          cli/signals.cpp cli/stages.cpp cli/step_list.cpp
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
