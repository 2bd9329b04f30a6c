# Rscript glmnet.R FOLDER N P THRESHOLD: prints the best time, and writes the coefficients.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(glmnet))
read <- function(name) readBin(file.path(arguments[1], name), "double", file.size(file.path(arguments[1], name)) / 8)
X <- matrix(read("X"), as.integer(arguments[2]), as.integer(arguments[3]))
y <- read("y")
alphas <- read("alphas")
glmnet.control(fdev = 0, devmax = 1)
solve <- function(X, y) glmnet(X, y, lambda = alphas, standardize = FALSE, intercept = FALSE,
                               thresh = as.numeric(arguments[4]), maxit = 1e7)
invisible(solve(diag(3), 1:3))
times <- c()
while (sum(times) < 0.25) {
  started <- Sys.time()
  fit <- solve(X, y)
  times <- c(times, as.numeric(Sys.time() - started, units = "secs"))
}
writeBin(as.vector(as.matrix(fit$beta)), file.path(arguments[1], "coefs"))
cat(min(times))
