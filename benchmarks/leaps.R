# Rscript leaps.R FOLDER N P: prints the best time, and writes the best subset of each size.
arguments <- commandArgs(trailingOnly = TRUE)
library(leaps)
n <- as.integer(arguments[2])
p <- as.integer(arguments[3])
X <- matrix(readBin(file.path(arguments[1], "X"), "double", n * p), n, p)
y <- readBin(file.path(arguments[1], "y"), "double", n)
colnames(X) <- paste0("x", seq_len(p))
search <- function(X) regsubsets(X, y, nvmax = ncol(X), method = "exhaustive", really.big = TRUE)
invisible(search(X[, 1:3]))
times <- c()
while (sum(times) < 0.25) {
  started <- Sys.time()
  fit <- search(X)
  times <- c(times, as.numeric(Sys.time() - started, units = "secs"))
}
members <- summary(fit)$which[, colnames(X)]
writeBin(as.double(t(members)), file.path(arguments[1], "members"))
cat(min(times))
