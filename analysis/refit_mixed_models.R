# Refit the whack-a-mole study's mixed models with lme4 and emmeans, from tempolearn's tidy tables.
#
#   Rscript analysis/refit_mixed_models.R STUDY/derivatives/analysis
#
# It writes lme4_statistics.csv beside statistics.csv and prints the largest differences.
# To extend a model, source() this file and change the formulas.

suppressPackageStartupMessages({
  library(lme4)
  library(emmeans)
})

# At lme4's default tolerance its standard errors are off in the third decimal in small samples.
PRECISE <- glmerControl(
  optimizer = "bobyqa", tolPwrss = 1e-12, check.conv.singular = "ignore",
  optCtrl = list(maxfun = 1e5)
)
RULES <- c("both", "high", "low")
TYPES <- c("same_vs_both", "same_vs_low", "same_vs_high", "high_vs_both", "low_vs_both")

# lme4 bounds the diagonal of its Cholesky factor at zero, and can stop on that bound below the
# maximum. A precise singular fit is therefore repeated from the other side of the bound.
fit <- function(formula, data, control) {
  model <- glmer(formula, data, binomial, control = control)
  if (!identical(control, PRECISE) || !isSingular(model)) return(model)
  theta <- getME(model, "theta")
  start <- list(theta = ifelse(getME(model, "lower") == 0, theta + 0.1, -theta))
  restarted <- glmer(formula, data, binomial, control = control, start = start)
  if (logLik(restarted) > logLik(model) + 1e-6) restarted else model
}

result <- function(test, estimate = NA, se = NA, statistic = NA, p = NA, p_adjusted = NA,
                   model_se = NA, chi2 = NA) {
  data.frame(test, estimate, se, statistic, p, p_adjusted, model_se, chi2)
}

# Each participant's Laplace deviance at c(theta, beta), for a model with one (... | participant).
get_participant_deviances <- function(model, parameters) {
  is_theta <- seq_along(parameters) <= length(getME(model, "theta"))
  z <- getME(model, "mmList")[[1]]
  root <- diag(ncol(z))
  root[lower.tri(root, diag = TRUE)] <- parameters[is_theta]
  offset <- getME(model, "X") %*% parameters[!is_theta]
  y <- getME(model, "y")
  trial_counts <- weights(model)
  fitted_modes <- matrix(getME(model, "u"), ncol(z))
  row_indices <- split(seq_along(y), getME(model, "flist")[[1]])
  sapply(seq_along(row_indices), function(index) {
    rows <- row_indices[[index]]
    loadings <- z[rows, , drop = FALSE] %*% root
    u <- fitted_modes[, index]
    for (iteration in 1:3) {
      p <- as.vector(plogis(offset[rows] + loadings %*% u))
      curvature <- diag(ncol(z)) + crossprod(loadings, trial_counts[rows] * p * (1 - p) * loadings)
      u <- u + solve(curvature, crossprod(loadings, trial_counts[rows] * (y[rows] - p)) - u)
    }
    log_likelihood <- sum(trial_counts[rows] * (y[rows] * log(p) + (1 - y[rows]) * log(1 - p)))
    sum(u^2) + log(det(curvature)) - 2 * log_likelihood
  })
}

# The model-based and the sandwich covariance of the fixed effects, from lme4's Hessian. The first
# equals vcov(model), except where a singular fit makes vcov() fall back on an approximation.
get_covariances <- function(model) {
  parameters <- c(getME(model, "theta"), fixef(model))
  is_theta <- seq_along(parameters) <= length(getME(model, "theta"))
  gradients <- apply(1e-5 * diag(length(parameters)), 1, function(step) {
    get_participant_deviances(model, parameters + step) -
      get_participant_deviances(model, parameters - step)
  }) / 2e-5
  hessian <- model@optinfo$derivs$Hessian
  projection <- MASS::ginv(hessian[is_theta, is_theta], 1e-5) %*% hessian[is_theta, !is_theta]
  covariance <- 2 * solve(hessian[!is_theta, !is_theta] - hessian[!is_theta, is_theta] %*% projection)
  scores <- (gradients[, !is_theta] - gradients[, is_theta, drop = FALSE] %*% projection) / 2
  list(model = covariance, sandwich = crossprod(scores %*% covariance))
}

# A model with what its tests need. The paper's models have lme4's own z and chi-squared tests.
prepare_tests <- function(model, paper, group_count = 1) {
  if (paper) return(list(fit = model, df = Inf, covariance = as.matrix(vcov(model))))
  n <- ngrps(model)[[1]]
  covariances <- get_covariances(model)
  df <- n - group_count
  c(covariances, list(fit = model, n = n, df = df, covariance = covariances$sandwich * n / df))
}

coefficient <- function(test, model, term) {
  index <- match(term, names(fixef(model$fit)))
  estimate <- fixef(model$fit)[[index]]
  se <- sqrt(model$covariance[index, index])
  model_se <- if (is.finite(model$df)) sqrt(model$model[index, index]) else NA
  result(test, estimate, se, estimate / se, 2 * pt(-abs(estimate / se), model$df), NA, model_se)
}

likelihood_ratio <- function(test, reduced, full) {
  table <- anova(reduced, full$fit)
  chi2 <- table$Chisq[2]
  if (is.infinite(full$df)) return(result(test, statistic = chi2, p = table$`Pr(>Chisq)`[2]))
  contrasts <- MASS::Null(qr.solve(getME(full$fit, "X"), getME(reduced, "X")))
  project <- function(covariance) t(contrasts) %*% covariance %*% contrasts
  dispersion <- mean(diag(solve(project(full$model), project(full$sandwich))))
  df <- ncol(contrasts)
  df_error <- full$df - df + 1
  f <- expm1(chi2 / dispersion / full$n) * df_error / df
  result(test, statistic = f, p = pf(f, df, df_error, lower.tail = FALSE), chi2 = chi2)
}

