edgepipe_library(edgepipe_media
  SOURCES output.cpp source.cpp unopened.cpp
          av/file_writer.cpp av/library.cpp av/raw_video.cpp av/streams.cpp
          cameras/argus.cpp cameras/camera_setup.cpp cameras/cameras.cpp
          files/byte_file.cpp files/cuts.cpp files/demuxer.cpp
          files/file_feed.cpp files/file_reader.cpp files/geometry.cpp
          files/gstreamer_video_feed.cpp files/libav_video_feed.cpp
          files/mp4_boxes.cpp files/mp4_runs.cpp files/pending_frames.cpp files/pushing_feed.cpp
          files/slice_type.cpp files/stream_reader.cpp
          files/video_feed.cpp files/y4m.cpp
          files/unindexed.cpp files/y4m_feed.cpp
          gst/caps.cpp gst/cuda_memory.cpp gst/log.cpp gst/packing.cpp gst/pipeline.cpp
          gst/rtsp_addresses.cpp gst/shared_allocator.cpp gst/task_threads.cpp
          mqtt/connection.cpp mqtt/mqtt_output.cpp
          network/certificate_check.cpp network/feeds.cpp network/hls_playlist.cpp
          network/hls_reader.cpp network/http_client.cpp network/http_feed.cpp
          network/jpeg_splitter.cpp network/network_feed.cpp network/rtmp_feed.cpp
          network/rtp_packet.cpp network/rtp_markers.cpp network/rtsp_feed.cpp network/srt_feed.cpp
          network/udp_feed.cpp
          nvmm/importer.cpp nvmm/library.cpp nvmm/registration.cpp nvmm/surface.cpp
          nvmm/surface_pool.cpp
          outputs/encoder.cpp outputs/encoder_types.cpp outputs/file_output.cpp
          outputs/lines_output.cpp outputs/muxer.cpp outputs/packet_output.cpp
          outputs/raw_output.cpp outputs/sender.cpp outputs/sending_output.cpp
          outputs/sequence_output.cpp outputs/udp_sink.cpp outputs/video_file.cpp
          pictures/color_profile.cpp pictures/picture_decoder.cpp pictures/picture_feed.cpp
          pictures/picture_file.cpp
          recording/archive.cpp recording/clip_gate.cpp recording/disk.cpp
          recording/file_names.cpp recording/name_lock.cpp recording/recorder.cpp recording/segment.cpp
          recording/trade_note.cpp
          rtsp/audience.cpp rtsp/clients.cpp rtsp/connections.cpp rtsp/server.cpp
          shm/ring.cpp shm/ring_output.cpp
          sound/converter.cpp sound/sound.cpp sound/track_reader.cpp
          sources/bitstream_tags.cpp sources/color_tags.cpp sources/csi_feed.cpp
          sources/decoder_choice.cpp sources/decoder_feed.cpp sources/decoder_guards.cpp
          sources/excerpt.cpp sources/frame_maker.cpp sources/gst_feed.cpp sources/gst_source.cpp
          sources/intake.cpp sources/live_source.cpp sources/pool_offer.cpp sources/test_feed.cpp
          sources/v4l2_feed.cpp
  PUBLIC edgepipe_graph
  PRIVATE PkgConfig::ffmpeg PkgConfig::gstreamer PkgConfig::mosquitto PkgConfig::pictures
          ${CMAKE_DL_LIBS})

find_path(NVBUFSURFACE_INCLUDE_DIR nvbufsurface.h PATHS /usr/src/jetson_multimedia_api/include)
if(NVBUFSURFACE_INCLUDE_DIR)
  target_sources(edgepipe_media PRIVATE nvmm/abi_check.cpp)
  set_source_files_properties(nvmm/abi_check.cpp PROPERTIES COMPILE_OPTIONS
                              "-isystem${NVBUFSURFACE_INCLUDE_DIR}")
endif()
