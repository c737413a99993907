# The SUNDIALS plugin. It sees only the solver library's public headers.

add_library(cellwise_sundials_objects OBJECT
            access.c batch_vector.c block_matrix.c block_store.c cell_norm.c cusparse_matrix.c
            linear_solver.c pattern.c ranks.c sparse_matrix.c vector_family.c)
target_link_libraries(cellwise_sundials_objects PUBLIC ${CELLWISE_SUNDIALS_BASE} OpenMP::OpenMP_C m)
cellwise_library(cellwise_sundials USES cellwise)
target_link_libraries(cellwise_sundials_shared PUBLIC ${CELLWISE_SUNDIALS_BASE})
target_link_libraries(cellwise_sundials_static PUBLIC ${CELLWISE_SUNDIALS_BASE})
