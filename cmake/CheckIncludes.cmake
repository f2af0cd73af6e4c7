# Fails the build if a file includes one of a folder that is not below its own. From the bottom up:
set(layers base kernels device keys media stages sources outputs graph runtime
           calibrate checkup footage batch service cli)
cmake_policy(VERSION 3.22)

set(above ${layers})
foreach(layer IN LISTS layers)
  list(REMOVE_ITEM above ${layer})
  string(JOIN "|" forbidden ${above} tests src [.][.])
  file(GLOB_RECURSE files RELATIVE ${SOURCE_DIR} ${SOURCE_DIR}/src/${layer}/* ${SOURCE_DIR}/${layer}/*)
  foreach(file IN LISTS files)
    file(STRINGS ${SOURCE_DIR}/${file} lines REGEX "^#include \"(${forbidden})/")
    if(lines)
      message(SEND_ERROR "${file} may include only from the folders below ${layer}: ${lines}")
    endif()
  endforeach()
endforeach()
