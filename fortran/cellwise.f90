! The plain API for Fortran: `use cellwise` brings in these names and no others.
module cellwise
  use cellwise_types, only: &
    CW_OK, CW_ERROR_ARGUMENT, CW_ERROR_MEMORY, CW_ERROR_DEVICE, CW_ERROR_FILE, CW_ERROR_LIMIT, &
    CW_ERROR_UNSUPPORTED, CW_BACKEND_AUTO, CW_BACKEND_CPU, CW_BACKEND_CUDA, CW_HOST, CW_PINNED, &
    CW_DEVICE, CW_CELL_MAJOR, CW_SPECIES_MAJOR, CW_METHOD_AUTO, CW_METHOD_LU, CW_METHOD_BICGSTAB, &
    CW_METHOD_CG, CW_PRECONDITIONER_JACOBI, CW_PRECONDITIONER_NONE, CW_CELL_SOLVED, &
    CW_CELL_RESCUED, CW_CELL_NOT_FINITE, CW_CELL_SINGULAR, CW_CELL_ITERATION_LIMIT, &
    CW_CELL_BREAKDOWN, CW_CELL_STAGNATED, CW_CURRENT_DEVICE, cw_context_options, cw_plan_info, &
    cw_solver_options, cw_cell_report, cw_solver_info
  use cellwise_context, only: &
    cw_last_error, cw_version, cw_backend_name, cw_device_count, cw_context, cw_context_create, &
    cw_context_destroy, cw_context_backend, cw_context_space, cw_context_stream, &
    cw_context_synchronize, cw_allocate, cw_free, cw_copy
  use cellwise_plan, only: &
    cw_plan, cw_plan_create_csr, cw_plan_create_csc, cw_plan_create_coo, cw_plan_destroy, &
    cw_plan_describe
  use cellwise_solver, only: &
    cw_solver, cw_solver_create, cw_solver_destroy, cw_solver_setup, cw_solver_solve, &
    cw_solver_failures, cw_solver_report, cw_solver_memory, cw_solver_describe, cw_method_name, &
    cw_cell_status_name
  implicit none
end module
