target_sources(edgepipe_media PRIVATE feeds.cpp rtsp_feed.cpp)
