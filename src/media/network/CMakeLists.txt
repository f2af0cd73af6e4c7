target_sources(edgepipe_media PRIVATE
  certificate_check.cpp feeds.cpp hls_playlist.cpp hls_reader.cpp http_client.cpp http_feed.cpp
  jpeg_splitter.cpp network_feed.cpp rtmp_feed.cpp rtp_packet.cpp rtp_markers.cpp rtsp_feed.cpp
  srt_feed.cpp udp_feed.cpp)
