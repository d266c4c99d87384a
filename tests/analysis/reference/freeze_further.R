# R's results for the analyses beyond the papers. freeze.R defines the helpers and calls these.

welch_row <- function(test, group, x, y) {
  x <- na.omit(as.vector(x))
  y <- na.omit(as.vector(y))
  t <- t.test(x, y)
  record(test, group, n = length(x) + length(y), estimate = mean(x) - mean(y), se = t$stderr,
         statistic = t$statistic, df = t$parameter, p = t$p.value, ci_low = t$conf.int[1],
         ci_high = t$conf.int[2], effect_size = (mean(x) - mean(y)) / sqrt((var(x) + var(y)) / 2))
}

afc_model <- function(afc) {
  afc$wrong <- 1 - afc$correct
  afc <- aggregate(cbind(correct, wrong) ~ participant_id + trial_type + condition, afc, sum)
  afc$kind <- factor(afc$trial_type, c("direct", "indirect", "independent"))
  afc$condition <- factor(afc$condition)
  contrasts(afc$condition) <- contr.sum(nlevels(afc$condition))
  contrasts(afc$kind) <- contr.sum(nlevels(afc$kind))
  afc$crossed <- model.matrix(~ kind * condition, afc)[, -(1:nlevels(afc$kind))]
  fit_afc <- function(fixed) fit_counts(fixed, afc, PRECISE, FALSE)
  full <- prepare_tests(fit_afc("kind * condition"), FALSE, nlevels(afc$condition))
  additive <- prepare_tests(fit_afc("kind + condition"), FALSE, nlevels(afc$condition))
  grid <- suppressMessages(emmeans(full$fit, "kind", data = afc, vcov. = full$covariance, df = full$df))
  means <- summary(grid, infer = TRUE)
  plain <- summary(pairs(grid, adjust = "none"))
  rbind(
    result(paste0("mixed_afc_", means$kind), means$emmean, means$SE, means$emmean / means$SE, means$p.value),
    result(paste0("mixed_afc_", sub(" - ", "_minus_", plain$contrast)), plain$estimate, plain$SE,
           plain$estimate / plain$SE, plain$p.value, summary(pairs(grid, adjust = "tukey"))$p.value),
    likelihood_ratio("mixed_afc_type_lrt", fit_afc("crossed"), full),
    likelihood_ratio("mixed_afc_condition_lrt", fit_afc("kind"), additive),
    likelihood_ratio("mixed_afc_interaction_lrt", additive$fit, full)
  )
}

# Participants x pair types. It finds the switches from the column `run`.
compute_switch_costs <- function(learning, window = 5) {
  learning$side <- NA
  for (rows in split(seq_len(nrow(learning)), learning[c("participant_id", "block")])) {
    runs <- split(rows, learning$run[rows])
    for (index in seq_along(runs)) {
      row_count <- 2 * min(window, length(runs[[index]]) %/% 4)
      if (index > 1) learning$side[head(runs[[index]], row_count)] <- "after"
      if (index < length(runs)) learning$side[tail(runs[[index]], row_count)] <- "before"
    }
  }
  rt <- with(subset(learning, correct == 1 & spoiled == 0),
             tapply(response_time * 1000, list(participant_id, pair_type, side, position), mean))
  (rt[, , "before", 1] - rt[, , "before", 2]) - (rt[, , "after", 1] - rt[, , "after", 2])
}

context_further <- function() {
  afc <- trials("afc")
  learning <- read.csv(file.path(folder, "learning.csv.gz"))
  keep(afc_model(afc), "mixed.csv")
  condition <- as.vector(tapply(afc$condition, afc$participant_id, unique))
  noticed <- as.vector(tapply(afc$noticed, afc$participant_id, unique))
  costs <- compute_switch_costs(learning)
  rt <- with(subset(learning, correct == 1 & spoiled == 0 & pair_type == "dependent"),
             tapply(response_time * 1000, list(participant_id, block, position), mean))
  dependent <- afc$trial_type != "independent"
  outcomes <- list(
    afc_direct = per_person(afc$correct, afc, afc$trial_type == "direct"),
    afc_dependent = per_person(afc$correct, afc, dependent),
    trend_dependent = coef(lm(t(rt[, , 1] - rt[, , 2]) ~ seq_len(ncol(rt))))[2, ]
  )
  rows <- NULL
  for (group in unique(condition)) {
    own <- condition == group
    family <- lapply(c(sort(unique(afc$context)), "independent"), function(name) {
      subset <- if (name == "independent") !dependent else dependent & afc$context == name
      t_row(paste0("afc_", name), group, per_person(afc$correct, afc, subset)[own], 0.5)
    })
    rows <- rbind(rows, transform(do.call(rbind, family), p_adjusted = p.adjust(p, "holm")))
    for (kind in colnames(costs)) {
      rows <- rbind(rows, t_row(paste0("switch_cost_", kind), group, costs[own, kind], 0))
    }
    for (name in names(outcomes)) {
      unaware <- outcomes[[name]][own & noticed == 0]
      rows <- rbind(
        rows,
        welch_row(paste0("noticed_difference_", name), group, outcomes[[name]][own & noticed == 1], unaware),
        t_row(paste0("not_noticed_", name), group, unaware, if (startsWith(name, "afc")) 0.5 else 0)
      )
    }
  }
  for (pair in combn(unique(condition), 2, simplify = FALSE)) {
    rows <- rbind(rows, welch_row("switch_cost_condition", paste(pair[2], "minus", pair[1]),
                                  costs[condition == pair[2], "dependent"], costs[condition == pair[1], "dependent"]))
  }
  rows
}

mole_further <- function() {
  game <- trials("game")
  probes <- read.csv(file.path(folder, "prediction.csv.gz"))
  get_keys <- function(table) paste(table$participant_id, table$games_played, table$trial)
  game <- game[!get_keys(game) %in% get_keys(probes) & !is.na(game$response_time), ]
  firsts <- c(5, 8, 11, 16, 19, 22, 25)
  game$kind <- with(game, ifelse(trial == 2, "opening", ifelse(trial %in% firsts, "first",
                                 ifelse(trial %in% c(3, firsts + 1), "second", NA))))
  rt <- with(game, tapply(100 * log(response_time), list(participant_id, round, kind), mean))
  get_slopes <- function(values) apply(values, 1, function(y) coef(lm(y ~ seq_along(y)))[2])
  rbind(
    t_row("rt_growth_low", "all", get_slopes(rt[, , "first"] - rt[, , "second"]), 0),
    t_row("rt_growth_high", "all", get_slopes(rt[, , "opening"] - rt[, , "first"]), 0)
  )
}
