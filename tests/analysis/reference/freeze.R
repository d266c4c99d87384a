# R's results for one reference cohort. It scores the trials itself, and uses nothing of ours.
source("../../../analysis/refit_mixed_models.R")

folder <- commandArgs(trailingOnly = TRUE)[1]
trials <- function(task) subset(read.csv(file.path(folder, paste0(task, ".csv.gz"))), spoiled == 0)
per_person <- function(values, table, rows) {
  tapply(values[rows], factor(table$participant_id)[rows], mean)
}
record <- function(test, group = "all", ...) {
  row <- data.frame(test, group, n = NA, estimate = NA, se = NA, statistic = NA, df = NA,
                    df_error = NA, p = NA, p_adjusted = NA, ci_low = NA, ci_high = NA,
                    effect_size = NA)
  given <- list(...)
  row[names(given)] <- given
  row
}
t_row <- function(test, group, x, mu) {
  x <- na.omit(as.vector(x))
  if (sd(x) < 1e-12) return(NULL)
  t <- t.test(x, mu = mu)
  record(test, group, n = length(x), estimate = t$estimate, se = t$stderr,
         statistic = t$statistic, df = t$parameter, p = t$p.value, ci_low = t$conf.int[1],
         ci_high = t$conf.int[2], effect_size = (mean(x) - mu) / sd(x))
}

anova_rows <- function(test, wide, condition, within) {
  condition <- factor(condition)
  mixed <- nlevels(condition) > 1
  model <- if (mixed) lm(wide ~ condition, contrasts = list(condition = contr.sum)) else lm(wide ~ 1)
  levels <- data.frame(level = factor(seq_len(ncol(wide))))
  fit <- summary(car::Anova(model, idata = levels, idesign = ~level, type = 3), multivariate = FALSE)
  f_row <- function(name, term) {
    row <- fit$univariate.tests[term, ]
    corrected <- ncol(wide) > 2 && term %in% rownames(fit$pval.adjustments)
    record(paste0(test, "_", name), n = nrow(wide), statistic = row[["F value"]],
           df = row[["num Df"]], df_error = row[["den Df"]], p = row[["Pr(>F)"]],
           p_adjusted = if (corrected) fit$pval.adjustments[term, "Pr(>F[GG])"] else NA,
           effect_size = row[["Sum Sq"]] / (row[["Sum Sq"]] + row[["Error SS"]]))
  }
  rbind(
    f_row(within, "level"),
    if (mixed) f_row("condition", "condition"),
    if (mixed) f_row("interaction", "condition:level")
  )
}

context_study <- function() {
  afc <- trials("afc")
  learning <- subset(trials("learning"), correct == 1)
  condition <- as.vector(tapply(afc$condition, afc$participant_id, unique))
  dependent <- afc$trial_type != "independent"
  subsets <- list(A = dependent & afc$context == "A", B = dependent & afc$context == "B",
                  independent = !dependent, dependent = dependent)
  for (kind in c("direct", "indirect")) {
    subsets[[kind]] <- afc$trial_type == kind
    for (context in c("A", "B")) {
      subsets[[paste0(context, "_", kind)]] <- subsets[[kind]] & afc$context == context
    }
  }
  accuracy <- sapply(subsets, function(rows) per_person(afc$correct, afc, rows))
  rt <- with(learning, tapply(response_time * 1000, list(participant_id, block, position, pair_type), mean))
  anticipation <- rt[, , 1, ] - rt[, , 2, ]
  rows <- anova_rows("anova_afc", accuracy[, c("dependent", "independent")], condition, "dependence")
  for (kind in c("dependent", "independent")) {
    rows <- rbind(rows, anova_rows(paste0("anova_anticipation_", kind), anticipation[, , kind], condition, "block"))
  }
  for (group in unique(condition)) {
    own <- condition == group
    tests <- do.call(rbind, lapply(names(subsets), function(name) {
      t_row(paste0("afc_", name), group, accuracy[own, name], 0.5)
    }))
    tests$p_adjusted[1:3] <- p.adjust(tests$p[1:3], "holm")
    rows <- rbind(rows, tests)
    for (kind in c("dependent", "independent")) {
      sure <- function(right) per_person(afc$confidence, afc, subsets[[kind]] & afc$correct == right)
      rows <- rbind(
        rows,
        t_row(paste0("trend_", kind), group, coef(lm(t(anticipation[own, , kind]) ~ seq_len(4)))[2, ], 0),
        t_row(paste0("confidence_", kind), group, (sure(1) - sure(0))[own], 0)
      )
    }
  }
  rows
}

mole_study <- function() {
  probes <- trials("prediction")
  triads <- trials("similarity")
  kinds <- with(probes, list(low = position == 2, high = position == 1, high_trial2 = trial == 2))
  sensitivity <- sapply(kinds, function(rows) {
    share <- function(kind) per_person(probes$congruence == kind, probes, rows & probes$round >= 5)
    share("congruent") - share("opposite")
  })
  accuracy <- with(triads, tapply(correct, list(participant_id, trial_type), mean))
  rows <- NULL
  for (name in names(kinds)) rows <- rbind(rows, t_row(paste0("sensitivity_", name), "all", sensitivity[, name], 0))
  for (pair in combn(names(kinds), 2, simplify = FALSE)) {
    test <- paste0("sensitivity_", pair[1], "_minus_", pair[2])
    rows <- rbind(rows, t_row(test, "all", sensitivity[, pair[1]] - sensitivity[, pair[2]], 0))
  }
  for (name in colnames(accuracy)) rows <- rbind(rows, t_row(paste0("similarity_", name), "all", accuracy[, name], 0.5))
  measures <- cbind(sensitivity, accuracy[, c(TYPES, "low_vs_high")])
  links <- do.call(rbind, lapply(combn(colnames(measures), 2, simplify = FALSE), function(pair) {
    r <- cor.test(measures[, pair[1]], measures[, pair[2]])
    record(paste0("correlation_", pair[1], "__", pair[2]), estimate = r$estimate,
           statistic = r$statistic, df = r$parameter, p = r$p.value, ci_low = r$conf.int[1],
           ci_high = r$conf.int[2])
  }))
  links$p_adjusted <- p.adjust(links$p, "BH")

  probes <- transform(probes, time = games_played / 100, congruent = congruence == "congruent")
  probes <- do.call(rbind, lapply(names(kinds), function(name) {
    cbind(probes[kinds[[name]] & probes$congruence != "neither", ], measure = name)
  }))
  triads <- subset(triads, trial_type %in% TYPES)
  triads$rule <- c("both", "low", "high", "low", "high")[match(triads$trial_type, TYPES)]
  by_rule <- with(triads, tapply(correct, list(participant_id, rule), mean))
  rows <- rbind(
    rows,
    t_row("by_person_low", "all", by_rule[, "low"], 0.5),
    t_row("by_person_high", "all", by_rule[, "high"], 0.5),
    t_row("by_person_low_minus_high", "all", by_rule[, "low"] - by_rule[, "high"], 0)
  )
  keep(all_models(probes, triads), "mixed.csv")
  keep(suppressMessages(fit_models(probes, triads, glmerControl(), TRUE)), "mixed_at_lme4_defaults.csv")
  rbind(rows, links)
}

keep <- function(table, name) write.csv(table, file.path(folder, name), row.names = FALSE, na = "")
source("freeze_further.R")
analyse <- if (endsWith(folder, "_further")) folder else sub("_.*", "_study", folder)
keep(get(analyse)(), "classical.csv")
