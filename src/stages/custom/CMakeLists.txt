edgepipe_library(edgepipe_custom_kernels FOLDER .
  PUBLIC edgepipe_stage_support
  PRIVATE ${CMAKE_DL_LIBS})

file(READ kernel_frame.hpp kernel_frame_text)
file(READ prelude.cuh prelude_text)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernel_frame.hpp prelude.cuh)
configure_file(embedded.hpp.in generated/stages/custom/embedded.hpp @ONLY)
target_include_directories(edgepipe_custom_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

set(nvrtc_versions 13,12)
if(EDGEPIPE_WITH_CUDA AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
  set(nvrtc_versions 12)
endif()
target_compile_definitions(edgepipe_custom_kernels PRIVATE EDGEPIPE_NVRTC_VERSIONS=${nvrtc_versions})