probe_models <- function(probes, control = PRECISE, paper = FALSE) {
  do.call(rbind, lapply(split(probes, probes$measure), function(own) {
    test <- paste0("probe_", own$measure[1])
    if (paper) {
      flat <- reduced <- fit(congruent ~ 1 + (1 | participant_id) + (1 | game), own, control)
      timed <- fit(congruent ~ time + (1 | participant_id) + (1 | game), own, control)
    } else {
      own$time <- own$time - mean(own$time) # the same model, in which lme4 converges more reliably
      flat <- fit(congruent ~ 1 + (1 | participant_id), own, control)
      reduced <- fit(congruent ~ 1 + (time | participant_id), own, control)
      timed <- fit(congruent ~ time + (time | participant_id), own, control)
    }
    timed <- prepare_tests(timed, paper)
    rbind(
      coefficient(paste0(test, "_intercept"), prepare_tests(flat, paper), "(Intercept)"),
      coefficient(paste0(test, "_time"), timed, "time"),
      likelihood_ratio(paste0(test, "_time_lrt"), reduced, timed)
    )
  }))
}

# Binomial counts give the same estimates and tests as single trials, in much less time.
count_trials <- function(trials, column, levels) {
  trials$kind <- droplevels(factor(trials[[column]], levels))
  trials$wrong <- 1 - trials$correct
  aggregate(cbind(correct, wrong) ~ participant_id + kind + wording, trials, sum)
}

fit_counts <- function(fixed, counts, control, intercept_only) {
  random <- if (intercept_only) "(1 | participant_id)" else "(0 + kind | participant_id)"
  fit(as.formula(paste("cbind(correct, wrong) ~", fixed, "+", random)), counts, control)
}

factor_model <- function(test, trials, column, levels, control = PRECISE, paper = FALSE) {
  counts <- count_trials(trials, column, levels)
  model <- prepare_tests(fit_counts("kind", counts, control, paper), paper)
  grid <- emmeans(model$fit, "kind", data = counts, vcov. = model$covariance, df = model$df)
  means <- summary(grid, infer = TRUE)
  plain <- summary(pairs(grid, adjust = "none"))
  tukey <- summary(pairs(grid, adjust = "tukey"))
  model_se <- NA
  if (!paper) model_se <- summary(emmeans(model$fit, "kind", data = counts, vcov. = model$model))$SE
  contrasts <- paste0(test, "_", sub(" - ", "_minus_", plain$contrast))
  rbind(
    result(paste0(test, "_", means$kind), means$emmean, means$SE, means$emmean / means$SE,
           means$p.value, NA, model_se),
    likelihood_ratio(paste0(test, "_lrt"), fit_counts("1", counts, control, paper), model),
    result(contrasts, plain$estimate, plain$SE, plain$estimate / plain$SE, plain$p.value,
           tukey$p.value)
  )
}

wording_models <- function(trials, control = PRECISE, paper = FALSE) {
  counts <- transform(count_trials(trials, "rule", RULES), wording = factor(wording))
  if (nlevels(counts$wording) < 2) return(NULL)
  low <- counts[counts$kind == "low", ]
  added <- prepare_tests(fit_counts("kind + wording", counts, control, paper), paper, 2)
  crossed <- prepare_tests(fit_counts("kind * wording", counts, control, paper), paper, 2)
  added_low <- prepare_tests(fit_counts("wording", low, control, TRUE), paper, 2)
  rbind(
    coefficient("wording", added, "wording2"),
    likelihood_ratio("wording_lrt", fit_counts("kind", counts, control, paper), added),
    likelihood_ratio("wording_interaction_lrt", added$fit, crossed),
    likelihood_ratio("wording_low_lrt", fit_counts("1", low, control, TRUE), added_low)
  )
}

# The models that the report draws conclusions from or, with `paper`, the intercept-only ones.
fit_models <- function(probes, trials, control = PRECISE, paper = FALSE) {
  results <- rbind(
    probe_models(probes, control, paper),
    factor_model("rule", trials, "rule", RULES, control, paper),
    factor_model("type", trials, "trial_type", TYPES, control, paper),
    wording_models(trials, control, paper)
  )
  transform(results, test = paste0(if (paper) "paper_", test))
}

all_models <- function(probes, trials, control = PRECISE) {
  rbind(fit_models(probes, trials, control), fit_models(probes, trials, control, paper = TRUE))
}

read_table <- function(folder, name) {
  read.csv(file.path(folder, name), na.strings = "n/a", fileEncoding = "UTF-8-BOM")
}

if (sys.nframe() == 0) {
  folder <- commandArgs(trailingOnly = TRUE)[1]
  if (is.na(folder) || !file.exists(file.path(folder, "tables", "probe_trials.csv"))) {
    stop("Give the derivatives/analysis folder of an analysed whack-a-mole study.", call. = FALSE)
  }
  ours <- read_table(folder, "statistics.csv")
  theirs <- all_models(
    read_table(folder, "tables/probe_trials.csv"),
    read_table(folder, "tables/similarity_trials.csv")
  )
  theirs[c("source", "simulated")] <- ours[1, c("source", "simulated")]
  write.csv(theirs, file.path(folder, "lme4_statistics.csv"), row.names = FALSE, na = "n/a")
  columns <- c("estimate", "se", "statistic", "p", "p_adjusted")
  gaps <- abs(theirs[columns] - ours[match(theirs$test, ours$test), columns])
  cat("The largest differences from tempolearn over", nrow(theirs), "tests:\n")
  print(signif(sapply(gaps, max, na.rm = TRUE), 2))
}
