# What R makes of official levels, for the synthetic cohort of description.R.
# Run from this folder: Rscript instrument.R
suppressPackageStartupMessages({
  library(survival)
  library(cmprsk)
})
d <- read.csv("description_people.csv")
d$level <- findInterval(d$score, c(7, 10)) + 1
horizons <- c(365, 730, 1095, 1825)

rates <- expand.grid(horizon_days = horizons, level = 1:3, group = c("", "a", "b", "c"))
rates <- cbind(rates, t(mapply(function(horizon, level, group) {
  own <- d[d$level == level & (group == "" | d$office == group), ]
  fit <- survfit(Surv(time, factor(status, 0:2)) ~ 1, own, conf.type = "logit")
  fit <- summary(fit, times = horizon, extend = TRUE)
  c(people = nrow(own), reoffended = sum(own$status == 1 & own$time <= horizon),
    rate = timepoints(cuminc(own$time, own$status), horizon)$est["1 1", 1],
    rate_low = fit$lower[, 2], rate_high = fit$upper[, 2])
}, rates$horizon_days, rates$level, as.character(rates$group))))
write.csv(rates, "instrument_rates.csv", row.names = FALSE)

harrell <- sapply(horizons, function(horizon) {
  fit <- concordance(Surv(pmin(time, horizon), status == 1 & time <= horizon) ~ level, d, reverse = TRUE)
  c(harrell_c = fit$concordance, se = sqrt(fit$var))
})
write.csv(data.frame(horizon_days = horizons, t(harrell)), "instrument_concordance.csv", row.names = FALSE)
