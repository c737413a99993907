/* The sizes of the C structs and the last of each enumeration, which the Fortran module repeats. */
#include "cellwise/cellwise.h"

const int64_t c_sizes[] = {sizeof(cw_context_options), sizeof(cw_plan_info),
                           sizeof(cw_solver_options),  sizeof(cw_matrices),
                           sizeof(cw_vectors),         sizeof(cw_cell_report),
                           sizeof(cw_solver_info)};

const int c_constants[] = {CW_ERROR_UNSUPPORTED, CW_BACKEND_CUDA,  CW_DEVICE,
                           CW_SPECIES_MAJOR,     CW_METHOD_CG,     CW_PRECONDITIONER_NONE,
                           CW_CELL_STAGNATED,    CW_CURRENT_DEVICE};
