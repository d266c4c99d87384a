# The CPU seconds that lme4 and emmeans take, at their defaults, on each folder of tidy tables.
#   Rscript benchmarks/mixed_models.R all|power|fit|slope|rules FOLDER...
source("analysis/refit_mixed_models.R")

arguments <- commandArgs(trailingOnly = TRUE)
control <- glmerControl(check.conv.singular = "ignore")
jobs <- list(
  all = function(probes, trials) all_models(probes, trials, control),
  power = function(probes, trials) fit_models(probes, trials, control),
  slope = function(probes, trials) {
    high <- probes[probes$measure == "high", ]
    vcov(fit(congruent ~ time + (time | participant_id), high, control))
  },
  rules = function(probes, trials) {
    vcov(fit_counts("0 + kind", count_trials(trials, "rule", RULES), control, FALSE))
  },
  fit = function(probes, trials) {
    high <- probes[probes$measure == "high", ]
    vcov(fit(congruent ~ time + (1 | participant_id) + (1 | game), high, control))
  }
)
for (folder in arguments[-1]) {
  probes <- read_table(folder, "probe_trials.csv")
  trials <- read_table(folder, "similarity_trials.csv")
  cat(sum(system.time(suppressWarnings(jobs[[arguments[1]]](probes, trials)))[1:2]), "\n")
}
