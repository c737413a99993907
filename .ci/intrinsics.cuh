// The intrinsics of nvcc that clang's CUDA headers lack, declared for clang-tidy.
// clang-format off
template <class T> __device__ T __ldca(const T *from);
template <class T> __device__ T __ldlu(const T *from);
template <class T, class Value> __device__ void __stcg(T *to, Value value);
template <class T, class Value> __device__ void __stcs(T *to, Value value);
template <class T, class Value> __device__ void __stwb(T *to, Value value);
