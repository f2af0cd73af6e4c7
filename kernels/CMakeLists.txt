edgepipe_library(edgepipe_kernels FOLDER . PUBLIC edgepipe_base PRIVATE opencv)

if(CMAKE_CXX_FLAGS MATCHES "fsanitize")
  # Unoptimised, a sanitized selftest takes minutes.
  target_compile_options(edgepipe_kernels PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
endif()

if(EDGEPIPE_WITH_CUDA)
  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS *.cu)
  target_sources(edgepipe_kernels PRIVATE ${cuda_sources})
  target_link_libraries(edgepipe_kernels PUBLIC CUDA::cudart_static)
endif()
