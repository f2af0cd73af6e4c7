edgepipe_library(edgepipe_calibrate
  SOURCES board_check.cpp camera_info.cpp chessboard.cpp collection.cpp fisheye_solver.cpp fit.cpp
          gray_reader.cpp inputs.cpp pinhole_solver.cpp review.cpp views.cpp
  PUBLIC edgepipe_runtime opencv
  PRIVATE opencv_calib3d PkgConfig::yaml)
edgepipe_unite(edgepipe_calibrate)
