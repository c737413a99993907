#!/bin/sh
# A day of tropospheric chemistry over a varied grid, compared with one CVODE and KLU per cell.
#
#   sh models/demo.sh CELLWISE FOLDER [CELLS]
set -eu
cellwise=$1 folder=$2
if "$cellwise" info --json | grep -q '"backend": "cuda"'; then cells=100000; else cells=4000; fi
cells=${3:-$cells}
mkdir -p "$folder"

# 40 latitudes from the equator to the pole, and longitudes all round, from clean air to smog.
awk -v cells="$cells" 'BEGIN {
  srand(1)
  print "cell,temperature [K],time_offset [h],H2O [ppm],NO [ppb],NO2 [ppb],CO [ppb],C3H8 [ppb]"
  for (cell = 0; cell < cells; cell++) {
    temperature = 303 - cell % 40 - 5 * rand()
    nox = 0.05 * 400 ^ rand()
    voc = 0.5 * 20 ^ rand()
    printf "%d,%.1f,%.3f,%.0f,%.4g,%.4g,%.4g,%.4g\n", cell, temperature, 24 * cell / cells,
           15000 * exp((temperature - 298) / 16), nox / 5, nox, 80 + 40 * voc, 2 * voc
  }
}' > "$folder/grid.csv"

set -- run "$(dirname "$0")/troposphere.def" --conditions "$folder/grid.csv" --pressure 1atm \
  --species O3,OH,NO2,PAN --output "$folder/day.csv" --compare
if "$cellwise" run "$2" --start 0 --end 1 --species O3 --plot "$folder/day.svg" > /dev/null 2>&1; then
  set -- "$@" --plot "$folder/day.svg"
fi
echo "$cellwise $*"
exec "$cellwise" "$@"
