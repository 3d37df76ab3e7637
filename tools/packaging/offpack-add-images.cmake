# offpack_add_images(<target> [NAME <name>] [RUNTIME <runtime>] [COMPRESS <codec>] [STATIC]
#                    [BUNDLE_OPTIONS <word>...] [WRAP_OPTIONS <word>...] [DEPENDS <file or target>...]
#                    IMAGE <file or target> [TARGET <spec>] [KIND <kind>] [KERNELS <name>...]
#                          [REQUIRES <aspect>...] [SUB_GROUP_SIZE <n>] [WORK_GROUP_SIZE <x,y,z>]
#                          [SET <[set/]key=value>...] [PROPERTIES <file>]
#                    [IMAGE ...]...)
#
# Bundles the images into one container, wraps it, and links the object into the target. See installing.md.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# A relative path is a source file if there is one, and otherwise something that this directory builds.
function(_offpack_locate result name)
  if(TARGET "${name}")
    set(name "$<TARGET_FILE:${name}>")
  elseif(NOT IS_ABSOLUTE "${name}" AND NOT name MATCHES "^\\$<")
    if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${name}")
      set(name "${CMAKE_CURRENT_SOURCE_DIR}/${name}")
    else()
      set(name "${CMAKE_CURRENT_BINARY_DIR}/${name}")
    endif()
  endif()
  set(${result} "${name}" PARENT_SCOPE)
endfunction()

# Appends one image's arguments for `offpack bundle` to the caller's `words`, and its files to `inputs`.
function(_offpack_describe_image)
  cmake_parse_arguments(arg "" "IMAGE;TARGET;KIND;SUB_GROUP_SIZE;WORK_GROUP_SIZE;PROPERTIES"
                        "KERNELS;REQUIRES;SET" ${ARGN})
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT DEFINED arg_IMAGE)
    list(JOIN ARGN " " given)
    message(FATAL_ERROR "offpack_add_images: cannot read '${given}'. "
                        "Each IMAGE takes one file, and options for the whole container come first.")
  endif()
  _offpack_locate(image "${arg_IMAGE}")
  list(APPEND words "${image}")
  list(APPEND inputs "${image}")
  if(DEFINED arg_PROPERTIES)
    _offpack_locate(arg_PROPERTIES "${arg_PROPERTIES}")
    list(APPEND inputs "${arg_PROPERTIES}")
  endif()
  set(keywords TARGET KIND KERNELS REQUIRES SUB_GROUP_SIZE WORK_GROUP_SIZE SET PROPERTIES)
  set(options target kind kernel requires sub-group-size work-group-size set properties)
  foreach(keyword option IN ZIP_LISTS keywords options)
    foreach(value IN LISTS arg_${keyword})
      list(APPEND words "--${option}=${value}")
    endforeach()
  endforeach()
  set(words "${words}" PARENT_SCOPE)
  set(inputs "${inputs}" PARENT_SCOPE)
endfunction()

# Through properties, since target_link_libraries() would fix which of its two signatures the caller may use.
function(_offpack_link target library)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "STATIC_LIBRARY")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<LINK_ONLY:${library}>)
  endif()
endfunction()

function(offpack_add_images target)
  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE)_LIBRARY)$")
    message(FATAL_ERROR "offpack_add_images: ${target} must be a program, or a static, shared or module library")
  endif()
  list(FIND ARGN IMAGE first_image)
  if(first_image EQUAL -1)
    message(FATAL_ERROR "offpack_add_images: give ${target} at least one IMAGE")
  endif()
  list(SUBLIST ARGN 0 ${first_image} options)
  list(SUBLIST ARGN ${first_image} -1 images)
  cmake_parse_arguments(arg "STATIC" "NAME;RUNTIME;COMPRESS" "BUNDLE_OPTIONS;WRAP_OPTIONS;DEPENDS" ${options})
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "offpack_add_images: unknown arguments before the first IMAGE: ${arg_UNPARSED_ARGUMENTS}")
  endif()

  set(words ${arg_BUNDLE_OPTIONS})
  set(inputs ${arg_DEPENDS})
  set(image "")
  foreach(word IN LISTS images ITEMS IMAGE)
    if(word STREQUAL "IMAGE" AND NOT image STREQUAL "")
      _offpack_describe_image(${image})
      set(image "")
    endif()
    list(APPEND image "${word}")
  endforeach()

  if(NOT DEFINED arg_NAME)
    set(arg_NAME images)
  endif()
  set(step ${target}-${arg_NAME})
  if(TARGET ${step})
    message(FATAL_ERROR "offpack_add_images: the name ${step} is taken; give this call another NAME")
  endif()
  if(NOT DEFINED arg_RUNTIME)
    set(arg_RUNTIME native)
  endif()
  set(wrap_words --runtime=${arg_RUNTIME})
  if(DEFINED arg_COMPRESS)
    list(PREPEND words --compress=${arg_COMPRESS})
  endif()
  if(CMAKE_CROSSCOMPILING)
    list(APPEND wrap_words --host-triple=${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
  endif()
  if(type STREQUAL "STATIC_LIBRARY")
    # Nothing refers to the object, so the linker would leave it in the archive.
    string(MAKE_C_IDENTIFIER offpack_images_${step} anchor)
    list(APPEND wrap_words --anchor=${anchor})
    target_link_options(${target} INTERFACE LINKER:--undefined=${anchor})
  endif()
  set(program $<TARGET_FILE:offpack::program>)
  if(OFFPACK_PROGRAM)
    set(program ${OFFPACK_PROGRAM})
  endif()

  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${step})
  set(objects ${stem}.o)
  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(multi_config)
    list(TRANSFORM CMAKE_CONFIGURATION_TYPES REPLACE ".+" "${stem}-\\0.o" OUTPUT_VARIABLE objects)
    string(APPEND stem -$<CONFIG>)
  endif()
  add_custom_command(OUTPUT ${stem}.o ${stem}.ofp
    COMMAND ${program} bundle -o ${stem}.ofp ${words}
    COMMAND ${program} wrap -o ${stem}.o ${wrap_words} ${arg_WRAP_OPTIONS} ${stem}.ofp
    DEPENDS ${program} ${inputs}
    COMMENT "Packing device images for ${target}"
    VERBATIM)
  # The step is a target of its own so that the call may come from another directory than the target's.
  add_custom_target(${step} DEPENDS ${stem}.o)
  add_dependencies(${target} ${step})
  set_source_files_properties(${objects} TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON EXTERNAL_OBJECT ON)
  target_sources(${target} PRIVATE ${stem}.o)

  if(arg_RUNTIME STREQUAL "native" AND arg_STATIC)
    _offpack_link(${target} offpack::offpack_static)
  elseif(arg_RUNTIME STREQUAL "native")
    _offpack_link(${target} offpack::offpack)
  endif()
endfunction()

cmake_policy(POP)
