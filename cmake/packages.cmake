# What `cpack` makes: a tarball, and on Debian and its kin a .deb.
set(CPACK_GENERATOR TGZ)
if(EXISTS /etc/debian_version)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT "The husk contributors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_FILE_NAME husk-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_DESCRIPTION "husk runs Python with no network, no mounts and hard limits, says exactly what
happened, and proves its claims on the host that it runs on. This package has
the command and the C++ library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git(/|$)" "^${PROJECT_SOURCE_DIR}/build[^/]*/" "/__pycache__/" "_cache/")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ${BUILD_SHARED_LIBS})
if(husk_fmt_range)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libfmt-dev (>= ${fmt_VERSION_MAJOR}), libfmt-dev (<< ${husk_fmt_end})")
endif()
# Not under Depends, since a client is often installed without apt. Python is only for building images.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "docker.io | docker-ce-cli | moby-cli | podman, python3, python3-pip")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS runsc)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_layout.cmake)

include(CPack)
