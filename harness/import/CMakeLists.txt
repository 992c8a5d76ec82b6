layoutbench_folder(import layoutbench_spec)

# --header opens libclang at run time, so the build needs none. If it sees one, the command tries that early.
find_library(LAYOUTBENCH_LIBCLANG_FILE NAMES libclang.so.1 clang)
if(NOT LAYOUTBENCH_LIBCLANG_FILE)
  set(LAYOUTBENCH_LIBCLANG_FILE libclang.so.1)
endif()
target_compile_definitions(layoutbench_import PRIVATE
                           LAYOUTBENCH_LIBCLANG_FILE="${LAYOUTBENCH_LIBCLANG_FILE}"
                           LAYOUTBENCH_TOOLKIT_ROOT="${LAYOUTBENCH_TOOLKIT_ROOT}")
target_link_libraries(layoutbench_import PRIVATE ${CMAKE_DL_LIBS} nlohmann_json::nlohmann_json)
