# A script that CPack runs on the installed files, to put them as Debian wants them.

if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)

if(EXISTS ${share}/man/man1/meshwright.1)
  execute_process(COMMAND gzip -9n ${share}/man/man1/meshwright.1 COMMAND_ERROR_IS_FATAL ANY)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()

# The licences stay where they are too, since the documents link to them.
set(doc ${share}/doc/meshwright)
file(READ ${doc}/LICENSE copyright)
if(EXISTS ${doc}/LICENSE.viewer)
  file(READ ${doc}/LICENSE.viewer bundled)
  string(APPEND copyright "\nThe page of `meshwright view` holds these libraries.\n\n${bundled}")
endif()
file(WRITE ${doc}/copyright "${copyright}")
