cellwise_sources(vector/blocks.c vector/program.c vector/queue.c
                 cpu/vector/blocks.c cpu/vector/queue.c
                 device/vector/blocks.cu device/vector/queue.cu)
