cellwise_sources(io/batch_read.c io/batch_write.c io/files.c io/input.c io/market_header.c
                 io/market_read.c io/market_write.c io/npy.c io/number.c io/output.c)
