find_package(CLI11 REQUIRED)
isobit_layer(cli USES api compat isa measure)
target_link_libraries(isobit_cli PRIVATE CLI11::CLI11)
# CLI11 takes long to optimise, and runs once.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O1)

add_executable(isobit main.cpp)
target_link_libraries(isobit PRIVATE isobit_cli)
