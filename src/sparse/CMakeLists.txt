cellwise_sources(sparse/matrix.c cpu/sparse/assemble.c device/sparse/assemble.cu
                 device/sparse/primitives.cu)
