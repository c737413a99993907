cellwise_sources(batch/solver.c batch/reports.c batch/choice.c batch/engine.c batch/pipeline.c
                 batch/packing.c batch/direct.c batch/iterative.c
                 cpu/batch/backend.c cpu/batch/sharing.c cpu/batch/portable.c)
if(CELLWISE_CUDA)
  cellwise_sources(device/batch/shapes.c device/batch/factor.cu device/batch/factor_alone.cu
                   device/batch/solve.cu device/batch/krylov.cu)
endif()

# The CPU kernels are compiled once for each instruction set, and chosen at run time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(flags_fma -mfma)
  set(flags_avx2 -mfma -mavx2)
  set(flags_avx512 -mfma -mavx512f -mavx512dq -mavx512vl)
  foreach(set fma avx2 avx512)
    cellwise_sources(cpu/batch/${set}.c)
    set_source_files_properties(../cpu/batch/${set}.c TARGET_DIRECTORY cellwise_objects
                                PROPERTIES COMPILE_OPTIONS "${flags_${set}}")
  endforeach()
endif()
set_source_files_properties(../device/batch/factor.cu ../device/batch/factor_alone.cu
                            ../device/batch/solve.cu
                            ../device/batch/krylov.cu TARGET_DIRECTORY cellwise_objects
                            PROPERTIES COMPILE_OPTIONS $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-fmad=false>)
