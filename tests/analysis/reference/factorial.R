# Writes the inputs and expected values of test_factor_tests.py. Run it in this directory.
library(clubSandwich)
library(car)
options(contrasts = c("contr.sum", "contr.poly"))
set.seed(1)
sizes <- c(4, 9, 6, 12, 5, 8)
d <- data.frame(
  condition = rep(rep(c("a", "b"), 3), sizes),
  participant_group = rep(rep(c("child", "teen", "adult"), each = 2), sizes)
)
d$age <- round(runif(44, 6, 30))
d$hand <- sample(c("left", "right"), 44, TRUE)
spread <- rep(c(3, 1, 2, 1, 1, 0.5), sizes)
for (k in 1:3) d[[paste0("y", k)]] <- round(0.05 * k * d$age + rnorm(44, 0, spread), 3)
write.csv(d, "factorial_input.csv", row.names = FALSE)
d$age <- d$age - mean(d$age)
cell <- paste(d$condition, d$participant_group)

# The outcomes are stacked, with each cell's residual variance as the working model.
test_term <- function(effect, formula, term, outcomes) {
  x <- model.matrix(formula, d)
  index <- match(term, c("1", attr(terms(formula), "term.labels"))) - 1
  squares <- rowSums(as.matrix(lm.fit(x, outcomes)$residuals)^2)
  variance <- ave(squares, cell) / ave(1 - hat(x, intercept = FALSE), cell)
  count <- ncol(outcomes)
  stacked <- kronecker(diag(count), x)
  fit <- lm(c(outcomes) ~ 0 + stacked)
  v <- vcovCR(fit, rep(1:44, count), "CR2", target = rep(variance, count), inverse_var = FALSE)
  test <- Wald_test(fit, constrain_zero(which(rep(attr(x, "assign") == index, count))), v, "HTZ")
  ss <- sapply(1:count, function(k) {
    table <- Anova(lm(update(formula, outcomes[, k] ~ .) |> `environment<-`(environment()), d), type = 3)
    table[c(index + 1, nrow(table)), "Sum Sq"]
  })
  data.frame(effect, statistic = test$Fstat, df = test$df_num, df_error = test$df_denom,
             p = test$p_val, effect_size = sum(ss[1, ]) / sum(ss))
}
y <- as.matrix(d[c("y1", "y2", "y3")])
means <- cbind(rowMeans(y))
changes <- y %*% contr.poly(3)
crossed <- ~ condition * participant_group
adjusted <- ~ condition * participant_group + age + hand
slopes <- ~ condition * participant_group + age + hand + condition:age + participant_group:age
write.csv(rbind(
  test_term("condition", crossed, "condition", means),
  test_term("group", crossed, "participant_group", means),
  test_term("condition_x_group", crossed, "condition:participant_group", means),
  test_term("session", crossed, "1", changes),
  test_term("group_x_session", crossed, "participant_group", changes),
  test_term("age", adjusted, "age", means),
  test_term("hand", adjusted, "hand", means),
  test_term("age_x_session", adjusted, "age", changes),
  test_term("group_adjusted", adjusted, "participant_group", means),
  test_term("group_x_age", slopes, "participant_group:age", means)
), "factorial_expected.csv", row.names = FALSE)

# These are written into the tests.
two <- d[d$participant_group != "teen", ]
print(unlist(t.test(y1 ~ participant_group, two)[c("statistic", "parameter", "p.value", "conf.int")]), digits = 10)
print(unlist(t.test(d$y2, d$y1, paired = TRUE)[c("estimate", "p.value")]), digits = 10)
r <- cor.test(resid(lm(y2 ~ cell, d)), resid(lm(y3 ~ cell, d)))$estimate
plain <- cor.test(d$y2, d$y3)
print(c(r, 2 * c(plain$estimate, plain$conf.int) / (1 + abs(c(plain$estimate, plain$conf.int)))), digits = 10)
print(which(abs(d$y1 - median(d$y1)) > 2.5 * mad(d$y1)) - 1)
print(which(abs(d$y1 - mean(d$y1)) > 2.5 * sd(d$y1)) - 1)
