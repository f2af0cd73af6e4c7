find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(gstreamer REQUIRED IMPORTED_TARGET gstreamer-1.0>=1.20 gstreamer-app-1.0
                  gstreamer-audio-1.0 gstreamer-base-1.0 gstreamer-pbutils-1.0 gstreamer-rtsp-server-1.0
                  gstreamer-rtsp-1.0 gstreamer-sdp-1.0 gstreamer-tag-1.0 gstreamer-video-1.0 gio-2.0)
# These are FFmpeg 4.4's numbers.
pkg_check_modules(ffmpeg REQUIRED IMPORTED_TARGET libavformat>=58.76 libavcodec libavutil
                  libswresample libswscale)
pkg_check_modules(pictures REQUIRED IMPORTED_TARGET lcms2 libheif>=1.12 libturbojpeg)
pkg_check_modules(pango REQUIRED IMPORTED_TARGET pangoft2>=1.50)
pkg_check_modules(glib REQUIRED IMPORTED_TARGET glib-2.0)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.75)
pkg_check_modules(mosquitto REQUIRED IMPORTED_TARGET libmosquitto>=2.0)
pkg_check_modules(tinyxml2 REQUIRED IMPORTED_TARGET tinyxml2)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)

# Only three modules are needed, and Debian ships OpenCV's CMake files only with all of them.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE_LIBRARY opencv_core REQUIRED)
find_library(OPENCV_IMGPROC_LIBRARY opencv_imgproc REQUIRED)
add_library(opencv INTERFACE IMPORTED)
target_include_directories(opencv INTERFACE ${OPENCV_INCLUDE_DIR})
target_link_libraries(opencv INTERFACE ${OPENCV_IMGPROC_LIBRARY} ${OPENCV_CORE_LIBRARY})

find_library(OPENCV_CALIB3D_LIBRARY opencv_calib3d REQUIRED)
add_library(opencv_calib3d INTERFACE IMPORTED)
target_link_libraries(opencv_calib3d INTERFACE ${OPENCV_CALIB3D_LIBRARY} opencv)
