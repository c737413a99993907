// Whole trajectories, against CVODE with KLU.
#include <cvode/cvode.h>
#include <sunlinsol/sunlinsol_klu.h>

#include "plugin/trajectory.h"
#include "support/allocations.h"

namespace {

using namespace test;

constexpr int64_t kCells = 37;
constexpr int kBlockMatrix = -1;  // beside CSR_MAT and CSC_MAT

struct Outcome {
  Numbers states;
  long steps;
};

const Outcome &by_klu() {
  static const Outcome outcome = [] {
    Robertson model(kCells);
    const Vector y = serial_vector(model.initial());
    const Matrix A = model.sparse_matrix(CSC_MAT);
    const Solver S = SUNLinSol_KLU(y, A, sunctx());
    Cvode cvode(model, y, A, S);
    return Outcome{cvode.trajectory(), cvode.count(CVodeGetNumSteps)};
  }();
  return outcome;
}

void expect_trajectory_of_klu(Cvode &cvode) {
  EXPECT_LT(difference(cvode.trajectory(), by_klu().states, kTrace), 5e-6);
  EXPECT_LT(cvode.count(CVodeGetNumSteps), by_klu().steps * 3 / 2);
}

// CVODE on the batch vector and the block matrix.
struct Rig {
  explicit Rig(int64_t cells, const cw_sundials_options &options = {})
      : model(cells), S(SUNLinSol_CellwiseWithOptions(y, A, cells, &options, sunctx())) {}
  Robertson model;
  const Vector y = model.batch_state();
  const Matrix A = model.block_matrix();
  const Solver S;
  Cvode cvode{model, y, A, S};
};

class Trajectories : public testing::TestWithParam<std::tuple<bool, int, cw_layout, cw_method>> {};

INSTANTIATE_TEST_SUITE_P(Every, Trajectories,
                         testing::Combine(testing::Bool(),
                                          testing::Values(CSR_MAT, CSC_MAT, kBlockMatrix),
                                          testing::Values(CW_CELL_MAJOR, CW_SPECIES_MAJOR),
                                          testing::Values(CW_METHOD_LU, CW_METHOD_BICGSTAB)));

TEST_P(Trajectories, MatchKlu) {
  const auto [batch, type, layout, method] = GetParam();
  Robertson model(kCells, layout);
  const Vector y = batch ? model.batch_state() : serial_vector(model.initial());
  const Matrix A = type == kBlockMatrix ? model.block_matrix() : model.sparse_matrix(type);
  const Solver S = solver_for(y, A, kCells, method, layout);
  Cvode cvode(model, y, A, S);
  expect_trajectory_of_klu(cvode);
}

TEST(DropIn, MatchesKluWithOneLineChanged) {
  Robertson model(kCells);
  const Vector y = serial_vector(model.initial());
  const Matrix A = model.sparse_matrix(CSC_MAT);
  const Solver S = SUNLinSol_Cellwise(y, A, kCells, sunctx());
  Cvode cvode(model, y, A, S);
  EXPECT_LT(difference(cvode.trajectory(), by_klu().states, kTrace), 5e-6);
  EXPECT_NEAR(cvode.count(CVodeGetNumSteps), by_klu().steps, 0.1 * by_klu().steps);
}

TEST(DropIn, UnitesBlocksThatDifferAndChange) {
  for (const cw_method method : {CW_METHOD_LU, CW_METHOD_BICGSTAB}) {
    Robertson model(kCells);
    model.drops_zeros = true;
    const Vector y = serial_vector(model.initial());
    const Matrix A = model.sparse_matrix(CSR_MAT);
    const Solver S = solver_for(y, A, kCells, method);
    Cvode cvode(model, y, A, S);
    expect_trajectory_of_klu(cvode);
  }
}

// The matrix is zeroed before each Jacobian, which adds into it, under an iterative method too.
TEST(Jacobian, StartsFromZeroWithEveryMethod) {
  Rig rig(kCells, {.solver = {.method = CW_METHOD_BICGSTAB}});
  rig.model.tamper = [&](SUNMatrix J) {
    EXPECT_EQ(read(SUNMatrix_Cellwise_Data(J), 1)[0], -0.04 * rig.model.paces[0]);
  };
  ASSERT_EQ(rig.cvode.advance(40), CV_SUCCESS);
  EXPECT_GT(rig.cvode.count(CVodeGetNumJacEvals), 1);
}

TEST(Restart, AllocatesNothingAndRepeatsTheBits) {
  for (const cw_method method : {CW_METHOD_LU, CW_METHOD_BICGSTAB}) {
    Rig rig(kCells, {.solver = {.method = method}});
    const Numbers first = rig.cvode.trajectory();
    const int64_t before = allocations();
    write(rig.y, rig.model.initial());
    ASSERT_EQ(CVodeReInit(rig.cvode, 0, rig.y), 0);
    EXPECT_EQ(rig.cvode.trajectory(), first);
    EXPECT_EQ(allocations(), before);
  }
}

TEST(Output, ReachesAPointerThatWasTakenBeforeTheCall) {
  Robertson model(kCells);
  const Vector y = model.batch_state();
  const double *data = N_VCellwise_Data(y);
  const Matrix A = model.block_matrix();
  const Solver S = solver_for(y, A, kCells);
  Cvode cvode(model, y, A, S);
  ASSERT_EQ(cvode.advance(0.4), CV_SUCCESS);
  EXPECT_NEAR(read(data, 1)[0], by_klu().states[0], 1e-6);
}

TEST(Constraints, KeepConcentrationsFromGoingNegative) {
  Robertson model(kCells);
  const Vector y = model.batch_state();
  const Vector constraints = batch_vector(3, Numbers(3 * kCells, 1));
  const Matrix A = model.block_matrix();
  const Solver S = solver_for(y, A, kCells);
  Cvode cvode(model, y, A, S, 1e-2);
  ASSERT_EQ(CVodeSetConstraints(cvode, constraints), 0);
  ASSERT_EQ(cvode.advance(4e10), CV_SUCCESS);
  EXPECT_GT(N_VMin(y), -1e-8);
  EXPECT_NEAR(read(y)[2], 1, 1e-2);
}

// The last cell reacts, and the others are quiet. These callbacks make no pass of their own.
int lone_rhs(double t, N_Vector y, N_Vector f, void *model) {
  const Vector cell = serial_vector(read(array_of(y) + N_VGetLength(y) - 3, 3));
  Robertson::rhs(t, cell, cell, model);
  N_VConst(0, f);
  write(array_of(f) + N_VGetLength(f) - 3, read(cell));
  return 0;
}

int lone_jacobian(double, N_Vector y, N_Vector, SUNMatrix J, void *model, N_Vector, N_Vector,
                  N_Vector) {
  const int64_t last = N_VGetLength(y) / 3 - 1;
  const auto block = static_cast<Robertson *>(model)->block(read(array_of(y) + 3 * last, 3), 0);
  write(SUNMatrix_Cellwise_Data(J) + last * Robertson::kEntries, {block.begin(), block.end()});
  return 0;
}

Numbers lone_reacting_cell(int64_t cells, double end, bool batch, bool attach) {
  const Robertson grid(cells);
  const Vector y = batch ? grid.batch_state() : serial_vector(grid.initial());
  Norm norm;
  if (attach) {
    EXPECT_OK(cw_cell_norm_attach(nullptr, y, cells, CW_CELL_MAJOR, norm.out()));
  }
  const Matrix A = grid.block_matrix();
  const Solver S = solver_for(y, A, cells);
  Robertson model(1);
  Cvode cvode(model, y, A, S, 1e-4, lone_rhs);
  CVodeSetJacFn(cvode, lone_jacobian);
  EXPECT_EQ(cvode.advance(end), CV_SUCCESS);
  if (batch || attach) {
    const Vector errors = N_VClone(y), weights = N_VClone(y);
    CVodeGetEstLocalErrors(cvode, errors);
    CVodeGetErrWeights(cvode, weights);
    EXPECT_EQ(N_VCellwise_WorstCell(errors, weights), cells - 1);
  }
  return read(array_of(y) + 3 * (cells - 1), 3);
}

TEST(WorstCellNorm, GivesOneCellAmongAMillionQuietOnesItsOwnAnswer) {
  const double end = backend() == CW_BACKEND_CUDA ? 40 : 1e-3;  // for the time that it takes
  EXPECT_EQ(lone_reacting_cell(1'000'000, end, true, false),
            lone_reacting_cell(1, end, true, false));
}

TEST(WorstCellNorm, ServesASerialVectorWhereTheStockNormDilutes) {
  const Numbers alone = lone_reacting_cell(1, 40, false, true);
  EXPECT_EQ(lone_reacting_cell(1000, 40, false, true), alone);
  EXPECT_GT(difference(lone_reacting_cell(1000, 40, false, false), alone, kTrace), 1e-4);
}

TEST(Failure, InOneJacobianIsRetried) {
  for (const cw_method method : {CW_METHOD_LU, CW_METHOD_BICGSTAB}) {
    Rig rig(kCells, {.solver = {.method = method}});
    int jacobians = 0;
    rig.model.tamper = [&](SUNMatrix J) {
      if (++jacobians == 2) write(SUNMatrix_Cellwise_Data(J) + 5 * Robertson::kEntries, {NAN});
    };
    expect_trajectory_of_klu(rig.cvode);
    EXPECT_GT(rig.cvode.count(CVodeGetNumNonlinSolvConvFails), 0);
  }
}

TEST(Failure, ThatLastsStopsCvodeAndNamesTheCell) {
  Rig rig(1000);
  rig.model.tamper = [](SUNMatrix J) {
    write(SUNMatrix_Cellwise_Data(J) + 777 * Robertson::kEntries, {NAN});
  };
  EXPECT_EQ(rig.cvode.advance(40), CV_CONV_FAILURE);
  EXPECT_THAT(cw_last_error(), testing::HasSubstr("cell 777"));
  cw_cell_report failure = {};
  int64_t count = 0;
  ASSERT_OK(SUNLinSol_Cellwise_Failures(rig.S, 1, &failure, &count));
  EXPECT_EQ(count, 1);
  EXPECT_EQ(failure.cell, 777);
  EXPECT_EQ(failure.status, CW_CELL_NOT_FINITE);
}

TEST(Failure, AtAnIterationCapOfOneIsRetried) {
  Rig rig(kCells, {.solver = {.method = CW_METHOD_BICGSTAB, .max_iterations = 1}});
  ASSERT_EQ(rig.cvode.advance(0.4), CV_SUCCESS);
  EXPECT_LT(difference(read(rig.y), read(by_klu().states.data(), 3 * kCells), kTrace), 5e-6);
  EXPECT_GT(rig.cvode.count(CVodeGetNumLinConvFails), 0);
}

TEST(Failure, InAnAsynchronousSolveIsRetried) {
  Rig rig(kCells, {.solver = {.method = CW_METHOD_BICGSTAB}, .asynchronous = true});
  int jacobians = 0;
  rig.model.tamper = [&](SUNMatrix J) {
    if (++jacobians == 2) write(SUNMatrix_Cellwise_Data(J), {NAN});
  };
  expect_trajectory_of_klu(rig.cvode);
  EXPECT_GT(rig.cvode.count(CVodeGetNumNonlinSolvConvFails), 0);
  EXPECT_EQ(rig.cvode.count(CVodeGetNumLinConvFails), 0);
}

TEST(FatalError, InASetUpStopsCvode) {
  Robertson model(kCells);
  const Vector y = serial_vector(model.initial());
  const Matrix A = model.sparse_matrix(CSR_MAT);
  const Solver S = solver_for(y, A, kCells);
  Cvode cvode(model, y, A, S);
  model.tamper = [](SUNMatrix J) { SM_INDEXVALS_S(J)[2] = 5; };
  EXPECT_EQ(cvode.advance(40), CV_LSETUP_FAIL);
  EXPECT_THAT(
      cw_last_error(),
      testing::HasSubstr("entry (0, 5) of the sparse matrix, counting from 0, couples two cells"));
}

// CVODE takes a code from a solve that it does not know for success.
TEST(FatalError, InASolveStopsCvode) {
  Robertson model(kCells);
  const Vector y = serial_vector(model.initial());
  const Matrix A = model.sparse_matrix(CSR_MAT);
  const Solver S = solver_for(y, A, kCells);
  Cvode cvode(model, y, A, S);
  static_cast<SUNLinearSolver>(S)->ops->setup = [](SUNLinearSolver, SUNMatrix) { return 0; };
  EXPECT_EQ(cvode.advance(40), CV_LSOLVE_FAIL);
  EXPECT_THAT(cw_last_error(), testing::HasSubstr("SUNLinSolSetup first"));
}

}  // namespace
