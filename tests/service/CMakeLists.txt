# Black-box tests of `edgepipe serve`: one test for each file.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

# The distribution's Python comes first, since that is the one for which python3-pytest is installed.
find_program(EDGEPIPE_PYTHON python3 HINTS /usr/bin REQUIRED)

set(environment EDGEPIPE_PROGRAM=$<TARGET_FILE:edgepipe> PYTHONPATH=${PROJECT_SOURCE_DIR}/clients
                CXX=${CMAKE_CXX_COMPILER})
file(GLOB files CONFIGURE_DEPENDS test_*.py)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  list(APPEND environment EDGEPIPE_SANITIZED=1)
  # These are about scripts and docs. test_changes and test_preview take the page's routes.
  list(FILTER files EXCLUDE REGEX "test_(manual|page|cameras_page)\\.py$")
endif()
set(racy_files test_camera_sound test_changes test_composition test_copy test_edits test_events test_footage
               test_hiding test_home_assistant test_masks test_objects test_reconnection test_reload
               test_saved_changes test_viewers)

foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  add_test(NAME service.${name}
           COMMAND ${EDGEPIPE_PYTHON} -B -m pytest -p no:cacheprovider -ra --tb=short ${file})
  set_tests_properties(service.${name} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77
                                                  ENVIRONMENT "${environment}")
  if(name MATCHES "^test_(camera_sound|certificates|copy|http_sources|streams)$")
    # Only slow unwinding gets through GLib, to the plugin whose leak is suppressed.
    set_property(TEST service.${name} APPEND PROPERTY ENVIRONMENT
                 ASAN_OPTIONS=fast_unwind_on_malloc=0:malloc_context_size=8)
  endif()
  if(name IN_LIST racy_files)
    set_tests_properties(service.${name} PROPERTIES LABELS race)
  endif()
endforeach()
