# Installs the unit and the first configuration. It runs while installing, since `--prefix` and CPack
# decide only then where things go. Install.cmake sets bin_folder and doc_folder.

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH source)
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX NORMALIZE OUTPUT_VARIABLE prefix)
cmake_path(ABSOLUTE_PATH bin_folder BASE_DIRECTORY ${prefix})
cmake_path(ABSOLUTE_PATH doc_folder BASE_DIRECTORY ${prefix})
set(config_folder ${prefix}/etc/edgepipe)
if(prefix STREQUAL /usr)
  set(config_folder /etc/edgepipe)
endif()

# install_with_paths(FILE FOLDER): the files name the package's paths, which this makes the prefix's.
function(install_with_paths file folder)
  file(READ ${source}/${file} text)
  string(REPLACE /etc/edgepipe/ ${config_folder}/ text "${text}")
  string(REPLACE /usr/bin/ ${bin_folder}/ text "${text}")
  string(REPLACE /usr/share/doc/edgepipe/ ${doc_folder}/ text "${text}")
  # With no files, this makes the folders readable whatever the umask is.
  file(INSTALL DESTINATION ${folder} TYPE DIRECTORY FILES "")
  cmake_path(GET file FILENAME name)
  set(copy $ENV{DESTDIR}${folder}/${name})
  message(STATUS "Installing: ${copy}")
  file(WRITE ${copy} "${text}")
  file(CHMOD ${copy} PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
endfunction()

install_with_paths(systemd/edgepipe.service ${prefix}/lib/systemd/system)
list(APPEND CMAKE_INSTALL_MANIFEST_FILES ${prefix}/lib/systemd/system/edgepipe.service)

# These become the user's, so they stay out of the manifest that an uninstallation goes by.
foreach(name service.yaml camera.yaml)
  if(EXISTS $ENV{DESTDIR}${config_folder}/${name})
    message(STATUS "Keeping: $ENV{DESTDIR}${config_folder}/${name}")
  else()
    install_with_paths(config/${name} ${config_folder})
  endif()
endforeach()

# For passwords. In a package, postinst makes it, or dpkg would ask about one that the user has made.
set(secrets $ENV{DESTDIR}${config_folder}/environment)
if(NOT DEFINED ENV{DESTDIR} AND NOT EXISTS ${secrets})
  file(TOUCH ${secrets})
  file(CHMOD ${secrets} PERMISSIONS OWNER_READ OWNER_WRITE)
endif()
