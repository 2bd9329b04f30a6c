# Rscript error_control.R PACKAGE N P RHO S C SECONDS SEED: replicates a study for that long.
# Prints the time, the number of replications, and the totals of true and of false positives.
arguments <- commandArgs(trailingOnly = TRUE)
package <- arguments[1]
suppressMessages(library(package, character.only = TRUE))
settings <- as.list(setNames(as.numeric(arguments[-1]), c("n", "p", "rho", "s", "C", "seconds", "seed")))
n <- settings$n
p <- settings$p
s <- settings$s
set.seed(settings$seed)

draw_toeplitz <- function(rho) {
  X <- matrix(rnorm(n * p), n, p)
  for (j in 2:p) X[, j] <- rho * X[, j - 1] + sqrt(1 - rho^2) * X[, j]
  X
}

# The steps of knockoff.filter, without its checks of the input.
by_knockoff <- function(X, y) {
  pairs <- create.fixed(scale(X, scale = FALSE), method = "equi")
  W <- stat.glmnet_lambdasmax(pairs$X, pairs$Xk, y - mean(y))
  which(W >= knockoff.threshold(W, fdr = 0.2, offset = 1))
}

by_stabs <- function(X, y) {
  colnames(X) <- seq_len(p)
  stabsel(X, y, fitfun = glmnet.lasso, cutoff = 0.75, PFER = 1, B = 100, sampling.type = "MB",
          assumption = "none", papply = lapply, verbose = FALSE)$selected
}

select <- list(knockoff = by_knockoff, stabs = by_stabs)[[package]]

one_replication <- function() {
  X <- draw_toeplitz(settings$rho)
  y <- drop(X[, 1:s] %*% sample(c(-1, 1) * settings$C, s, replace = TRUE)) + rnorm(n)
  selected <- select(X, y)
  .lm.fit(cbind(1, X[, selected]), y)
  c(1, sum(selected <= s), sum(selected > s))
}

invisible(one_replication())
totals <- c(0, 0, 0)
started <- Sys.time()
elapsed <- function() as.numeric(Sys.time() - started, units = "secs")
while (elapsed() < settings$seconds) totals <- totals + one_replication()
cat(elapsed(), totals)
