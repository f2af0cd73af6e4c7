# The check for register spills must be able to fail: here it meets a kernel that does spill.
if(EDGEPIPE_WITH_CUDA AND EDGEPIPE_WERROR)
  edgepipe_library(edgepipe_spilling_kernel SOURCES spilling_kernel.cu)
  set_target_properties(edgepipe_spilling_kernel PROPERTIES EXCLUDE_FROM_ALL ON
                                                            CUDA_ARCHITECTURES 87-real)
  add_test(NAME Toolchain.ASpillFailsTheBuild
           COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target edgepipe_spilling_kernel)
  set_tests_properties(Toolchain.ASpillFailsTheBuild PROPERTIES RUN_SERIAL ON
                       PASS_REGULAR_EXPRESSION "ptxas error *: Registers are spilled")
endif()

if(NOT CMAKE_CROSSCOMPILING)
  return()
endif()

# The tests' shell looks in emulated/ first. Linux cannot start an arm64 program there by itself, and
# pkg-config must answer for the sysroot.
function(add_emulated name command)
  set(file ${PROJECT_BINARY_DIR}/emulated/${name})
  file(WRITE ${file} "#!/bin/sh\nexec ${command} \"$@\"\n")
  file(CHMOD ${file} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endfunction()
foreach(program edgepipe edgepipe-on-stand-ins)
  add_emulated(${program} "\"${CMAKE_CROSSCOMPILING_EMULATOR}\" \"${PROJECT_BINARY_DIR}/${program}\"")
endforeach()
if(EXISTS ${CMAKE_SYSROOT}/usr/bin/ffmpeg)
  add_emulated(ffmpeg-arm64 "\"${CMAKE_CROSSCOMPILING_EMULATOR}\" \"${CMAKE_SYSROOT}/usr/bin/ffmpeg\"")
endif()
add_emulated(pkg-config "env PKG_CONFIG_SYSROOT_DIR=$ENV{PKG_CONFIG_SYSROOT_DIR} \
PKG_CONFIG_LIBDIR=$ENV{PKG_CONFIG_LIBDIR} ${PKG_CONFIG_EXECUTABLE}")

configure_file(CTestCustom.cmake.in ${PROJECT_BINARY_DIR}/CTestCustom.cmake @ONLY)

foreach(subject bootstrap compilers deploy package pixels sysroot)
  add_test(NAME Toolchain.${subject}
           COMMAND bats --print-output-on-failure ${CMAKE_CURRENT_SOURCE_DIR}/${subject}.bats)
  set_tests_properties(Toolchain.${subject} PROPERTIES TIMEOUT 900
                       ENVIRONMENT "CROSS_BUILD=${PROJECT_BINARY_DIR};SDK=${EDGEPIPE_SDK}")
endforeach()
# It is the longest, so it starts first.
set_tests_properties(Toolchain.pixels PROPERTIES COST 100)
