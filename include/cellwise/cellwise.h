/* cellwise: batched sparse solvers for stiff chemistry. This header brings in the whole plain API.
 */
#ifndef CELLWISE_CELLWISE_H
#define CELLWISE_CELLWISE_H

#include "cellwise/chem.h"
#include "cellwise/context.h"
#include "cellwise/io.h"
#include "cellwise/iterative.h"
#include "cellwise/masked.h"
#include "cellwise/plan.h"
#include "cellwise/solver.h"
#include "cellwise/sparse.h"
#include "cellwise/spmv.h"
#include "cellwise/status.h"
#include "cellwise/vector.h"

#endif
