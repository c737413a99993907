# KLU as a judge and a baseline. KLU is under the LGPL, so the solver library never links this.

add_library(cellwise_reference STATIC baseline.c columns.c refined.c synthetic.c)
target_include_directories(cellwise_reference PUBLIC ..)
target_link_libraries(cellwise_reference PUBLIC cellwise_static
                      PRIVATE cellwise::found::KLU OpenMP::OpenMP_C m)
