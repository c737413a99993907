cellwise_sources(plan/plan.c plan/order.c plan/sort.c plan/structure.c plan/schedule.c
                 plan/program.c plan/banks.c plan/bundles.c plan/stream.c plan/pieces.c)
