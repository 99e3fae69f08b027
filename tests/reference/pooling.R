# Writes pooling_studies.csv and pooling_expected.csv, by metafor. Run it in this folder.
suppressMessages(library(metafor))
set.seed(1)
made <- function(case, k, tau, noise = 1) {
  se <- runif(k, 0.01, 0.05)
  data.frame(case, effect = signif(rnorm(k, 0.1, sqrt(tau^2 + (noise * se)^2)), 3), se = signif(se, 3))
}
studies <- rbind(
  made("differ", 12, 0.05), made("alike", 12, 0, 0.95), made("too alike", 5, 0, 0.2),
  made("three", 3, 0.2), made("two", 2, 0.2)
)
expected <- do.call(rbind, lapply(split(studies, studies$case), function(own) {
  fit <- function(method, test) {
    rma(effect, sei = se, data = own, method = method, test = test, control = list(tol = 1e-14))
  }
  knha <- fit("PM", "knha")
  normal <- fit("PM", "z")
  new <- predict(fit("PM", "adhoc"))
  data.frame(
    case = own$case[1], value = c(knha$beta), knha_low = knha$ci.lb, knha_high = knha$ci.ub,
    normal_low = normal$ci.lb, normal_high = normal$ci.ub, new_low = new$pi.lb, new_high = new$pi.ub,
    tau = sqrt(knha$tau2), i2 = fit("DL", "z")$I2 / 100, first_weight = weights(knha)[1] / 100
  )
}))
write.csv(studies, "pooling_studies.csv", row.names = FALSE)
write.csv(expected, "pooling_expected.csv", row.names = FALSE)
