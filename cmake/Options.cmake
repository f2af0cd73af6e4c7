# What every target is compiled with.
add_library(edgepipe_options INTERFACE)
target_include_directories(edgepipe_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(edgepipe_options INTERFACE EDGEPIPE_WITH_CUDA=$<BOOL:${EDGEPIPE_WITH_CUDA}>)

# A fused multiply-add rounds once where another platform rounds twice, which changes pixels.
# Nothing reads floating-point flags, and promising so lets GCC vectorise comparisons.
target_compile_options(edgepipe_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-trapping-math;-Wall;-Wextra;-Wpedantic>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-fmad=false;-Xcompiler=-ffp-contract=off,-Wall,-Wextra>")

# A kernel that spills registers goes through memory for them, which an Orin has little bandwidth for.
target_compile_options(edgepipe_options INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--warn-on-spills>)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12")
  # It sees an overlap in every "text" + std::string.
  target_compile_options(edgepipe_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # It reports these inside GStreamer's macros and libstdc++'s stable_sort.
  target_compile_options(edgepipe_options INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wno-pedantic;-Wno-deprecated-enum-enum-conversion;-Wno-deprecated-declarations>")
endif()

# Most of a file's compile time goes to the standard library's templates, which these then share.
function(edgepipe_unite)
  set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ${EDGEPIPE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# A library of the product, of every .cpp in and under a FOLDER but those that match EXCEPT.
function(edgepipe_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OBJECT" "FOLDER;EXCEPT" "SOURCES;PUBLIC;PRIVATE")
  if(arg_FOLDER)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${arg_FOLDER}/*.cpp)
    if(arg_EXCEPT)
      list(FILTER found EXCLUDE REGEX ${arg_EXCEPT})
    endif()
    list(APPEND arg_SOURCES ${found})
  endif()
  if(arg_OBJECT)
    add_library(${name} OBJECT ${arg_SOURCES})
  else()
    add_library(${name} STATIC ${arg_SOURCES})
  endif()
  target_link_libraries(${name} PUBLIC edgepipe_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(EDGEPIPE_WERROR)
    target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Werror>
                                           $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
  endif()
endfunction()
