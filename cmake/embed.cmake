# husk_embed(TARGET NAMESPACE FOLDER) compiles FOLDER's *.py and *.json files into TARGET, and defines
#   std::string_view NAMESPACE::source(std::string_view name)
# which returns one by its path beneath FOLDER, and throws std::out_of_range for any other name, and
#   std::vector<std::string_view> NAMESPACE::names()
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(husk_embed target namespace folder)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.py ${folder}/*.json)
    string(MAKE_C_IDENTIFIER ${namespace} stem)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${stem}_embedded.cpp)
    add_custom_command(
      OUTPUT ${output}
      COMMAND ${CMAKE_COMMAND} -Dnamespace=${namespace} -Dfolder=${folder} -Doutput=${output}
              -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      VERBATIM)
    target_sources(${target} PRIVATE ${output})
  endfunction()
  return()
endif()

file(GLOB_RECURSE names RELATIVE ${folder} ${folder}/*.py ${folder}/*.json)
set(text "#include <stdexcept>\n#include <string>\n#include <string_view>\n#include <vector>\n\nnamespace ${namespace} {\n")
string(APPEND text "std::string_view source(std::string_view name) {\n")
foreach(name IN LISTS names)
  file(READ ${folder}/${name} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND text "  if (name == \"${name}\") return \"${escaped}\";\n")
endforeach()
string(APPEND text "  throw std::out_of_range(std::string(name));\n}\n")
list(JOIN names "\", \"" listed)
string(APPEND text "std::vector<std::string_view> names() { return {\"${listed}\"}; }\n}\n")
file(WRITE ${output} "${text}")
