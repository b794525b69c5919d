# Run by CPack on the staged files: moves those that Debian keeps elsewhere.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
file(RENAME ${share}/doc/husk/LICENSE ${share}/doc/husk/copyright)
if(EXISTS ${share}/man/man1/husk.1)
  execute_process(COMMAND gzip -9 --no-name ${share}/man/man1/husk.1 COMMAND_ERROR_IS_FATAL ANY)
  # Debian's zsh reads site-functions only under /usr/local.
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()
