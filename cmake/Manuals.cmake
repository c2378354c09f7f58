# The manual page and the completions, which the program prints itself.

set(MESHWRIGHT_NATIVE_PROGRAM "" CACHE FILEPATH
  "In a cross build, a meshwright of this version that runs here and prints the manuals")

if(MESHWRIGHT_NATIVE_PROGRAM)
  set(generator ${MESHWRIGHT_NATIVE_PROGRAM})
elseif(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  set(generator meshwright)
else()
  message(WARNING "There will be no manual page or completions: "
    "set CMAKE_CROSSCOMPILING_EMULATOR or MESHWRIGHT_NATIVE_PROGRAM")
  return()
endif()

function(meshwright_install_manual kind name folder)
  set(manual ${generated}/${name})
  add_custom_command(OUTPUT ${manual}
    COMMAND ${generator} --generate ${kind} > ${manual}
    DEPENDS ${generator}
    VERBATIM)
  target_sources(meshwright_manuals PRIVATE ${manual})
  install(FILES ${manual} DESTINATION ${folder})
endfunction()

add_custom_target(meshwright_manuals ALL)
meshwright_install_manual(man meshwright.1 ${CMAKE_INSTALL_MANDIR}/man1)
meshwright_install_manual(bash meshwright ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
meshwright_install_manual(zsh _meshwright ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
meshwright_install_manual(fish meshwright.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
