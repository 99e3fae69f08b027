# Makes the synthetic real_change_*.csv files and their answers. Run in this folder.
suppressMessages(library(survival))
set.seed(7)
save <- function(x, name) write.csv(x, paste0("real_change_", name, ".csv"), row.names = FALSE)
n <- 300
lag <- 120
people <- data.frame(person_id = 1:n, start = 0, end = sample(1000:1400, n, TRUE),
                     age = round(rnorm(n, 35, 9)), area = sample(c("a", "b"), n, TRUE))
level <- rnorm(n, 13, 2)
slope <- rnorm(n, -0.3, 2)
scores <- do.call(rbind, lapply(1:n, function(i) {
  date <- sort(sample(seq(-60, 1000, 20), sample(1:8, 1)))
  error <- rnorm(length(date), 0, ifelse(seq_along(date) == 1, 3, 1.5))
  total <- round(level[i] + slope[i] * date / 365.25 + error, 3)
  data.frame(person_id = i, date = date, total = pmin(pmax(total, 0), 26))
}))
day <- 20 * ceiling(rexp(n, exp(0.25 * (level + slope - 13)) / 1800) / 20)
day[day > people$end] <- Inf
save(people, "people"); save(scores, "assessments")
save(data.frame(person_id = 1:n, date = day, type = "general")[is.finite(day), ], "events")

own <- split(scores, scores$person_id)
moves <- t(sapply(Filter(function(s) nrow(s) >= 3, own), function(s) diff(s$total[1:3])))
intake <- min(1, (var(moves[, 2]) / 2) / (var(moves[, 1]) - var(moves[, 2]) / 2))
rows <- do.call(rbind, lapply(own, function(s) do.call(rbind, lapply(seq_len(nrow(s)), function(j) {
  i <- s$person_id[1]
  weight <- c(intake, rep(1, j - 1))
  mean <- weighted.mean(s$total[1:j], weight)
  recent <- weighted.mean(s$total[1:j], weight * 0.5^((s$date[j] - s$date[1:j]) / 180))
  stop <- min(s$date[j + 1] + lag, day[i], people$end[i], na.rm = TRUE)
  data.frame(people[i, c("person_id", "age", "area")], j, mean, shift = recent - mean,
             start = max(s$date[j] + lag, 0), stop, event = stop == day[i])
}))))
rows$shift <- rows$shift - ave(rows$shift, rows$j)
rows <- rows[rows$start < rows$stop, ]
cox <- coxph(Surv(start, stop, event) ~ shift + mean + age + strata(area), rows,
             cluster = person_id, control = coxph.control(eps = 1e-11))

later <- subset(merge(scores, rows), start < date & date <= stop & date + lag < day[person_id])
line <- lm(total ~ shift + mean + age + factor(paste(area, date %/% 365.25)), later)
x <- model.matrix(line)
bread <- solve(crossprod(x))
robust <- bread %*% crossprod(rowsum(x * resid(line), later$person_id)) %*% bread
plain <- bread * sum(resid(line)^2) / (nrow(x) - 3)

save(do.call(rbind, lapply(c(real_change = "shift", between_people = "mean"), function(term) {
  a <- coef(cox)[[term]]; a_var <- vcov(cox)[term, term]
  b <- coef(line)[[term]]; b_var <- max(robust[term, term], plain[term, term])
  outside <- function(r) (a - r * b)^2 / (a_var + r^2 * b_var) - qchisq(0.95, 1)
  limit <- function(side) exp(uniroot(outside, sort(a / b + c(0, 20 * side)), tol = 1e-12)$root)
  data.frame(coef = a / b, se = sqrt(a_var / b^2 + a^2 * b_var / b^4), hr = exp(a / b),
             hr_low = limit(-1), hr_high = limit(1), p = 2 * pnorm(-abs(a) / sqrt(a_var)))
})), "expected")
