edgepipe_library(edgepipe_detection FOLDER .
  PUBLIC edgepipe_stage_support
  PRIVATE ${CMAKE_DL_LIBS})
