cellwise_sources(sparse/assemble.c sparse/matrix.c)
