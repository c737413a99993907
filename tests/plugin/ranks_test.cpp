// The plugin under MPIPlusX. Rank r holds 5 + r cells.
#include <cvode/cvode.h>
#include <mpi.h>
#include <nvector/nvector_mpiplusx.h>
#include <sunlinsol/sunlinsol_klu.h>

#include "plugin/trajectory.h"

namespace {

using namespace test;

int64_t cells_before(int64_t rank) {
  return 5 * rank + rank * (rank - 1) / 2;
}

class Ranks : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  }
  static void TearDownTestSuite() { MPI_Finalize(); }

  Ranks() { model.local = N_VGetLocalVector_MPIPlusX; }

  static Vector spread(N_Vector local) { return N_VMake_MPIPlusX(MPI_COMM_WORLD, local, sunctx()); }

  // This rank's cells at t = 40, from one process with the worst cell's norm.
  Numbers by_one_process(bool klu) const {
    Robertson whole(cells_before(ranks));
    const Vector y = serial_vector(whole.initial());
    Norm norm;
    EXPECT_OK(cw_cell_norm_attach(nullptr, y, whole.cells, CW_CELL_MAJOR, norm.out()));
    const Matrix A = whole.sparse_matrix(CSR_MAT);
    const Solver S = klu ? Solver(SUNLinSol_KLU(y, A, sunctx())) : solver_for(y, A, whole.cells);
    EXPECT_EQ(Cvode(whole, y, A, S).advance(40), CV_SUCCESS);
    return read(array_of(y) + 3 * cells_before(rank), 3 * model.cells);
  }

  inline static int rank = 0;
  inline static int ranks = 0;
  Robertson model{5 + rank, CW_CELL_MAJOR, cells_before(rank)};
};

TEST_F(Ranks, MatchOneProcess) {
  const Numbers by_klu = by_one_process(true), by_lu = by_one_process(false);
  for (const cw_method method : {CW_METHOD_LU, CW_METHOD_BICGSTAB})
    for (const bool batch : {false, true}) {
      const Vector local = batch ? model.batch_state() : serial_vector(model.initial());
      const Vector y = spread(local);
      Norm norm;
      ASSERT_OK(cw_cell_norm_attach(nullptr, y, model.cells, CW_CELL_MAJOR, norm.out()));
      const Matrix A = batch ? model.block_matrix() : model.sparse_matrix(CSR_MAT);
      const Solver S = solver_for(y, A, model.cells, method);
      EXPECT_EQ(Cvode(model, y, A, S).advance(40), CV_SUCCESS) << cw_last_error();
      EXPECT_LT(difference(read(local), by_klu, kTrace), 5e-6);
      if (method == CW_METHOD_LU && !batch) {
        EXPECT_EQ(read(local), by_lu);
      }
    }
}

TEST_F(Ranks, AllStopWhenOneFails) {
  for (const bool fatal : {false, true}) {
    const Vector local = serial_vector(model.initial()), y = spread(local);
    const Matrix A = model.sparse_matrix(CSR_MAT);
    const Solver S = solver_for(y, A, model.cells);
    model.tamper = [&](SUNMatrix J) {
      if (rank == ranks - 1 && fatal) SM_INDEXVALS_S(J)[2] = 5;
      if (rank == ranks - 1) SM_DATA_S(J)[0] = NAN;
    };
    EXPECT_EQ(Cvode(model, y, A, S).advance(40), fatal ? CV_LSETUP_FAIL : CV_CONV_FAILURE);
    EXPECT_EQ(std::string(cw_last_error()).find("another MPI rank") == std::string::npos,
              rank == ranks - 1);
  }
}

TEST_F(Ranks, AllRefuseWhenOneHasBadArguments) {
  const Vector local = serial_vector(model.initial()), y = spread(local);
  const Solver S = solver_for(y, model.sparse_matrix(CSR_MAT), rank == 0 ? 4 : model.cells);
  EXPECT_EQ(static_cast<SUNLinearSolver>(S), nullptr);
}

}  // namespace
