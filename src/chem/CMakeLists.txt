cellwise_sources(
  chem/collections.c chem/draft.c chem/graph.c chem/mechanism.c
  chem/formula.c chem/fortran.c chem/kpp.c chem/kpp_laws.c chem/kpp_sections.c chem/scanner.c
  chem/symbols.c
  chem/polynomials.c chem/programs.c chem/schedule.c
  chem/kinetics.c cpu/chem/kinetics.c device/chem/kinetics.cu)
