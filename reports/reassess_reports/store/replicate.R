# Refits reassess's Cox models with R's survival package, and prints both sets of estimates.
# Run it from any folder: Rscript path/to/replicate.R
# It fails if any estimate differs, or if there is nothing to compare. README.txt says what it checks.
library(survival)

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
# Rscript writes each space in the path as ~+~. Under source(), use chdir = TRUE.
folder <- if (length(script)) dirname(gsub("~+~", " ", script[1], fixed = TRUE)) else "."
read <- function(name, ...) {
  read.csv(file.path(folder, paste0(name, ".csv")), encoding = "UTF-8", na.strings = "", ...)
}

# R's figures for one model, with names such as "loglik" and "coef x1".
refit <- function(rows, columns) {
  x <- as.matrix(rows[columns])
  fit <- coxph(Surv(start, stop, event) ~ x + strata(stratum), rows, cluster = cluster,
               ties = "efron", na.action = na.fail,
               control = coxph.control(eps = 1e-11, iter.max = 100))
  each <- function(quantity, values) setNames(values, paste(quantity, columns))
  # R's BIC for a Cox model counts events, not people.
  c(people = length(unique(rows$person_id)), events = fit$nevent, k = sum(!is.na(coef(fit))),
    loglik = fit$loglik[2], aic = AIC(fit), bic = BIC(fit), each("coef", coef(fit)),
    each("se", sqrt(diag(fit$naive.var))), each("robust_se", sqrt(diag(fit$var))))
}

# A coefficient or an error must agree to a millionth of the standard error, and the rest to 0.00001.
compare <- function(ours, theirs) {
  of_model <- is.na(ours$column)
  ours$R <- theirs[ifelse(of_model, ours$quantity, paste(ours$quantity, ours$column))]
  allowed <- ifelse(of_model, 1e-5, 1e-6 * theirs[paste("se", ours$column)])
  ours$agrees <- (abs(ours$ours - ours$R) <= allowed) %in% TRUE
  ours
}

models <- read("models")
estimates <- read("estimates", colClasses = c(column = "character", name = "character"))
if (nrow(models) == 0) stop("reassess fitted no model, so nothing was compared. See not_fitted.csv.")
if (!setequal(models$model, estimates$model)) stop("models.csv and estimates.csv list different models.")

differing <- character()
for (file in unique(models$rows)) {
  rows <- read(file, colClasses = c(person_id = "character"))
  for (i in which(models$rows == file)) {
    cat("\n", models$title[i], "\n", sep = "")
    theirs <- refit(rows, strsplit(models$columns[i], " ")[[1]])
    both <- compare(estimates[estimates$model == models$model[i], ], theirs)
    shown <- data.frame(term = ifelse(is.na(both$name), "", both$name), quantity = both$quantity,
                        reassess = sprintf("%.10g", both$ours), R = sprintf("%.10g", both$R),
                        check = ifelse(both$agrees, "", "DIFFERS"))
    print(shown, row.names = FALSE)
    if (!all(both$agrees)) differing <- c(differing, models$title[i])
  }
}

not_fitted <- read("not_fitted")
cat("\n", sprintf("Not fitted, so not checked: %s (%s)\n", not_fitted$title, not_fitted$reason), sep = "")
cat(sprintf("DIFFERS: %s\n", differing), sep = "")
if (length(differing)) stop("R differs from reassess on ", length(differing), " of ", nrow(models), " models.")
cat("R agrees with reassess on all", nrow(estimates), "figures of", nrow(models), "models.\n")
