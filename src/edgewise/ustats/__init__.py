"""The U-statistic engine: kernels, a plan, contractions, the jackknife."""
