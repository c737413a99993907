// SUNDIALS' own CUDA vector and block-CSR matrix.
#include <cvode/cvode.h>
#include <nvector/nvector_cuda.h>
#include <sunmatrix/sunmatrix_cusparse.h>

#include "plugin/trajectory.h"

namespace {

using namespace test;

class CudaTypes : public testing::Test {
 protected:
  static constexpr int kCells = 37;

  void SetUp() override {
    SKIP_WITHOUT_GPU();
    ASSERT_EQ(cusparseCreate(&handle), CUSPARSE_STATUS_SUCCESS);
    model.values_of = [](SUNMatrix A) {
      cudaDeviceSynchronize();
      return SUNMatGetID(A) == SUNMATRIX_CUSPARSE ? SUNMatrix_cuSparse_Data(A)
                                                  : SUNMatrix_Cellwise_Data(A);
    };
  }
  void TearDown() override {
    if (handle) cusparseDestroy(handle);
  }

  Matrix cusparse_matrix(bool fixed_pattern = true) const {
    SUNMatrix A =
        SUNMatrix_cuSparse_NewBlockCSR(kCells, 3, 3, Robertson::kEntries, handle, sunctx());
    SUNMatrix_cuSparse_SetFixedPattern(A, fixed_pattern);
    SUNMatrix_cuSparse_CopyToDevice(A, nullptr, const_cast<int *>(Robertson::kRowStarts),
                                    const_cast<int *>(Robertson::kColumns));
    cudaDeviceSynchronize();
    return A;
  }

  Vector cuda_state(bool managed = false) const {
    Vector y = (managed ? N_VNewManaged_Cuda : N_VNew_Cuda)(3 * kCells, sunctx());
    write(y, model.initial());
    return y;
  }

  void expect_host_trajectory(N_Vector y, SUNMatrix A, SUNLinearSolver S) {
    const Vector serial = serial_vector(model.initial());
    const Matrix sparse = model.sparse_matrix(CSR_MAT);
    const Solver host = SUNLinSol_Cellwise(serial, sparse, kCells, sunctx());
    const Numbers expected = Cvode(model, serial, sparse, host).trajectory();
    EXPECT_LT(difference(Cvode(model, y, A, S).trajectory(), expected, kTrace), 5e-6);
  }

  Robertson model{kCells};
  cusparseHandle_t handle = nullptr;
};

TEST_F(CudaTypes, NeedOnlyAnotherConstructor) {
  for (const bool managed : {false, true}) {
    const Vector y = cuda_state(managed);
    const Matrix A = cusparse_matrix();
    expect_host_trajectory(y, A, Solver(SUNLinSol_Cellwise(y, A, kCells, sunctx())));
  }
}

TEST_F(CudaTypes, WorkWithBicgstabTheBlockMatrixAndTheCellNorm) {
  for (const bool block : {false, true}) {
    const Vector y = cuda_state();
    Norm norm;
    ASSERT_OK(cw_cell_norm_attach(nullptr, y, kCells, CW_CELL_MAJOR, norm.out()));
    const Matrix A = block ? model.block_matrix() : cusparse_matrix();
    expect_host_trajectory(y, A, solver_for(y, A, kCells, CW_METHOD_BICGSTAB));
  }
}

TEST_F(CudaTypes, WorkOnAStreamOfTheirOwnWhetherOrNotTheSolverKnowsIt) {
  Owned<cw_context, cw_context_destroy> streamed;
  const cw_context_options options = {.own_stream = true};
  ASSERT_OK(cw_context_create(&options, streamed.out()));
  auto *stream = static_cast<cudaStream_t>(cw_context_stream(streamed));
  cusparseSetStream(handle, stream);
  SUNCudaThreadDirectExecPolicy direct(256, stream);
  SUNCudaBlockReduceExecPolicy reducing(256, 0, stream);
  for (const bool known : {false, true}) {
    const Vector y = cuda_state();
    N_VSetKernelExecPolicy_Cuda(y, &direct, &reducing);
    const Matrix A = cusparse_matrix();
    const cw_sundials_options solver = {.context =
                                            known ? static_cast<cw_context *>(streamed) : nullptr};
    expect_host_trajectory(y, A,
                           Solver(SUNLinSol_CellwiseWithOptions(y, A, kCells, &solver, sunctx())));
  }
  cusparseSetStream(handle, nullptr);
}

TEST_F(CudaTypes, SayThatAPatternWasErased) {
  const Vector y = cuda_state();
  const Matrix A = cusparse_matrix(false);
  const Solver S = SUNLinSol_Cellwise(y, A, kCells, sunctx());
  EXPECT_EQ(Cvode(model, y, A, S).advance(1), CV_LSETUP_FAIL);
  EXPECT_THAT(cw_last_error(), testing::HasSubstr("SetFixedPattern"));
}

}  // namespace
