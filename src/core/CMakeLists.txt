cellwise_sources(core/arena.c core/context.c core/error.c core/memory.c core/order.c
                 device/runtime.cu)
