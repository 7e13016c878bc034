isobit_layer(isa USES wave)

# The tools' tables are built once, and take long to optimise.
set_source_files_properties(meaning.cpp table.cpp PROPERTIES COMPILE_OPTIONS -O1)
