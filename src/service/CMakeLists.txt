edgepipe_library(edgepipe_service FOLDER .
  PUBLIC edgepipe_footage
  PRIVATE PkgConfig::ffmpeg PkgConfig::gstreamer PkgConfig::glib PkgConfig::microhttpd PkgConfig::systemd)

file(GLOB page_files CONFIGURE_DEPENDS page/*.css page/*.html page/*.js page/*.svg)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
foreach(file IN LISTS page_files)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  string(APPEND page_entries "\nPageFile{\"${name}\", R\"page(${text})page\"},")
endforeach()
configure_file(page_files.hpp.in generated/service/page_files.hpp @ONLY)
target_include_directories(edgepipe_service PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
