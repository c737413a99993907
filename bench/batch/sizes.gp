# Plots one batch of `bench_batch sizes`:  gnuplot -c sizes.gp sizes.csv BATCH plot.svg
set terminal svg size 720,420 font "sans,13" background "white"
set output ARG3
set datafile separator ","
set datafile missing NaN
set title ARG2 . ": a set-up and six solves" noenhanced
set xlabel "cells"
set ylabel "ns per cell"
set logscale xy
set format xy "10^{%T}"
set grid
set key bottom left Left reverse

array solvers = ["KLU", "CPU", "GPU with host data", "GPU"]
plot for [k = 1:|solvers|] ARG1 \
  using 2:(strcol(1) eq ARG2 && strcol(3) eq solvers[k] ? $4 + 6 * $5 : NaN) \
  with linespoints linewidth 2 title solvers[k]
