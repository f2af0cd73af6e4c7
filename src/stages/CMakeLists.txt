edgepipe_library(edgepipe_stage_support
  SOURCES support/conversion.cpp support/luma.cpp support/parameter.cpp support/recipe.cpp
          support/stage.cpp
  PUBLIC edgepipe_kernels nlohmann_json::nlohmann_json)

edgepipe_library(edgepipe_stage_types OBJECT
  SOURCES
    convert.cpp
    convolve.cpp
    equalize.cpp
    gaussian.cpp
    grayscale.cpp
    histogram.cpp
    levels.cpp
    resize.cpp
    sobel.cpp
    threshold.cpp
  PUBLIC edgepipe_stage_support)

# Stages register themselves, and nothing refers to them: from an archive they would not be linked.
add_library(edgepipe_stages INTERFACE)
target_link_libraries(edgepipe_stages INTERFACE $<TARGET_OBJECTS:edgepipe_stage_types>
                                                edgepipe_stage_support)
add_dependencies(edgepipe_stages edgepipe_stage_types)
