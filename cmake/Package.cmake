set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR "")  # it would pack the build folder too: use git archive
set(CPACK_PACKAGE_VENDOR layoutbench)
set(CPACK_PACKAGE_CONTACT layoutbench CACHE STRING "The Maintainer of the Debian package")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)

if(LAYOUTBENCH_BUILD_HARNESS)
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}-cuda${CUDAToolkit_VERSION_MAJOR})
  set(CPACK_PACKAGE_DESCRIPTION
      "The layoutbench command, its stand-in for the CUDA runtime, its header-only device library and its CMake package.")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # The toolkit is no hard dependency, as it is often installed without the package manager.
  set(release ${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
      "libclang-dev, cuda-nvrtc-${release}, cuda-cupti-${release}, cuda-nvcc-${release}")
else()
  set(CPACK_SYSTEM_NAME headers)
  set(CPACK_PACKAGE_DESCRIPTION "The header-only device library of layoutbench, and its CMake package.")
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE all)
endif()

include(CPack)
