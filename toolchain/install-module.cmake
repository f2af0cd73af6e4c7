# Debian's Python looks in lib/python3 under /usr alone. Under /usr/local, its folder is named for its
# version, so the module goes there too.

if(CMAKE_INSTALL_PREFIX MATCHES "^/usr/local/?$" AND EXISTS /usr/bin/python3)
  execute_process(COMMAND /usr/bin/python3 -c "import sys; print('python%d.%d' % sys.version_info[:2])"
                  OUTPUT_VARIABLE python OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(INSTALL ${CMAKE_CURRENT_LIST_DIR}/../clients/edgepipe_shm.py
       DESTINATION /usr/local/lib/${python}/dist-packages)
endif()
