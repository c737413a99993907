// The peers on the GPU: cuSPARSE's product, and a CG loop over it and cuBLAS.
#ifndef CELLWISE_BENCH_SPARSE_VENDOR_CUH
#define CELLWISE_BENCH_SPARSE_VENDOR_CUH

#include <cublas_v2.h>
#include <cusparse.h>

#include "harness.cuh"
#include "sparse/passes.h"

namespace bench {

inline void must(cusparseStatus_t status) {
  require(status == CUSPARSE_STATUS_SUCCESS, cusparseGetErrorString(status));
}

inline void must(cublasStatus_t status) {
  require(status == CUBLAS_STATUS_SUCCESS, cublasGetStatusString(status));
}

inline cusparseHandle_t cusparse() {
  static cusparseHandle_t handle = nullptr;
  if (!handle) must(cusparseCreate(&handle));
  return handle;
}

inline cublasHandle_t cublas() {
  static cublasHandle_t handle = nullptr;
  if (!handle) must(cublasCreate(&handle));
  return handle;
}

// y = A x by one of the CSR algorithms, with its preprocessing done.
class VendorProduct {
 public:
  VendorProduct(const cw_csr &a, cusparseSpMVAlg_t algorithm, const double *x, double *y)
      : algorithm_(algorithm) {
    must(cusparseCreateConstCsr(&a_, a.rows, a.columns, a.entries, a.row_starts, a.column_indices,
                                a.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    must(cusparseCreateConstDnVec(&x_, a.columns, x, CUDA_R_64F));
    must(cusparseCreateDnVec(&y_, a.rows, y, CUDA_R_64F));
    size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    must(cudaMalloc(&workspace_, bytes));
    call(cusparseSpMV_preprocess, workspace_);
  }
  VendorProduct(const VendorProduct &) = delete;
  ~VendorProduct() {
    cusparseDestroySpMat(a_);
    cusparseDestroyDnVec(x_);
    cusparseDestroyDnVec(y_);
    cudaFree(workspace_);
  }
  void operator()() const { call(cusparseSpMV, workspace_); }

 private:
  template <class Function, class Last>
  void call(Function function, Last last) const {
    const double one = 1, zero = 0;
    must(function(cusparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a_, x_, &zero, y_, CUDA_R_64F,
                  algorithm_, last));
  }

  cusparseSpMVAlg_t algorithm_;
  cusparseConstSpMatDescr_t a_ = nullptr;
  cusparseConstDnVecDescr_t x_ = nullptr;
  cusparseDnVecDescr_t y_ = nullptr;
  void *workspace_ = nullptr;
};

struct Scalars {
  double rho = 1, one = 1, dot = 0, norm = 0, ratio = 0, minus_ratio = 0;

  __host__ __device__ void divide(bool for_beta) {
    ratio = for_beta ? dot / rho : rho / dot;
    minus_ratio = -ratio;
    if (for_beta) rho = dot;
  }
};

static __global__ void divide_scalars(Scalars *scalars, bool for_beta) {
  scalars->divide(for_beta);
}

static __global__ void invert_diagonal(cw_csr a, double *inverse) {
  const int64_t i = cw::sparse::thread_index();
  if (i < a.rows) inverse[i] = 1 / cw_diagonal_or_one(&a, int32_t(i));
}

// cuBLAS's own dgmm takes twice as long.
static __global__ void scale_elements(int32_t length, const double *factors, const double *from,
                                      double *to) {
  const int64_t i = cw::sparse::thread_index();
  if (i < length) to[i] = factors[i] * from[i];
}

// CG with Jacobi. It forms the residual's norm in each iteration, but runs a given number of them.
class VendorCg {
 public:
  VendorCg(const cw_csr &a, cusparseSpMVAlg_t algorithm)
      : n_(a.rows), inverse_(n_), r_(n_), z_(n_), p_(n_), product_(a, algorithm, p_.data, z_.data) {
    must(cw::launch(gpu(), invert_diagonal, cw::sparse::each(n_), a, inverse_.data));
  }

  // With `resident` scalars, the host never waits for the GPU.
  void solve(const double *b, double *x, int iterations, bool resident) const {
    Scalars on_host;
    Scalars *s = resident ? on_device_.data : &on_host;
    const auto divide = [&](bool for_beta) {
      if (resident) return must(cw::launch(gpu(), divide_scalars, {1, 1}, s, for_beta));
      s->divide(for_beta);
    };
    double *r = r_.data, *z = z_.data, *p = p_.data;
    must(cw_copy(gpu(), on_device_.data, &on_host, sizeof on_host));
    must(cw_copy(gpu(), r, b, n_ * sizeof *r));
    must(cw_zero(gpu(), x, n_ * sizeof *x));
    must(cw_zero(gpu(), p, n_ * sizeof *p));
    must(cublasSetPointerMode(cublas(),
                              resident ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST));
    for (int iteration = 0; iteration < iterations; iteration++) {
      must(cw::launch(gpu(), scale_elements, cw::sparse::each(n_), n_, inverse_.data, r, z));
      must(cublasDdot(cublas(), n_, r, 1, z, 1, &s->dot));
      divide(true);
      must(cublasDscal(cublas(), n_, &s->ratio, p, 1));
      must(cublasDaxpy(cublas(), n_, &s->one, z, 1, p, 1));
      product_();
      must(cublasDdot(cublas(), n_, p, 1, z, 1, &s->dot));
      divide(false);
      must(cublasDaxpy(cublas(), n_, &s->ratio, p, 1, x, 1));
      must(cublasDaxpy(cublas(), n_, &s->minus_ratio, z, 1, r, 1));
      must(cublasDdot(cublas(), n_, r, 1, r, 1, &s->norm));
    }
    must(cublasSetPointerMode(cublas(), CUBLAS_POINTER_MODE_HOST));
  }

 private:
  int32_t n_;
  Buffer<double> inverse_, r_, z_, p_;
  Buffer<Scalars> on_device_{1};
  VendorProduct product_;
};

// ||found - expected|| / ||expected||; it spoils `found`.
inline double difference(int32_t length, double *found, const double *expected) {
  const double minus_one = -1;
  double error = 0, size = 0;
  must(cublasDaxpy(cublas(), length, &minus_one, expected, 1, found, 1));
  must(cublasDnrm2(cublas(), length, found, 1, &error));
  must(cublasDnrm2(cublas(), length, expected, 1, &size));
  return error / size;
}

}  // namespace bench

#endif
