# Stand-ins for what only a Jetson or a desktop GPU has. Tests choose among the folders that they are
# built into, with LD_LIBRARY_PATH and GST_PLUGIN_PATH.
set(built ${PROJECT_BINARY_DIR}/stand-ins)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-O1)

add_library(stand_in_core OBJECT block.cpp script.cpp)
target_link_libraries(stand_in_core PUBLIC edgepipe_options)

foreach(jetpack 6 7)
  set(library stand_in_jetpack${jetpack})
  add_library(${library} SHARED surface_library.cpp ${PROJECT_SOURCE_DIR}/src/media/nvmm/abi_check.cpp)
  target_compile_definitions(${library} PUBLIC STAND_IN_JETPACK=${jetpack})
  target_include_directories(${library} PUBLIC .)
  target_link_libraries(${library} PRIVATE stand_in_core ${CMAKE_DL_LIBS})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME nvbufsurface SOVERSION 1.0.0
                        LIBRARY_OUTPUT_DIRECTORY ${built}/jetpack${jetpack})
endforeach()

add_library(stand_in_elements OBJECT element.cpp software_codecs.cpp)
target_link_libraries(stand_in_elements PUBLIC edgepipe_options stand_in_jetpack6 PkgConfig::gstreamer)

foreach(kind jetson desktop)
  add_library(gststandin${kind} MODULE ${kind}_plugin.cpp)
  target_link_libraries(gststandin${kind} PRIVATE stand_in_elements)
  set_target_properties(gststandin${kind} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${built}/${kind})
endforeach()

add_library(stand_in_onnxruntime MODULE onnx_runtime.cpp)
target_link_libraries(stand_in_onnxruntime PRIVATE edgepipe_options ${CMAKE_DL_LIBS})
set_target_properties(stand_in_onnxruntime PROPERTIES OUTPUT_NAME onnxruntime
                      LIBRARY_OUTPUT_DIRECTORY ${built}/onnxruntime)

# GStreamer's plugin scanner cannot load code that is built for a sanitizer.
foreach(target stand_in_core stand_in_elements stand_in_jetpack6 stand_in_jetpack7 gststandinjetson
               gststandindesktop)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endforeach()

set(open_cuda_device _ZN8edgepipe16open_cuda_deviceEv)
set(lookup _ZN8edgepipe7kernels6lookupERKNS0_6StreamERKNS0_9PlaneJobsE)
add_executable(edgepipe-on-stand-ins stand_in_gpu.cpp)
target_compile_definitions(edgepipe-on-stand-ins PRIVATE OPEN_CUDA_DEVICE="${open_cuda_device}"
                                                         LOOKUP="${lookup}")
target_link_options(edgepipe-on-stand-ins PRIVATE
                    LINKER:--wrap=${open_cuda_device},--wrap=${lookup},--wrap=connect)
target_link_libraries(edgepipe-on-stand-ins PRIVATE edgepipe_main stand_in_jetpack6)
add_dependencies(edgepipe-on-stand-ins stand_in_jetpack7 gststandinjetson gststandindesktop
                 stand_in_onnxruntime)
