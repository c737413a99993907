cellwise_sources(
  chem/collections.c chem/draft.c chem/graph.c chem/mechanism.c
  chem/formula.c chem/fortran.c chem/fortran_source.c chem/scanner.c chem/symbols.c
  chem/variables.c
  chem/kpp.c chem/kpp_laws.c chem/kpp_sections.c
  chem/config.c chem/config_reactions.c chem/document.c
  chem/polynomials.c chem/programs.c chem/schedule.c
  chem/kinetics.c cpu/chem/kinetics.c device/chem/kinetics.cu)

# Without traps, floor and comparisons run in vector lanes. Clang warns of loops that it leaves scalar.
set_source_files_properties(../cpu/chem/kinetics.c DIRECTORY .. PROPERTIES COMPILE_OPTIONS
                            "-fno-trapping-math;$<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>")

cellwise_find(YAML yaml.h yaml)
if(CELLWISE_HAVE_YAML)
  target_link_libraries(cellwise_objects PUBLIC cellwise::found::YAML)
  set_source_files_properties(document.c DIRECTORY .. PROPERTIES COMPILE_DEFINITIONS CELLWISE_YAML)
else()
  message(STATUS "cellwise: no libyaml; building without CAMP and MUSICA mechanisms")
endif()
