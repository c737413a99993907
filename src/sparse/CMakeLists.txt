cellwise_sources(sparse/matrix.c cpu/sparse/assemble.c cpu/sparse/group.c device/sparse/assemble.cu
                 device/sparse/primitives.cu)
cellwise_sources(sparse/masked.c cpu/sparse/masked.c device/sparse/masked.cu)
cellwise_sources(sparse/panel.c cpu/sparse/panel.c device/sparse/panel.cu)
cellwise_sources(sparse/reduce.c cpu/sparse/reduce.c device/sparse/reduce.cu)
cellwise_sources(sparse/spmv.c cpu/sparse/spmv.c device/sparse/spmv.cu device/sparse/tiling.cu)
cellwise_sources(sparse/iterative.c cpu/sparse/iterative.c device/sparse/iterative.cu)
